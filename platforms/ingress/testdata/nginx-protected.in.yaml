settings: {className: nginx}
exposure:
  tls: {external: true}
  allowFrom: [10.0.0.0/8, 192.0.2.0/24]
  auth:
    mode: forward
    url: http://oauth2-proxy.auth.svc:4180/oauth2/auth?allowed_groups=team-a
    signInURL: https://auth.dask.example.com/oauth2/start
