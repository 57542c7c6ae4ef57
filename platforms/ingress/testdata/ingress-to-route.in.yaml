exposure:
  allowFrom: [10.0.0.0/8, 192.0.2.0/24]
facts:
  objects:
    - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: public}, spec: {controller: openshift.io/ingress-to-route}}
