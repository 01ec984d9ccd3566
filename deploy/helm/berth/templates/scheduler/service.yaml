{{- if .Values.scheduler.enabled }}
{{- $own := dict "root" . "component" "scheduler" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "berth.schedulerMetadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  clusterIP: None
  # A replica that is not ready has the metrics that say why.
  publishNotReadyAddresses: true
  selector:
    {{- include "berth.selectorLabels" $own | nindent 4 }}
  ports:
    - { name: http, port: 8081, targetPort: http }
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "berth.schedulerMetadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector:
    matchLabels:
      {{- include "berth.selectorLabels" $own | nindent 6 }}
  endpoints:
    - { port: http, interval: {{ .Values.serviceMonitor.interval | quote }} }
{{- end }}
{{- end }}
