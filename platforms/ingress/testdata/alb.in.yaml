exposure:
  tls: {external: true}
  allowFrom: [10.0.0.0/8]
facts:
  objects:
    - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: public}, spec: {controller: ingress.k8s.aws/alb}}
