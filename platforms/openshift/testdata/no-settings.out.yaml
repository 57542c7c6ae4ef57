objects:
- immutable: host= subdomain=demo-team-a-c5hv4vlhfp
  manifest:
    apiVersion: route.openshift.io/v1
    kind: Route
    metadata:
      annotations:
        haproxy.router.openshift.io/timeout-tunnel: 1h
      name: demo-dashboard
      namespace: team-a
    spec:
      port:
        targetPort: http-dashboard
      subdomain: demo-team-a-c5hv4vlhfp
      tls:
        insecureEdgeTerminationPolicy: Redirect
        termination: edge
      to:
        kind: Service
        name: demo-scheduler
        weight: 100
      wildcardPolicy: None
  role: route
- immutable: host= subdomain=demo-team-a-scheduler-bnbut3isnx
  manifest:
    apiVersion: route.openshift.io/v1
    kind: Route
    metadata:
      annotations:
        haproxy.router.openshift.io/timeout-tunnel: 1h
      name: demo-scheduler
      namespace: team-a
    spec:
      port:
        targetPort: tls-comm
      subdomain: demo-team-a-scheduler-bnbut3isnx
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
