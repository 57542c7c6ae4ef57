apiVersion: networking.gke.io/v1
kind: HealthCheckPolicy
metadata:
  name: {{ .Release.Name }}-dashboard
spec:
  targetRef: {{- include "gke.target" . | nindent 4 }}
  default:
    config:
      type: HTTP
      httpHealthCheck:
        portSpecification: USE_SERVING_PORT
        requestPath: {{ quote .Values.healthPath }}
