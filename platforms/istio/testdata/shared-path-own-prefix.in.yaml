# The Gateway takes any host, so allowFrom cannot be narrowed by SNI.
settings: {gateway: istio-system/public}
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo, servedUnder: /team-a/demo}
  allowFrom: [10.0.0.0/8]
facts:
  served: [virtualservices.networking.istio.io, gateways.networking.istio.io]
