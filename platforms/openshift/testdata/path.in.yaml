exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo}
