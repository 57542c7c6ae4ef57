dashboardURL: http://dask.example.com:8080/team-a/demo/status
objects:
- manifest:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
        nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
        nginx.ingress.kubernetes.io/rewrite-target: /$1
        nginx.ingress.kubernetes.io/use-regex: "true"
      name: demo-dashboard
      namespace: team-a
    spec:
      ingressClassName: nginx
      rules:
      - host: dask.example.com
        http:
          paths:
          - backend:
              service:
                name: demo-scheduler
                port:
                  number: 8787
            path: /team-a/demo/(.+)
            pathType: ImplementationSpecific
  role: route
- manifest:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
        nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
        nginx.ingress.kubernetes.io/temporal-redirect: http://dask.example.com:8080/team-a/demo/status
        nginx.ingress.kubernetes.io/use-regex: "true"
      name: demo-redirect
      namespace: team-a
    spec:
      ingressClassName: nginx
      rules:
      - host: dask.example.com
        http:
          paths:
          - backend:
              service:
                name: demo-scheduler
                port:
                  number: 8787
            path: /team-a/demo/?$
            pathType: ImplementationSpecific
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
