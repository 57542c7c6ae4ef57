dashboardURL: https://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: projectcontour.io/v1
    kind: HTTPProxy
    metadata:
      annotations:
        example.com/team: platform
      name: demo-dashboard
      namespace: team-a
    spec:
      routes:
      - enableWebsockets: true
        services:
        - name: demo-scheduler
          port: 8787
        timeoutPolicy:
          idle: 1h
      virtualhost:
        fqdn: demo-team-a.dask.example.com
        ipAllowPolicy:
        - cidr: 10.0.0.0/8
          source: Remote
        - cidr: 2001:db8::/32
          source: Remote
        tls:
          secretName: wildcard
  role: route
