dashboardURL: https://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: demo-router-tls
      namespace: team-a
    rules:
    - apiGroups:
      - ""
      resourceNames:
      - wildcard
      resources:
      - secrets
      verbs:
      - get
      - list
      - watch
  role: support
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: demo-router-tls
      namespace: team-a
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: demo-router-tls
    subjects:
    - kind: ServiceAccount
      name: router
      namespace: openshift-ingress
  role: support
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
        externalCertificate:
          name: wildcard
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
