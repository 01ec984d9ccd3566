{{- if and .Values.serve.enabled (not .Values.serve.existingTokenSecret) }}
{{- $old := lookup "v1" "Secret" .Release.Namespace (printf "%s-token" (include "berth.fullname" .)) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "berth.serveMetadata" (list . "-token") | nindent 2 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 40 | b64enc) $old | quote }}
{{- end }}
