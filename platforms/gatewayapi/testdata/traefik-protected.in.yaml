settings:
  parentRefs: [{namespace: infra, name: public, sectionName: web, port: 8000}]
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo}
  auth: {mode: forward, url: "http://oauth2-proxy.auth.svc:4180/oauth2/auth?allowed_groups=team-a", urlPerCluster: true}
  allowFrom: [10.0.0.0/8]
