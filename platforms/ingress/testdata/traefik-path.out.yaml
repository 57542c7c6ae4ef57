dashboardURL: http://dask.example.com/team-a/demo/status
objects:
- manifest:
    apiVersion: traefik.io/v1alpha1
    kind: Middleware
    metadata:
      name: demo-team-a-redirect-zrfsahilur
      namespace: team-a
    spec:
      redirectRegex:
        regex: ^[a-z]+://[^/]+/team-a/demo/?(\?.*)?$
        replacement: /team-a/demo/status${1}
  role: support
- manifest:
    apiVersion: traefik.io/v1alpha1
    kind: Middleware
    metadata:
      name: demo-team-a-strip-45efeiw5jz
      namespace: team-a
    spec:
      stripPrefix:
        prefixes:
        - /team-a/demo
  role: support
- manifest:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        traefik.ingress.kubernetes.io/router.middlewares: team-a-demo-team-a-redirect-zrfsahilur@kubernetescrd,team-a-demo-team-a-strip-45efeiw5jz@kubernetescrd
      name: demo-dashboard
      namespace: team-a
    spec:
      ingressClassName: traefik
      rules:
      - host: dask.example.com
        http:
          paths:
          - backend:
              service:
                name: demo-scheduler
                port:
                  number: 8787
            path: /team-a/demo
            pathType: Exact
          - backend:
              service:
                name: demo-scheduler
                port:
                  number: 8787
            path: /team-a/demo/
            pathType: Prefix
  role: route
proxies:
- namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: traefik
  podSelector:
    matchLabels:
      app.kubernetes.io/name: traefik
proxyNames:
- Traefik's backend "team-a-demo-scheduler-8787"
- Traefik's router "team-a-demo-dashboard-dask-example-com-team-a-demo"
