# config.yaml
# Gives each cluster a ConfigMap NAME-dashboard-link. A notebook pod that loads it
# with envFrom has the public URL as client.dashboard_link.
domain: dask.example.com
extensions:
  - name: hub-link
    kinds:
      - {apiVersion: v1, kind: ConfigMap, resource: configmaps}
    templates:
      link.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: {{ .Release.Name }}-dashboard-link
        data:
          DASK_DISTRIBUTED__DASHBOARD__LINK: {{ quote .Values.dask.dashboardURL }}
