dashboardURL: https://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata:
      annotations:
        example.com/project: genomes
        example.com/team: admin
      name: demo-dashboard
      namespace: team-a
    spec:
      hostnames:
      - demo-team-a.dask.example.com
      parentRefs:
      - name: public
        namespace: infra
        sectionName: https
      rules:
      - backendRefs:
        - name: demo-scheduler
          port: 8787
        matches:
        - path:
            type: PathPrefix
            value: /
  role: route
proxyNames:
- the HTTPRoute backend name "team-a-demo-scheduler-8787"
