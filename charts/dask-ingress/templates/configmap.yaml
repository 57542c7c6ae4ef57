apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "dask-ingress.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "dask-ingress.labels" . | nindent 4 }}
data: {{- dict "config.yaml" (print (include "dask-ingress.config" .) "\n") | toYaml | nindent 2 }}
