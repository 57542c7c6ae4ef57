settings:
  parentRefs: [{namespace: infra, name: public, sectionName: https}]
exposure:
  annotations: {example.com/team: admin}
  tenantAnnotations: {example.com/team: tenant, example.com/project: genomes}
