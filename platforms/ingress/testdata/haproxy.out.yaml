dashboardURL: http://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        haproxy.org/allow-list: 10.0.0.0/8,192.0.2.0/24
        haproxy.org/whitelist: 10.0.0.0/8,192.0.2.0/24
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
