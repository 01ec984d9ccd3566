apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: old-1
      labels: { kubernetes.io/hostname: old-1, example.com/maintenance-in-days: "3" }
    status:
      allocatable: { cpu: "8", memory: 32Gi, pods: "110" }
  - apiVersion: v1
    kind: Node
    metadata:
      name: old-2
      labels: { kubernetes.io/hostname: old-2, example.com/maintenance-in-days: "10" }
    status:
      allocatable: { cpu: "8", memory: 32Gi, pods: "110" }
  - apiVersion: v1
    kind: Node
    metadata:
      name: new-1
      labels: { kubernetes.io/hostname: new-1 }
    status:
      allocatable: { cpu: "4", memory: 16Gi, pods: "110" }
