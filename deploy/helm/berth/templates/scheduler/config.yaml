{{- $scheduler := .Values.scheduler }}
{{- if and $scheduler.enabled (or $scheduler.schedulerConfig $scheduler.plugins) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "berth.schedulerMetadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
data:
  {{- with $scheduler.schedulerConfig }}
  scheduler.yaml: {{ toYaml . | toJson }}
  {{- end }}
  {{- range $name, $code := $scheduler.plugins }}
  {{ printf "%s.mjs" $name | quote }}: {{ toJson $code }}
  {{- end }}
{{- end }}
