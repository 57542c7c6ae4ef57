dashboardURL: http://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: traefik.io/v1alpha1
    kind: Middleware
    metadata:
      name: demo-team-a-allow-tcmdalwg4j
      namespace: team-a
    spec:
      ipAllowList:
        sourceRange:
        - 10.0.0.0/8
  role: protection
- manifest:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        traefik.ingress.kubernetes.io/router.entrypoints: web
        traefik.ingress.kubernetes.io/router.middlewares: team-a-demo-team-a-allow-tcmdalwg4j@kubernetescrd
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
- manifest:
    apiVersion: traefik.io/v1alpha1
    kind: MiddlewareTCP
    metadata:
      name: demo-team-a-allow-tcmdalwg4j
      namespace: team-a
    spec:
      ipAllowList:
        sourceRange:
        - 10.0.0.0/8
  role: protection
- manifest:
    apiVersion: traefik.io/v1alpha1
    kind: IngressRouteTCP
    metadata:
      name: demo-scheduler
      namespace: team-a
    spec:
      entryPoints:
      - websecure
      routes:
      - match: HostSNI(`scheduler-demo-team-a.dask.example.com`)
        middlewares:
        - name: demo-team-a-allow-tcmdalwg4j
        services:
        - name: demo-scheduler
          port: 8788
      tls:
        passthrough: true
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
schedulerURL: tls://scheduler-demo-team-a.dask.example.com:443
