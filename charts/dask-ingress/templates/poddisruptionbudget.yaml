{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "dask-ingress.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "dask-ingress.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels: {{- include "dask-ingress.selector" . | nindent 6 }}
{{- end }}
