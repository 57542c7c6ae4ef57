settings: {className: nginx}
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo}
  ports: {http: 8080}
