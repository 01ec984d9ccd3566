# New: takes card payments, so it must run on the payments node.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tolls
spec:
  replicas: 1
  selector:
    matchLabels:
      app: tolls
  template:
    metadata:
      labels:
        app: tolls
    spec:
      nodeSelector:
        harbour.example/pool: payments
      tolerations:
        - key: dedicated
          value: payment
          effect: NoSchedule
      containers:
        - name: tolls
          image: harbour.example/tolls:1.0
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
