# TLS ends further out, on a port of its own. The admin's Middleware comes last.
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo}
  tls: {external: true}
  ports: {https: 8443}
  allowFrom: [10.0.0.0/8, "2001:db8::/32"]
  auth:
    mode: forward
    url: http://oauth2-proxy.auth.svc:4180/oauth2/auth?allowed_groups=team-a
    signInURL: https://auth.dask.example.com/oauth2/start
  annotations: {traefik.ingress.kubernetes.io/router.middlewares: infra-compress@kubernetescrd}
