dashboardURL: https://dask.example.com/team-a/demo/status
objects:
- manifest:
    apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata:
      name: demo-dashboard
      namespace: team-a
    spec:
      hostnames:
      - dask.example.com
      parentRefs:
      - name: public
        namespace: infra
        port: 8000
        sectionName: web
      rules:
      - filters:
        - requestRedirect:
            path:
              replaceFullPath: /team-a/demo/status
              type: ReplaceFullPath
            scheme: https
            statusCode: 302
          type: RequestRedirect
        matches:
        - path:
            type: Exact
            value: /team-a/demo
        - path:
            type: Exact
            value: /team-a/demo/
      - backendRefs:
        - name: demo-scheduler
          port: 8787
        matches:
        - path:
            type: PathPrefix
            value: /team-a/demo
  role: route
proxyNames:
- the HTTPRoute backend name "team-a-demo-scheduler-8787"
