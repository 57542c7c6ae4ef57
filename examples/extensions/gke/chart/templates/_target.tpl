{{- define "gke.target" -}}
group: ""
kind: Service
name: {{ quote .Values.dask.service }}
{{- end }}
