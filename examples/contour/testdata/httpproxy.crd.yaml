# A stand-in for Contour's CRD, for tests with an API server: the same names and
# status subresource, and no schema. contour/schema_test.go checks the rendered
# objects against the real one.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: httpproxies.projectcontour.io
spec:
  group: projectcontour.io
  scope: Namespaced
  names: {kind: HTTPProxy, listKind: HTTPProxyList, plural: httpproxies, singular: httpproxy}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
