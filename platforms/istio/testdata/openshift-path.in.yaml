# The router must read the path, so it ends TLS and uses the plain server.
settings: {gateway: istio-system/public}
exposure:
  dashboard: {host: dask.example.com, path: /team-a/demo}
facts:
  served: [virtualservices.networking.istio.io, routes.route.openshift.io]
  objects:
    - apiVersion: networking.istio.io/v1
      kind: Gateway
      metadata: {namespace: istio-system, name: public}
      spec:
        selector: {istio: ingressgateway}
        servers:
          - {port: {name: https, number: 443, protocol: HTTPS}, hosts: ["*"], tls: {mode: SIMPLE, credentialName: wildcard}}
          - {port: {name: http, number: 80, protocol: HTTP}, hosts: ["*"]}
    - apiVersion: v1
      kind: Service
      metadata: {namespace: istio-system, name: istio-ingressgateway}
      spec:
        selector: {istio: ingressgateway}
        ports: [{port: 80, targetPort: 8080}]
