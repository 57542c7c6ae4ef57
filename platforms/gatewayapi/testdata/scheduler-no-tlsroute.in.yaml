settings:
  parentRefs: [{namespace: infra, name: public}]
exposure:
  scheduler: {host: scheduler-demo-team-a.dask.example.com, port: {name: tls-comm, number: 8788}}
facts:
  served: [httproutes.gateway.networking.k8s.io]
