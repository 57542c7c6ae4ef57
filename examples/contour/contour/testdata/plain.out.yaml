dashboardURL: http://demo-team-a.dask.example.com/status
objects:
- manifest:
    apiVersion: projectcontour.io/v1
    kind: HTTPProxy
    metadata:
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
  role: route
