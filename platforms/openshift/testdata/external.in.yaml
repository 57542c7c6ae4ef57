exposure:
  tls: {external: true}
  ports: {https: 8443}
