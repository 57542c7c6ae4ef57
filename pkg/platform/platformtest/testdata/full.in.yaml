settings: {class: public}
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo}
  scheduler: {host: scheduler.example.com, port: {name: tls-comm, number: 8788}}
  tls: {secretName: wildcard}
  allowFrom: [10.0.0.0/8]
facts:
  served: [configmaps/v2]
  objects:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: read-from-facts}}
    - {apiVersion: v1, kind: Service, metadata: {name: of-another-kind}}
