settings: {className: nginx}
exposure:
  scheduler: {host: scheduler-demo-team-a.dask.example.com, port: {name: tls-comm, number: 8788}}
