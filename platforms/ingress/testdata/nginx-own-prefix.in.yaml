settings: {className: nginx}
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo, servedUnder: /team-a/demo}
