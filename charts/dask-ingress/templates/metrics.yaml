{{- if .Values.metrics.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "dask-ingress.fullname" . }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "dask-ingress.labels" . | nindent 4 }}
    app.kubernetes.io/component: controller
spec:
  selector: {{- include "dask-ingress.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ .Values.metrics.port }}
      targetPort: metrics
{{- end }}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
{{- if not $.Values.metrics.enabled }}
  {{- fail "metrics.serviceMonitor.enabled has nothing to scrape; set metrics.enabled to true as well" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "dask-ingress.fullname" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (include "dask-ingress.labels" $ | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "dask-ingress.selector" $ | nindent 6 }}
  endpoints:
    - port: metrics
      {{- with .interval }}
      interval: {{ . }}
      {{- end }}
{{- end }}
{{- end }}
