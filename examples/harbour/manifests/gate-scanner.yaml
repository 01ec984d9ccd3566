# Reads tickets at the boarding gates. Unchanged for a year, and 2/2 ready.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gate-scanner
spec:
  replicas: 2
  selector:
    matchLabels:
      app: gate-scanner
  template:
    metadata:
      labels:
        app: gate-scanner
    spec:
      nodeSelector:
        pool: gate
      containers:
        - name: gate-scanner
          image: harbour.example/gate-scanner:3.2
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
