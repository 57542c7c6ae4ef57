# With only an HTTPS server of its own, allowFrom touches no other traffic of the gateway.
settings: {authProvider: sso}
exposure:
  tls: {issuer: {kind: ClusterIssuer, name: letsencrypt}}
  auth: {mode: forward}
  allowFrom: [10.0.0.0/8, "fd00::/8"]
  scheduler: {host: scheduler-demo-team-a.dask.example.com, port: {name: tls-comm, number: 8788}}
facts:
  served: [virtualservices.networking.istio.io, gateways.networking.istio.io]
