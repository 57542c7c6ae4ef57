dashboardURL: http://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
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
