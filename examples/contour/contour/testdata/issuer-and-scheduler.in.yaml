settings: {className: public}
exposure:
  tls: {issuer: {kind: ClusterIssuer, name: letsencrypt}}
  scheduler: {host: scheduler-demo-team-a.dask.example.com, port: {name: tls-comm, number: 8788}}
