dashboardURL: http://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        nginx.org/proxy-read-timeout: 3600s
        nginx.org/proxy-send-timeout: 3600s
        nginx.org/websocket-services: demo-scheduler
      name: demo-dashboard
      namespace: team-a
    spec:
      ingressClassName: public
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
proxyNames:
- NGINX's config file "team-a-demo-dashboard"
