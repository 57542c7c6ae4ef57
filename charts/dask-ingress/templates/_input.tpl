{{/* The chart reads a setting as the controller does, or its rights would not match what the controller needs. */}}

{{- define "dask-ingress.word" -}}
{{- if not (kindIs "invalid" .) }}{{ toString . | trim | trimAll "\"'" | trim | lower }}{{ end -}}
{{- end -}}

{{/* Empty unless the value means true. */}}
{{- define "dask-ingress.isTrue" -}}
{{- if has (include "dask-ingress.word" .) (list "true" "t" "yes" "y" "on" "1" "enabled") }}true{{ end -}}
{{- end -}}

{{- define "dask-ingress.platformName" -}}
{{- $name := include "dask-ingress.word" . -}}
{{- dig $name $name (dict "kubernetes" "ingress" "vanilla" "ingress" "route" "openshift") -}}
{{- end -}}

{{/* A list of names, which may have been given as one string. */}}
{{- define "dask-ingress.list" -}}
{{- $names := list -}}
{{- range regexSplit "[,\\s]+" (join "," .) -1 }}{{ $names = append $names (include "dask-ingress.word" .) }}{{ end -}}
{{- $names | compact | uniq | toYaml -}}
{{- end -}}

{{/* The bare domain of a pasted URL, a wildcard or a name with a trailing dot. */}}
{{- define "dask-ingress.domain" -}}
{{- $host := regexReplaceAll "^https?://" (include "dask-ingress.word" .) "" -}}
{{- regexReplaceAll "[:/].*" $host "" | trimPrefix "*" | trimAll "." -}}
{{- end -}}

{{/* Takes (list ROOT GATE DEFAULT). Empty unless the gate is on. */}}
{{- define "dask-ingress.gate" -}}
{{- $typed := include "dask-ingress.word" (get ((first .).Values.featureGates | default dict) (index . 1)) -}}
{{- include "dask-ingress.isTrue" ($typed | default (index . 2)) -}}
{{- end -}}
