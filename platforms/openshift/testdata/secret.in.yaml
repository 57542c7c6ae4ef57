exposure:
  tls: {secretName: wildcard}
