dashboardURL: https://demo-team-a.dask.example.com/status
objects:
- immutable: host=demo-team-a.dask.example.com subdomain=
  manifest:
    apiVersion: route.openshift.io/v1
    kind: Route
    metadata:
      annotations:
        haproxy.router.openshift.io/ip_allowlist: 10.0.0.0/8 2001:db8::/32
        haproxy.router.openshift.io/ip_whitelist: 10.0.0.0/8 2001:db8::/32
        haproxy.router.openshift.io/timeout-tunnel: 1h
      name: demo-dashboard
      namespace: team-a
    spec:
      host: demo-team-a.dask.example.com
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
- immutable: host=scheduler-demo-team-a.dask.example.com subdomain=
  manifest:
    apiVersion: route.openshift.io/v1
    kind: Route
    metadata:
      annotations:
        haproxy.router.openshift.io/ip_allowlist: 10.0.0.0/8 2001:db8::/32
        haproxy.router.openshift.io/ip_whitelist: 10.0.0.0/8 2001:db8::/32
        haproxy.router.openshift.io/timeout-tunnel: 1h
      name: demo-scheduler
      namespace: team-a
    spec:
      host: scheduler-demo-team-a.dask.example.com
      port:
        targetPort: tls-comm
      tls:
        insecureEdgeTerminationPolicy: None
        termination: passthrough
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
schedulerURL: tls://scheduler-demo-team-a.dask.example.com:443
