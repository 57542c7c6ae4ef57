# The backend's timeout, which can also end the websocket of the plots. GKE's default is 30.
timeoutSec: 3600
# GKE's default is /, where Dask answers with a redirect and so looks unhealthy.
healthPath: /health

# The controller fills this in for each cluster. It is here for "helm template".
dask:
  service: demo-scheduler
