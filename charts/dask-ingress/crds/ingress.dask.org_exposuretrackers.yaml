apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: exposuretrackers.ingress.dask.org
spec:
  group: ingress.dask.org
  scope: Cluster
  names:
    kind: ExposureTracker
    listKind: ExposureTrackerList
    plural: exposuretrackers
    singular: exposuretracker
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Namespace, type: string, jsonPath: .spec.cluster.namespace}
        - {name: Cluster, type: string, jsonPath: .spec.cluster.name}
        - {name: Purpose, type: string, jsonPath: .spec.purpose}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: >-
            Owns what dask-ingress makes for a DaskCluster where the scheduler's Service cannot be the owner.
            The controller makes and deletes trackers; deleting one removes the objects that it owns.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [cluster, purpose]
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: spec is immutable
              properties:
                cluster:
                  description: The DaskCluster that the objects were made for.
                  type: object
                  required: [namespace, name, uid]
                  properties:
                    namespace: {type: string, maxLength: 63}
                    name: {type: string, maxLength: 253}
                    uid: {type: string, maxLength: 128}
                purpose:
                  description: Tells the trackers of one cluster apart, as platform/HASH or extension/NAME/HASH.
                  type: string
                  maxLength: 253
