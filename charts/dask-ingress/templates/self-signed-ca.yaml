{{- if include "dask-ingress.wantsCA" . }}
{{- $name := include "dask-ingress.caName" . }}
{{- $namespace := .Values.certManager.clusterResourceNamespace }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "dask-ingress.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "dask-ingress.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: {{ trunc 64 $name }}
  {{- /* A new key would split trust: cert-manager does not reissue the leaves. */}}
  duration: 87600h0m0s
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Never
  secretName: {{ $name }}
  secretTemplate:
    labels:
      ingress.dask.org/certificate: self-signed-ca
  issuerRef:
    kind: Issuer
    name: {{ $name }}
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata:
  name: {{ $name }}
  labels: {{- include "dask-ingress.labels" . | nindent 4 }}
spec:
  ca:
    secretName: {{ $name }}
{{- end }}
