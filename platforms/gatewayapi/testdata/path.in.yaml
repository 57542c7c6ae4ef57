# The redirect keeps the listener's port.
settings:
  parentRefs: [{namespace: infra, name: public, sectionName: web, port: 8000}]
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo}
