exposure:
  tls: {issuer: {kind: ClusterIssuer, name: letsencrypt}}
  allowFrom: [10.0.0.0/8, 192.168.0.0/16]
  scheduler: {host: scheduler-demo-team-a.dask.example.com, port: {name: tls-comm, number: 8788}}
facts:
  served: [virtualservices.networking.istio.io/v1beta1, gateways.networking.istio.io/v1beta1, routes.route.openshift.io]
  objects:
    - apiVersion: maistra.io/v2
      kind: ServiceMeshControlPlane
      metadata: {namespace: istio-system, name: basic}
      status: {readiness: {components: {ready: [istio-discovery, istio-ingress], pending: [], unready: []}}}
    - apiVersion: v1
      kind: Service
      metadata: {namespace: istio-system, name: istio-ingressgateway}
      spec:
        selector: {app: istio-ingressgateway, istio: ingressgateway}
        ports: [{name: http2, port: 80, targetPort: 8080}, {name: https, port: 443, targetPort: 8443}]
