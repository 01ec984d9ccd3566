{{- if .Values.scheduler.enabled }}
{{- $name := include "berth.schedulerName" . }}
{{- $own := dict "root" . "component" "scheduler" }}
{{- $scheduler := .Values.scheduler }}
{{- $configured := or $scheduler.schedulerConfig $scheduler.plugins }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "berth.schedulerMetadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: {{ ternary 1 $scheduler.replicas $scheduler.shadow }}
  selector:
    matchLabels:
      {{- include "berth.selectorLabels" $own | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "berth.labels" $own | nindent 8 }}
      annotations:
        checksum/config: {{ list $scheduler.schedulerConfig $scheduler.plugins | toJson | sha256sum | quote }}
        {{- with $scheduler.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      securityContext:
        {{- include "berth.podSecurity" . | nindent 8 }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $scheduler $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "berth.selectorLabels" $own | nindent 14 }}
      containers:
        - name: berth
          image: {{ include "berth.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - schedule
            - --address=0.0.0.0
            - --port=8081
            - --log-level={{ .Values.logLevel }}
            {{- if $scheduler.shadow }}
            - --shadow
            {{- else }}
            - --leader-elect
            - --lease-name={{ $name }}
            - --lease-namespace={{ .Release.Namespace }}
            {{- end }}
            {{- with $scheduler.name }}
            - {{ printf "--scheduler-name=%s" . | quote }}
            {{- end }}
            {{- if $scheduler.schedulerConfig }}
            - --scheduler-config=/etc/berth/config/scheduler.yaml
            {{- end }}
            {{- range $plugin, $_ := $scheduler.plugins }}
            - {{ printf "--plugin=/etc/berth/config/%s.mjs" $plugin | quote }}
            {{- end }}
            {{- range $scheduler.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - { name: http, containerPort: 8081 }
          {{- include "berth.probes" . | nindent 10 }}
          resources: {{ toJson $scheduler.resources }}
          securityContext:
            {{- include "berth.containerSecurity" . | nindent 12 }}
          {{- if $configured }}
          volumeMounts:
            - { name: config, mountPath: /etc/berth/config, readOnly: true }
      volumes:
        - name: config
          configMap:
            name: {{ $name }}
          {{- end }}
{{- end }}
