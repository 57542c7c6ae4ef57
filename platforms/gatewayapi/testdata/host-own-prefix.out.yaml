dashboardURL: https://demo-team-a.dask.example.com/dask/status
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
      rules:
      - filters:
        - requestRedirect:
            path:
              replaceFullPath: /dask/status
              type: ReplaceFullPath
            scheme: https
            statusCode: 302
          type: RequestRedirect
        matches:
        - path:
            type: Exact
            value: /
        - path:
            type: Exact
            value: /dask
        - path:
            type: Exact
            value: /dask/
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
