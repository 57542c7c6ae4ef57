apiVersion: v1
kind: ConfigMap
metadata:
  {{- /* Not the bare name: kustomize would add its hash to the Lease's name in the leader's Role. */}}
  name: {{ include "dask-ingress.fullname" . }}-config
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "dask-ingress.labels" . | nindent 4 }}
data: {{- dict "config.yaml" (print (include "dask-ingress.config" .) "\n") | toYaml | nindent 2 }}
