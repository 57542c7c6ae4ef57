settings:
  parentRefs: [{namespace: infra, name: public, sectionName: https}]
  schedulerParentRefs: [{namespace: infra, name: public, sectionName: dask, port: 8786}]
exposure:
  scheduler: {host: scheduler-demo-team-a.dask.example.com, port: {name: tls-comm, number: 8788}}
facts:
  served: [httproutes.gateway.networking.k8s.io, tlsroutes.gateway.networking.k8s.io/v1alpha2]
