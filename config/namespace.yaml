apiVersion: v1
kind: Namespace
metadata:
  name: dask-ingress
  labels:
    pod-security.kubernetes.io/enforce: restricted
