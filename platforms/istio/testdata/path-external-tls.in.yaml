settings: {authProvider: sso, clientIP: peer}
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo}
  tls: {external: true}
  auth: {mode: forward}
  allowFrom: [10.0.0.0/8]
facts:
  served: [virtualservices.networking.istio.io, gateways.networking.istio.io]
