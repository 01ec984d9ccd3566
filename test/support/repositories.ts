/** A small chart, as files by their paths. */
export const CHART = {
  "shop/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\nkubeVersion: '>=1.30.0'\n",
  "shop/values.yaml": "replicas: 1\nnodeSelector:\n  pool: general\n  disk: ssd\n",
  "prod.yaml": "nodeSelector:\n  pool: edge\n",
  "shop/templates/web.yaml": `apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ .Values.replicas }}
  template:
    spec:
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: app
          image: app
        - name: proxy
          image: proxy:{{ .Capabilities.KubeVersion.Minor }}
`,
  "shop/templates/hooks.yaml": `{{- range list "test" "pre-delete" "pre-install,pre-delete" }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ replace "," "-" . }}
  annotations:
    helm.sh/hook: {{ . }}
{{- end }}
`,
};

/** A base and an overlay with each kind of patch. */
export const OVERLAY = {
  "base/kustomization.yaml": "resources: [web.yaml]\n",
  "base/web.yaml": `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      nodeSelector:
        pool: general
        disk: ssd
      containers:
        - name: app
          image: app
        - name: proxy
          image: proxy
`,
  "prod/kustomization.yaml": `resources: [../base]
namePrefix: prod-
replicas: [{name: web, count: 3}]
patches:
  - path: pool.yaml
  - path: priority.yaml
    target: {kind: Deployment}
  - target: {kind: Deployment, name: web}
    patch: |
      - {op: add, path: /spec/template/spec/schedulerName, value: other}
`,
  "prod/pool.yaml": `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      nodeSelector:
        pool: edge
      containers:
        - name: proxy
          workingDir: /tmp
`,
  "prod/priority.yaml": "- op: add\n  path: /spec/template/spec/priorityClassName\n  value: high\n",
};
