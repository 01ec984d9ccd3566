# Friday's release: 7.0 becomes 7.1. One replica per node, to be safe.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bookings
spec:
  replicas: 2
  selector:
    matchLabels:
      app: bookings
  template:
    metadata:
      labels:
        app: bookings
    spec:
      nodeSelector:
        harbour.example/pool: general
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app: bookings
      containers:
        - name: bookings
          image: harbour.example/bookings:7.1
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: '1'
              memory: 2Gi
---
apiVersion: v1
kind: Service
metadata:
  name: bookings
spec:
  selector:
    app: bookings
  ports:
    - port: 80
      targetPort: http
