dashboardURL: http://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: networking.istio.io/v1
    kind: Gateway
    metadata:
      name: demo-dashboard
      namespace: team-a
    spec:
      selector:
        istio: ingressgateway
      servers:
      - hosts:
        - ./demo-team-a.dask.example.com
        port:
          name: http
          number: 80
          protocol: HTTP
  role: support
- manifest:
    apiVersion: networking.istio.io/v1
    kind: VirtualService
    metadata:
      annotations:
        example.com/project: genomes
        example.com/team: admin
      name: demo-dashboard
      namespace: team-a
    spec:
      exportTo:
      - '*'
      gateways:
      - team-a/demo-dashboard
      hosts:
      - demo-team-a.dask.example.com
      http:
      - route:
        - destination:
            host: demo-scheduler
            port:
              number: 8787
  role: route
proxies:
- namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: istio-system
  podSelector:
    matchLabels:
      istio: ingressgateway
