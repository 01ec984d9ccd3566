// Objects as a cloud cluster holds them, with the bulk that makes a real pod about 10 KB in kubectl's JSON.

export const ZONE = "topology.kubernetes.io/zone";
export const HOSTNAME = "kubernetes.io/hostname";
export const POOL = "example.com/pool";
export const ZONES = ["zone-a", "zone-b", "zone-c"];
const BORN = "2025-03-01T08:00:00Z";
const UID = "3f2b8c1e-7d4a-4e59-9b60-1a2c3d4e5f60";

export const POOLS = [
  { name: "general", share: 0.6, cpu: 32, capacity: "on-demand" },
  { name: "memory", share: 0.15, cpu: 32, memoryPerCpu: 8, capacity: "on-demand" },
  { name: "spot", share: 0.15, cpu: 48, capacity: "spot" },
  {
    name: "batch",
    share: 0.1,
    cpu: 64,
    capacity: "on-demand",
    taint: { key: "dedicated", value: "batch", effect: "NoSchedule" },
  },
];

export const metadata = (name, namespace, more = {}) => ({
  creationTimestamp: BORN,
  name,
  namespace,
  resourceVersion: "48211907",
  uid: UID,
  ...more,
});
export const ownedBy = (kind, name) => [
  { apiVersion: "apps/v1", blockOwnerDeletion: true, controller: true, kind, name, uid: UID },
];
const condition = (type, status = "True") => ({ lastTransitionTime: BORN, status, type });

export function nodeObject(name, pool, zone, images) {
  const resources = {
    cpu: String(pool.cpu),
    "ephemeral-storage": "200Gi",
    memory: `${pool.cpu * (pool.memoryPerCpu ?? 4)}Gi`,
    pods: "110",
  };
  const labels = {
    [POOL]: pool.name,
    "karpenter.sh/capacity-type": pool.capacity,
    "kubernetes.io/arch": "amd64",
    [HOSTNAME]: name,
    "kubernetes.io/os": "linux",
    "node.kubernetes.io/instance-type": `${pool.name}.${pool.cpu}`,
    "topology.kubernetes.io/region": "region-1",
    [ZONE]: zone,
  };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: metadata(name, undefined, { labels }),
    spec: { taints: pool.taint && [pool.taint] },
    status: {
      allocatable: resources,
      capacity: resources,
      conditions: [
        ...["MemoryPressure", "DiskPressure", "PIDPressure"].map((type) => condition(type, "False")),
        condition("Ready"),
      ],
      images: images.map((image) => ({ names: [image], sizeBytes: 80_000_000 + image.length * 3_000_000 })),
      nodeInfo: { architecture: "amd64", kubeletVersion: "v1.34.3", operatingSystem: "linux" },
    },
  };
}

export const imageOf = (name) => `registry.example.com/apps/${name}:1.${name.length}.0`;

export function template(name, requests, placement = {}) {
  const probe = (path) => ({
    failureThreshold: 3,
    httpGet: { path, port: "http", scheme: "HTTP" },
    periodSeconds: 10,
    successThreshold: 1,
    timeoutSeconds: 1,
  });
  const container = {
    env: Array.from({ length: 10 }, (_, index) => ({ name: `SETTING_${index}`, value: `${name}-value-${index}` })),
    image: imageOf(name),
    imagePullPolicy: "IfNotPresent",
    livenessProbe: probe("/healthz"),
    name: "app",
    ports: [{ containerPort: 8080, name: "http", protocol: "TCP" }],
    readinessProbe: probe("/readyz"),
    resources: { limits: { memory: requests.memory }, requests },
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
  };
  const spec = {
    containers: [container],
    dnsPolicy: "ClusterFirst",
    restartPolicy: "Always",
    schedulerName: "default-scheduler",
    terminationGracePeriodSeconds: 30,
  };
  return {
    metadata: { labels: { app: name, "app.kubernetes.io/part-of": "platform" } },
    spec: { ...spec, ...placement },
  };
}

export function controller(kind, name, namespace, podTemplate, spec = {}, more = {}) {
  const selector = { matchLabels: { app: podTemplate.metadata.labels.app } };
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: metadata(name, namespace, more),
    spec: { selector, template: podTemplate, ...spec },
  };
}

export function replicaSetOf({ metadata: { name, namespace }, spec }, hash) {
  const labels = { ...spec.template.metadata.labels, "pod-template-hash": hash };
  const selector = { matchLabels: { app: name, "pod-template-hash": hash } };
  const more = { ownerReferences: ownedBy("Deployment", name) };
  return controller(
    "ReplicaSet",
    `${name}-${hash}`,
    namespace,
    { ...spec.template, metadata: { labels } },
    { replicas: spec.replicas, selector },
    more,
  );
}

const defaultToleration = (key) => ({
  effect: "NoExecute",
  key: `node.kubernetes.io/${key}`,
  operator: "Exists",
  tolerationSeconds: 300,
});

export function runningPod(owner, name, nodeName, serial, { labels = {}, spec = {} } = {}) {
  const own = { ...owner.spec.template.spec, ...spec };
  const token = `kube-api-access-${serial.toString(36)}`;
  const mount = { mountPath: "/var/run/secrets/kubernetes.io/serviceaccount", name: token, readOnly: true };
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
    { configMap: { items: [{ key: "ca.crt", path: "ca.crt" }], name: "kube-root-ca.crt" } },
  ];
  const ip = `10.${serial >> 16}.${(serial >> 8) & 255}.${serial & 255}`;
  const [container] = own.containers;
  const containerStatus = {
    containerID: `containerd://${serial.toString(16).padStart(64, "c")}`,
    image: container.image,
    imageID: `${container.image}@sha256:${"5e".repeat(32)}`,
    name: container.name,
    ready: true,
    restartCount: 0,
    started: true,
    state: { running: { startedAt: BORN } },
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: metadata(name, owner.metadata.namespace, {
      labels: { ...owner.spec.template.metadata.labels, ...labels },
      ownerReferences: ownedBy(owner.kind, owner.metadata.name),
    }),
    spec: {
      ...own,
      containers: [{ ...container, volumeMounts: [mount] }],
      nodeName,
      preemptionPolicy: "PreemptLowerPriority",
      priority: 0,
      tolerations: [...(own.tolerations ?? []), ...["not-ready", "unreachable"].map(defaultToleration)],
      volumes: [...(own.volumes ?? []), { name: token, projected: { defaultMode: 420, sources } }],
    },
    status: {
      conditions: ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"].map((type) =>
        condition(type),
      ),
      containerStatuses: [containerStatus],
      phase: "Running",
      podIP: ip,
      podIPs: [{ ip }],
      qosClass: "Burstable",
      startTime: BORN,
    },
  };
}

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const requiring = (term) => ({ nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [term] } } });

/** The four kinds of placement that are measured, by the name of the workload. */
export const PLACEMENTS = {
  plain: () => ({}),
  "node affinity": () => ({
    affinity: requiring({ matchExpressions: [{ key: POOL, operator: "In", values: ["general", "memory"] }] }),
  }),
  "zone spread": (app) => ({
    topologySpreadConstraints: [
      { labelSelector: { matchLabels: { app } }, maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: "DoNotSchedule" },
    ],
  }),
  "host anti-affinity": (app) => ({
    affinity: { podAntiAffinity: { [REQUIRED]: [{ labelSelector: { matchLabels: { app } }, topologyKey: HOSTNAME }] } },
  }),
};
