exposure:
  scheduler: {host: scheduler-demo-team-a.dask.example.com, port: {name: tls-comm, number: 8788}}
  allowFrom: [10.0.0.0/8, "2001:db8::/32"]
