# Nothing is stripped, and the redirect leads to the load balancer, not the listener.
settings:
  parentRefs: [{namespace: infra, name: public, sectionName: web, port: 8000}]
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo, servedUnder: /team-a/demo}
  tls: {external: true}
