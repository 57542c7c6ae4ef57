facts:
  objects:
    - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: public}, spec: {controller: haproxy.org/ingress-controller/haproxy}}
