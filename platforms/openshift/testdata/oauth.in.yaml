settings: {oauthProxyImage: registry.example.com/oauth-proxy:4.19}
exposure:
  auth: {mode: openshift}
