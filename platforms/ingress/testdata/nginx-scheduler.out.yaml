dashboardURL: http://demo-team-a.dask.example.com/status
notices:
- The scheduler's URL works only if ingress-nginx runs with --enable-ssl-passthrough,
  which cannot be checked from here.
objects:
- manifest:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
        nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
      name: demo-dashboard
      namespace: team-a
    spec:
      ingressClassName: nginx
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
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        nginx.ingress.kubernetes.io/backend-protocol: HTTPS
        nginx.ingress.kubernetes.io/ssl-passthrough: "true"
      name: demo-scheduler
      namespace: team-a
    spec:
      ingressClassName: nginx
      rules:
      - host: scheduler-demo-team-a.dask.example.com
        http:
          paths:
          - backend:
              service:
                name: demo-scheduler
                port:
                  number: 8788
            path: /
            pathType: Prefix
  role: route
proxies:
- namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: ingress-nginx
  podSelector:
    matchLabels:
      app.kubernetes.io/name: ingress-nginx
proxyNames:
- ingress-nginx's upstream "team-a-demo-scheduler-8787"
- ingress-nginx's upstream "team-a-demo-scheduler-8788"
schedulerURL: tls://scheduler-demo-team-a.dask.example.com:443
