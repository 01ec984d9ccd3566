# New: feeds the departure boards, and should stay off spot nodes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: timetable
spec:
  replicas: 4
  selector:
    matchLabels:
      app: timetable
  template:
    metadata:
      labels:
        app: timetable
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - key: capacity-type
                    operator: In
                    values:
                      - on-demand
      containers:
        - name: timetable
          image: harbour.example/timetable:2.0
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: '2'
              memory: 2Gi
