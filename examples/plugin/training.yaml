apiVersion: v1
kind: Pod
metadata:
  name: training
  labels:
    example.com/runs-for-days: "7"
spec:
  schedulerName: berth
  containers:
    - name: train
      image: example.com/train:1
      resources:
        requests: { cpu: "2", memory: 4Gi }
