settings: {gatewayNamespace: edge, gatewaySelector: {app: edge}, httpsRedirect: true, destinationRule: true}
exposure:
  tls: {issuer: {kind: ClusterIssuer, name: letsencrypt}}
facts:
  served: [virtualservices.networking.istio.io, gateways.networking.istio.io]
