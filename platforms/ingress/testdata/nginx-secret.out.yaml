dashboardURL: https://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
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
      tls:
      - hosts:
        - demo-team-a.dask.example.com
        secretName: wildcard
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
