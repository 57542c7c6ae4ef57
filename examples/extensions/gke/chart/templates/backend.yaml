apiVersion: networking.gke.io/v1
kind: GCPBackendPolicy
metadata:
  name: {{ .Release.Name }}-dashboard
spec:
  targetRef: {{- include "gke.target" . | nindent 4 }}
  default:
    timeoutSec: {{ int64 .Values.timeoutSec }}
