{{- if and .Values.serve.enabled (or .Values.serve.config .Values.serve.schedulerConfig) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "berth.serveMetadata" (list . "") | nindent 2 }}
data:
  berth.yaml: {{ toYaml .Values.serve.config | quote }}
  scheduler.yaml: {{ toYaml .Values.serve.schedulerConfig | quote }}
{{- end }}
