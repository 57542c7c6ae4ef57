dashboardURL: https://dask.example.com/team-a/demo/status
objects:
- manifest:
    apiVersion: networking.istio.io/v1
    kind: VirtualService
    metadata:
      name: demo-dashboard
      namespace: team-a
    spec:
      exportTo:
      - '*'
      gateways:
      - istio-system/public
      hosts:
      - dask.example.com
      http:
      - match:
        - uri:
            exact: /team-a/demo
        - uri:
            exact: /team-a/demo/
        redirect:
          redirectCode: 302
          scheme: https
          uri: /team-a/demo/status
      - match:
        - uri:
            prefix: /team-a/demo/
        rewrite:
          uri: /
        route:
        - destination:
            host: demo-scheduler
            port:
              number: 8787
  role: route
- immutable: host=dask.example.com subdomain=
  manifest:
    apiVersion: route.openshift.io/v1
    kind: Route
    metadata:
      annotations:
        haproxy.router.openshift.io/timeout-tunnel: 1h
      name: demo-team-a-dashboard-n2s6sruuzd
      namespace: istio-system
    spec:
      host: dask.example.com
      path: /team-a/demo
      port:
        targetPort: 8080
      tls:
        insecureEdgeTerminationPolicy: Redirect
        termination: edge
      to:
        kind: Service
        name: istio-ingressgateway
        weight: 100
      wildcardPolicy: None
  role: route
proxies:
- namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: istio-system
  podSelector:
    matchLabels:
      istio: ingressgateway
