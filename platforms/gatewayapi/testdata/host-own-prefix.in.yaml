settings:
  parentRefs: [{namespace: infra, name: public}]
exposure:
  dashboard: {servedUnder: /dask}
