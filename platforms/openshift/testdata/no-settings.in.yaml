exposure:
  dashboard: {host: ""}
  scheduler: {port: {name: tls-comm, number: 8788}}
