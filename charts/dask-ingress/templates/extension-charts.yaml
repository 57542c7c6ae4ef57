{{- range $name, $chart := .Values.extensionCharts }}
{{- if not $chart.configMap }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "dask-ingress.fullname" $ }}-chart-{{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- /* Another name, so that only the config answers to the release's labels. */}}
  labels: {{- set (include "dask-ingress.labels" $ | fromYaml) "app.kubernetes.io/name" "dask-ingress-extension" | toYaml | nindent 4 }}
{{- if $chart.archive }}
binaryData:
  chart.tgz: {{ nospace $chart.archive | quote }}
{{- else }}
data:
  {{- range $path, $text := $chart.files }}
  {{ include "dask-ingress.fileKey" $path }}: {{ toJson $text }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
