{{- define "berth.schedulerName" -}}
{{ include "berth.fullname" . }}-scheduler
{{- end }}

{{/* The name and labels of the scheduler's objects. */}}
{{- define "berth.schedulerMetadata" -}}
name: {{ include "berth.schedulerName" . }}
labels:
  {{- include "berth.labels" (dict "root" . "component" "scheduler") | nindent 2 }}
{{- end }}
