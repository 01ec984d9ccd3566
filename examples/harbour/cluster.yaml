# The harbour's cluster on Friday morning, as kubectl dumps it, less the fields that play no part.
apiVersion: v1
items:
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: default
  - apiVersion: v1
    kind: Node
    metadata:
      name: gate-1
      labels:
        kubernetes.io/hostname: gate-1
        kubernetes.io/os: linux
        topology.kubernetes.io/zone: north
        harbour.example/pool: gate
        capacity-type: on-demand
    status:
      allocatable:
        cpu: '2'
        memory: 4Gi
        pods: '110'
      conditions:
        - type: Ready
          status: 'True'
      nodeInfo:
        kubeletVersion: v1.34.3
  - apiVersion: v1
    kind: Node
    metadata:
      name: gate-2
      labels:
        kubernetes.io/hostname: gate-2
        kubernetes.io/os: linux
        topology.kubernetes.io/zone: south
        harbour.example/pool: gate
        capacity-type: on-demand
    status:
      allocatable:
        cpu: '2'
        memory: 4Gi
        pods: '110'
      conditions:
        - type: Ready
          status: 'True'
      nodeInfo:
        kubeletVersion: v1.34.3
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-1
      labels:
        kubernetes.io/hostname: general-1
        kubernetes.io/os: linux
        topology.kubernetes.io/zone: north
        harbour.example/pool: general
        capacity-type: on-demand
    status:
      allocatable:
        cpu: '4'
        memory: 16Gi
        pods: '110'
      conditions:
        - type: Ready
          status: 'True'
      nodeInfo:
        kubeletVersion: v1.34.3
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-2
      labels:
        kubernetes.io/hostname: general-2
        kubernetes.io/os: linux
        topology.kubernetes.io/zone: south
        harbour.example/pool: general
        capacity-type: on-demand
    status:
      allocatable:
        cpu: '4'
        memory: 16Gi
        pods: '110'
      conditions:
        - type: Ready
          status: 'True'
      nodeInfo:
        kubeletVersion: v1.34.3
  - apiVersion: v1
    kind: Node
    metadata:
      name: payments-1
      labels:
        kubernetes.io/hostname: payments-1
        kubernetes.io/os: linux
        topology.kubernetes.io/zone: north
        harbour.example/pool: payments
        capacity-type: on-demand
    spec:
      taints:
        - key: dedicated
          value: payments
          effect: NoSchedule
    status:
      allocatable:
        cpu: '2'
        memory: 8Gi
        pods: '110'
      conditions:
        - type: Ready
          status: 'True'
      nodeInfo:
        kubeletVersion: v1.34.3
  - apiVersion: v1
    kind: Node
    metadata:
      name: spot-1
      labels:
        kubernetes.io/hostname: spot-1
        kubernetes.io/os: linux
        topology.kubernetes.io/zone: north
        harbour.example/pool: spot
        capacity-type: spot
    status:
      allocatable:
        cpu: '8'
        memory: 32Gi
        pods: '110'
      conditions:
        - type: Ready
          status: 'True'
      nodeInfo:
        kubeletVersion: v1.34.3
  - apiVersion: v1
    kind: Node
    metadata:
      name: spot-2
      labels:
        kubernetes.io/hostname: spot-2
        kubernetes.io/os: linux
        topology.kubernetes.io/zone: south
        harbour.example/pool: spot
        capacity-type: spot
    status:
      allocatable:
        cpu: '8'
        memory: 32Gi
        pods: '110'
      conditions:
        - type: Ready
          status: 'True'
      nodeInfo:
        kubeletVersion: v1.34.3
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: gate-scanner
      namespace: default
      annotations:
        kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"gate-scanner"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"gate-scanner"}},"template":{"metadata":{"labels":{"app":"gate-scanner"}},"spec":{"nodeSelector":{"pool":"gate"},"containers":[{"name":"gate-scanner","image":"harbour.example/gate-scanner:3.2","ports":[{"name":"http","containerPort":8080}],"resources":{"requests":{"cpu":"500m","memory":"512Mi"}}}]}}}}'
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
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: gate-scanner-6c8d7f9b4
      namespace: default
      ownerReferences:
        - apiVersion: apps/v1
          kind: Deployment
          name: gate-scanner
          controller: true
    spec:
      replicas: 2
      selector:
        matchLabels:
          app: gate-scanner
          pod-template-hash: 6c8d7f9b4
      template:
        metadata:
          labels:
            app: gate-scanner
            pod-template-hash: 6c8d7f9b4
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
  - apiVersion: v1
    kind: Pod
    metadata:
      name: gate-scanner-6c8d7f9b4-k2x7p
      namespace: default
      labels:
        app: gate-scanner
        pod-template-hash: 6c8d7f9b4
      ownerReferences:
        - apiVersion: apps/v1
          kind: ReplicaSet
          name: gate-scanner-6c8d7f9b4
          controller: true
    spec:
      nodeName: gate-1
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
    status:
      phase: Running
      podIP: 10.244.0.10
      conditions:
        - type: Ready
          status: 'True'
  - apiVersion: v1
    kind: Pod
    metadata:
      name: gate-scanner-6c8d7f9b4-m9w4d
      namespace: default
      labels:
        app: gate-scanner
        pod-template-hash: 6c8d7f9b4
      ownerReferences:
        - apiVersion: apps/v1
          kind: ReplicaSet
          name: gate-scanner-6c8d7f9b4
          controller: true
    spec:
      nodeName: gate-2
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
    status:
      phase: Running
      podIP: 10.244.0.11
      conditions:
        - type: Ready
          status: 'True'
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: bookings
      namespace: default
      annotations:
        kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"bookings"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"bookings"}},"template":{"metadata":{"labels":{"app":"bookings"}},"spec":{"nodeSelector":{"harbour.example/pool":"general"},"affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[{"topologyKey":"kubernetes.io/hostname","labelSelector":{"matchLabels":{"app":"bookings"}}}]}},"containers":[{"name":"bookings","image":"harbour.example/bookings:7.0","ports":[{"name":"http","containerPort":8080}],"resources":{"requests":{"cpu":"1","memory":"2Gi"}}}]}}}}'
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
              image: harbour.example/bookings:7.0
              ports:
                - name: http
                  containerPort: 8080
              resources:
                requests:
                  cpu: '1'
                  memory: 2Gi
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: bookings-5d9c6b7f8
      namespace: default
      ownerReferences:
        - apiVersion: apps/v1
          kind: Deployment
          name: bookings
          controller: true
    spec:
      replicas: 2
      selector:
        matchLabels:
          app: bookings
          pod-template-hash: 5d9c6b7f8
      template:
        metadata:
          labels:
            app: bookings
            pod-template-hash: 5d9c6b7f8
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
              image: harbour.example/bookings:7.0
              ports:
                - name: http
                  containerPort: 8080
              resources:
                requests:
                  cpu: '1'
                  memory: 2Gi
  - apiVersion: v1
    kind: Pod
    metadata:
      name: bookings-5d9c6b7f8-k2x7p
      namespace: default
      labels:
        app: bookings
        pod-template-hash: 5d9c6b7f8
      ownerReferences:
        - apiVersion: apps/v1
          kind: ReplicaSet
          name: bookings-5d9c6b7f8
          controller: true
    spec:
      nodeName: general-1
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
          image: harbour.example/bookings:7.0
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: '1'
              memory: 2Gi
    status:
      phase: Running
      podIP: 10.244.0.12
      conditions:
        - type: Ready
          status: 'True'
  - apiVersion: v1
    kind: Pod
    metadata:
      name: bookings-5d9c6b7f8-m9w4d
      namespace: default
      labels:
        app: bookings
        pod-template-hash: 5d9c6b7f8
      ownerReferences:
        - apiVersion: apps/v1
          kind: ReplicaSet
          name: bookings-5d9c6b7f8
          controller: true
    spec:
      nodeName: general-2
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
          image: harbour.example/bookings:7.0
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: '1'
              memory: 2Gi
    status:
      phase: Running
      podIP: 10.244.0.13
      conditions:
        - type: Ready
          status: 'True'
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: weather
      namespace: default
      annotations:
        kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"weather"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"weather"}},"template":{"metadata":{"labels":{"app":"weather"}},"spec":{"containers":[{"name":"weather","image":"harbour.example/weather:1.4","ports":[{"name":"http","containerPort":8080}],"resources":{"requests":{"cpu":"250m","memory":"256Mi"}}}]}}}}'
    spec:
      replicas: 2
      selector:
        matchLabels:
          app: weather
      template:
        metadata:
          labels:
            app: weather
        spec:
          containers:
            - name: weather
              image: harbour.example/weather:1.4
              ports:
                - name: http
                  containerPort: 8080
              resources:
                requests:
                  cpu: 250m
                  memory: 256Mi
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: weather-7b6f5c8d9
      namespace: default
      ownerReferences:
        - apiVersion: apps/v1
          kind: Deployment
          name: weather
          controller: true
    spec:
      replicas: 2
      selector:
        matchLabels:
          app: weather
          pod-template-hash: 7b6f5c8d9
      template:
        metadata:
          labels:
            app: weather
            pod-template-hash: 7b6f5c8d9
        spec:
          containers:
            - name: weather
              image: harbour.example/weather:1.4
              ports:
                - name: http
                  containerPort: 8080
              resources:
                requests:
                  cpu: 250m
                  memory: 256Mi
  - apiVersion: v1
    kind: Pod
    metadata:
      name: weather-7b6f5c8d9-k2x7p
      namespace: default
      labels:
        app: weather
        pod-template-hash: 7b6f5c8d9
      ownerReferences:
        - apiVersion: apps/v1
          kind: ReplicaSet
          name: weather-7b6f5c8d9
          controller: true
    spec:
      nodeName: spot-1
      containers:
        - name: weather
          image: harbour.example/weather:1.4
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
    status:
      phase: Running
      podIP: 10.244.0.14
      conditions:
        - type: Ready
          status: 'True'
  - apiVersion: v1
    kind: Pod
    metadata:
      name: weather-7b6f5c8d9-m9w4d
      namespace: default
      labels:
        app: weather
        pod-template-hash: 7b6f5c8d9
      ownerReferences:
        - apiVersion: apps/v1
          kind: ReplicaSet
          name: weather-7b6f5c8d9
          controller: true
    spec:
      nodeName: spot-2
      containers:
        - name: weather
          image: harbour.example/weather:1.4
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
    status:
      phase: Running
      podIP: 10.244.0.15
      conditions:
        - type: Ready
          status: 'True'
  - apiVersion: v1
    kind: Service
    metadata:
      name: bookings
      namespace: default
    spec:
      selector:
        app: bookings
      ports:
        - port: 80
          targetPort: http
  - apiVersion: v1
    kind: Service
    metadata:
      name: weather
      namespace: default
    spec:
      selector:
        app: weather
      ports:
        - port: 80
          targetPort: http
kind: List
