{{- if .Values.serve.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "berth.serveMetadata" (list . "") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "berth.fullname" . }}-reader
  labels:
    {{- include "berth.labels" (dict "root" . "component" "serve") | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "berth.fullname" . }}-reader
subjects:
  - kind: ServiceAccount
    name: {{ include "berth.fullname" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
