dashboardURL: https://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata:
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
- manifest:
    apiVersion: gateway.networking.k8s.io/v1alpha2
    kind: TLSRoute
    metadata:
      name: demo-scheduler
      namespace: team-a
    spec:
      hostnames:
      - scheduler-demo-team-a.dask.example.com
      parentRefs:
      - name: public
        namespace: infra
        port: 8786
        sectionName: dask
      rules:
      - backendRefs:
        - name: demo-scheduler
          port: 8788
  role: route
proxyNames:
- the HTTPRoute backend name "team-a-demo-scheduler-8787"
- the TLSRoute backend name "team-a-demo-scheduler-8788"
schedulerURL: tls://scheduler-demo-team-a.dask.example.com:8786
