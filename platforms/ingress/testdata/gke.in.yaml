# GKE has no IngressClass.
exposure:
  annotations: {kubernetes.io/ingress.class: gce}
facts: {objects: []}
