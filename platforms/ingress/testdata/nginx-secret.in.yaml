settings: {className: nginx}
exposure:
  tls: {secretName: wildcard}
  annotations: {nginx.ingress.kubernetes.io/proxy-read-timeout: "600"}
