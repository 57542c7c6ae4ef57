exposure:
  tls: {issuer: {kind: ClusterIssuer, name: letsencrypt}}
