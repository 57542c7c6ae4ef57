dashboardURL: https://dask.example.com/team-a/demo/status
notices:
- read-from-facts
objects:
- manifest:
    apiVersion: v2
    data:
      allow: '[10.0.0.0/8]'
      host: dask.example.com
      port: "8787"
      rest: |
        none  /team-a/demo true <nil> wildcard
      service: demo-scheduler
    kind: ConfigMap
    metadata:
      annotations:
        class: public
      name: demo-dashboard
      namespace: team-a
  role: route
- manifest:
    apiVersion: v2
    data:
      allow: '[10.0.0.0/8]'
      host: scheduler.example.com
      port: "8788"
      service: demo-scheduler
    kind: ConfigMap
    metadata:
      annotations:
        class: public
      name: demo-client
      namespace: team-a
  role: route
schedulerURL: tls://scheduler.example.com:443
