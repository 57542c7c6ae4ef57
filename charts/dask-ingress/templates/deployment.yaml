apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "dask-ingress.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "dask-ingress.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "dask-ingress.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "dask-ingress.selector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        {{- /* The controller reads its config once, so a change must replace the pods. */}}
        checksum/config: {{ print (include "dask-ingress.config" .) (toJson .Values.extensionCharts) | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      containers:
        - name: controller
          args:
            - run
            - --health-probe-bind-address=:{{ .Values.probes.port }}
            - --metrics-bind-address={{ ternary (printf ":%d" (int .Values.metrics.port)) "0" .Values.metrics.enabled }}
            {{- include "dask-ingress.args" . | nindent 12 }}
          ports:
            - name: health
              containerPort: {{ .Values.probes.port }}
            {{- if .Values.metrics.enabled }}
            - name: metrics
              containerPort: {{ .Values.metrics.port }}
            {{- end }}
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            {{- with .Values.probes.liveness }}{{ toYaml . | nindent 12 }}{{ end }}
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            {{- with .Values.probes.readiness }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- include "dask-ingress.container" . | nindent 10 }}
      {{- include "dask-ingress.pod" . | nindent 6 }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
