dashboardURL: https://demo-team-a.dask.example.com:8443/status
objects:
- immutable: host=demo-team-a.dask.example.com subdomain=
  manifest:
    apiVersion: route.openshift.io/v1
    kind: Route
    metadata:
      annotations:
        haproxy.router.openshift.io/timeout-tunnel: 1h
      name: demo-dashboard
      namespace: team-a
    spec:
      host: demo-team-a.dask.example.com
      port:
        targetPort: http-dashboard
      tls:
        insecureEdgeTerminationPolicy: Allow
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
