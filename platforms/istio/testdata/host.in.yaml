exposure:
  annotations: {example.com/team: admin}
  tenantAnnotations: {example.com/team: tenant, example.com/project: genomes}
facts:
  served: [virtualservices.networking.istio.io, gateways.networking.istio.io]
