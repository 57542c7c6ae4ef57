# Every DaskCluster in this namespace is exposed, unless it sets the annotation to "false".
apiVersion: v1
kind: Namespace
metadata:
  name: notebooks
  annotations:
    ingress.dask.org/enabled: "true"
