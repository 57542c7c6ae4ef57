# A small stand-in for the Dask operator's CRD, with the traits that matter to a controller:
# no status subresource, a status that keeps only its phase, and a targetPort that must be a name.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: daskclusters.kubernetes.dask.org
spec:
  group: kubernetes.dask.org
  scope: Namespaced
  names: {kind: DaskCluster, plural: daskclusters, singular: daskcluster, shortNames: [dsk]}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            status:
              type: object
              properties:
                phase: {type: string}
            spec:
              type: object
              required: [scheduler, worker]
              properties:
                idleTimeout: {type: integer, default: 0}
                worker:
                  type: object
                  required: [spec]
                  x-kubernetes-preserve-unknown-fields: true
                scheduler:
                  type: object
                  required: [spec, service]
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    service:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        ports:
                          type: array
                          items:
                            type: object
                            required: [port]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              protocol: {type: string, default: TCP}
                              targetPort: {type: string}
