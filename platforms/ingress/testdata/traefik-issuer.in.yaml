settings: {entryPoints: [websecure]}
exposure:
  tls: {issuer: {kind: ClusterIssuer, name: letsencrypt}}
