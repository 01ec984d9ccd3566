# New: the auditors want it on every node.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: audit-agent
spec:
  selector:
    matchLabels:
      app: audit-agent
  template:
    metadata:
      labels:
        app: audit-agent
    spec:
      containers:
        - name: audit-agent
          image: harbour.example/audit-agent:1.1
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
