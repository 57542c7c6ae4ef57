problem:
  message: the API server does not serve configmaps; ask an admin to install what
    provides the kind ConfigMap, or to change the setting that needs it
  reason: APIMissing
  status: Pending
