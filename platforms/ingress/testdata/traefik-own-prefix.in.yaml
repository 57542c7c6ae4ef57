# The scheduler has --dashboard-prefix, so nothing is stripped.
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo, servedUnder: /team-a/demo}
