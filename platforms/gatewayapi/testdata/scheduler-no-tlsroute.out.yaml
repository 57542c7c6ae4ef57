problem:
  message: the API server does not serve tlsroutes.gateway.networking.k8s.io; ask
    an admin to install what provides the kind TLSRoute, or to change the setting
    that needs it
  reason: APIMissing
  status: Pending
