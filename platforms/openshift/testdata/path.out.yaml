dashboardURL: https://dask.example.com/team-a/demo/status
notices:
- A Route cannot redirect, so /team-a/demo does not lead to the dashboard; open /team-a/demo/status.
objects:
- immutable: host=dask.example.com subdomain=
  manifest:
    apiVersion: route.openshift.io/v1
    kind: Route
    metadata:
      annotations:
        haproxy.router.openshift.io/rewrite-target: /
        haproxy.router.openshift.io/timeout-tunnel: 1h
      name: demo-dashboard
      namespace: team-a
    spec:
      host: dask.example.com
      path: /team-a/demo
      port:
        targetPort: http-dashboard
      tls:
        insecureEdgeTerminationPolicy: Redirect
        termination: edge
      to:
        kind: Service
        name: demo-scheduler
        weight: 100
      wildcardPolicy: None
  role: route
proxies:
- namespaceSelector:
    matchLabels:
      policy-group.network.openshift.io/ingress: ""
- namespaceSelector:
    matchLabels:
      policy-group.network.openshift.io/host-network: ""
