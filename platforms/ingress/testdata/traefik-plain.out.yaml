dashboardURL: http://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: demo-dashboard
      namespace: team-a
    spec:
      ingressClassName: traefik
      rules:
      - host: demo-team-a.dask.example.com
        http:
          paths:
          - backend:
              service:
                name: demo-scheduler
                port:
                  number: 8787
            path: /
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
- Traefik's router "team-a-demo-dashboard-demo-team-a-dask-example-com"
