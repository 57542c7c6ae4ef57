exposure:
  allowFrom: [10.0.0.0/8]
  tenantAnnotations: {projectcontour.io/ingress.class: other}
