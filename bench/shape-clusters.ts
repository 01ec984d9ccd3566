// Clusters and changes on which caching helps least. Each is a function of the number of nodes.
import * as parts from "./cluster-parts.js";
import { generateCluster } from "./generate-cluster.js";

const { controller, HOSTNAME, metadata, PLACEMENTS, POOLS, runningPod, template, ZONES } = parts;
const SMALL = { cpu: "100m", memory: "128Mi" };
const DRA = "resource.k8s.io/v1";

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const nodeName = (at) => `node-${String(at).padStart(4, "0")}`;
const healthy = (nodes, podsPerNode = 10) => generateCluster({ nodes, pods: nodes * podsPerNode });
const asWritten = (object) => ({
  ...object,
  metadata: { name: object.metadata.name, namespace: object.metadata.namespace },
});
const workload = (kind, name, requests, placement, spec) =>
  controller(kind, name, "default", template(name, requests, placement), spec);

const equalNodes = (nodes) => [
  { apiVersion: "v1", kind: "Namespace", metadata: metadata("default") },
  ...times(nodes, (at) => parts.nodeObject(nodeName(at), POOLS[0], ZONES[at % ZONES.length], [])),
];

/** Deployments of 50 replicas, on different nodes, that put `perNode` pods on every node. */
function* filling(nodes, perNode, requests, placement = PLACEMENTS.plain) {
  for (let at = 0; at < nodes * perNode; at += 50) {
    const name = `filler-${at / 50}`;
    const deployment = workload("Deployment", name, requests, placement(name), { replicas: 50 });
    const set = parts.replicaSetOf(deployment, "7c9d5b6f4");
    yield* [deployment, set];
    yield* times(50, (index) => runningPod(set, `${name}-${index}`, nodeName((at + index) % nodes), at + index));
  }
}

const LOCAL = { accessModes: ["ReadWriteOnce"], storageClassName: "local" };
const CLAIM_SPEC = { ...LOCAL, resources: { requests: { storage: "10Gi" } } };
const LOCAL_CLASS = {
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: metadata("local"),
  provisioner: "kubernetes.io/no-provisioner",
  volumeBindingMode: "WaitForFirstConsumer",
};

function localVolume(name, node, claimRef?) {
  const terms = [{ matchExpressions: [{ key: HOSTNAME, operator: "In", values: [node] }] }];
  const source = { capacity: { storage: "10Gi" }, local: { path: `/mnt/${name}` }, claimRef };
  return {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: metadata(name),
    spec: { ...LOCAL, ...source, nodeAffinity: { required: { nodeSelectorTerms: terms } } },
    status: { phase: claimRef ? "Bound" : "Available" },
  };
}

const withLocalVolumes = (nodes) => [
  ...equalNodes(nodes),
  ...filling(nodes, 10, SMALL),
  LOCAL_CLASS,
  ...times(nodes, (at) => localVolume(`pv-${at}`, nodeName(at))),
];

const statefulSet = (name, replicas, more = {}) =>
  workload("StatefulSet", name, SMALL, {}, { replicas, serviceName: name, podManagementPolicy: "Parallel", ...more });
const WITH_CLAIM = { volumeClaimTemplates: [{ metadata: { name: "data" }, spec: CLAIM_SPEC }] };

/** StatefulSets of five that put three pods, each with a local volume, on every node. */
function* databases(nodes) {
  for (let at = 0; at < nodes * 3; at++) {
    const name = `db-${Math.floor(at / 5)}`;
    const set = statefulSet(name, 5, WITH_CLAIM);
    if (at % 5 === 0) yield { ...set, status: { replicas: 5, updateRevision: `${name}-1` } };
    const [podName, node] = [`${name}-${at % 5}`, nodeName(at % nodes)];
    const claimName = `data-${podName}`;
    yield localVolume(`pv-${at}`, node, { name: claimName, namespace: "default" });
    yield {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: metadata(claimName, "default", { annotations: { "pv.kubernetes.io/bind-completed": "yes" } }),
      spec: { ...CLAIM_SPEC, volumeName: `pv-${at}` },
      status: { phase: "Bound" },
    };
    yield runningPod(set, podName, node, at, {
      labels: { "controller-revision-hash": `${name}-1`, "statefulset.kubernetes.io/pod-name": podName },
      spec: { volumes: [{ name: "data", persistentVolumeClaim: { claimName } }] },
    });
  }
}

const gpuSlice = (name) => ({
  apiVersion: DRA,
  kind: "ResourceSlice",
  metadata: metadata(name),
  spec: {
    driver: "gpu.example.com",
    nodeName: name,
    pool: { name, generation: 1, resourceSliceCount: 1 },
    devices: times(4, (at) => ({ name: `gpu-${at}`, attributes: { index: { int: at } } })),
  },
});

const URGENT = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "urgent" }, value: 1000 };
const SURVIVAL = { nodes: 1000, command: ["simulate", "survival", "node", "-A"], gigabytes: 0.5 };

/** `timesCheck` and `gigabytes` are targets: the time against `check -A` of the same dump, and the peak memory. */
export const SHAPES = {
  daemonset: {
    title: "Update a DaemonSet",
    nodes: 3000,
    timesCheck: 3,
    cluster: (nodes) => healthy(nodes, 6),
    manifests() {
      const updated = template("log-agent", { ...SMALL, cpu: "150m" }, { tolerations: [{ operator: "Exists" }] });
      return [asWritten(controller("DaemonSet", "log-agent", "kube-system", updated))];
    },
  },
  preemption: {
    title: "Preempt with 3 pods for 10 nodes",
    nodes: 1000,
    timesCheck: 3,
    cluster: (nodes) => [...equalNodes(nodes), ...filling(nodes, 16, { cpu: "2", memory: "1Gi" })],
    manifests: (nodes) => [
      URGENT,
      asWritten(
        workload(
          "Deployment",
          "urgent",
          { cpu: "4", memory: "1Gi" },
          { priorityClassName: "urgent" },
          { replicas: nodes * 0.3 },
        ),
      ),
    ],
  },
  devices: {
    title: "Claim 3 devices a node",
    nodes: 1000,
    timesCheck: 3,
    cluster: (nodes) => [
      ...equalNodes(nodes),
      ...filling(nodes, 10, SMALL),
      ...times(nodes, (at) => gpuSlice(nodeName(at))),
      {
        apiVersion: DRA,
        kind: "DeviceClass",
        metadata: metadata("gpu"),
        spec: { selectors: [{ cel: { expression: 'device.driver == "gpu.example.com"' } }] },
      },
    ],
    manifests(nodes) {
      const resourceClaims = [{ name: "gpu", resourceClaimTemplateName: "gpu" }];
      const devices = { requests: [{ name: "gpu", exactly: { deviceClassName: "gpu" } }] };
      return [
        { apiVersion: DRA, kind: "ResourceClaimTemplate", metadata: { name: "gpu" }, spec: { spec: { devices } } },
        asWritten(workload("Deployment", "trainer", SMALL, { resourceClaims }, { replicas: nodes * 3 })),
      ];
    },
  },
  statefulset: {
    title: "A Parallel StatefulSet of 10 pods a node",
    nodes: 1000,
    cluster: healthy,
    manifests: (nodes) => [asWritten(statefulSet("shards", nodes * 10))],
  },
  volumes: {
    title: "Bind a local volume on every node",
    nodes: 1000,
    cluster: withLocalVolumes,
    manifests: (nodes) => [asWritten(statefulSet("shards", nodes, WITH_CLAIM))],
  },
  ephemeral: {
    title: "3 pods a node with ephemeral claims, of which 2 stay pending",
    nodes: 1000,
    cluster: withLocalVolumes,
    manifests(nodes) {
      const volumes = [{ name: "scratch", ephemeral: { volumeClaimTemplate: { spec: CLAIM_SPEC } } }];
      // With a priority, each pod that stays pending also tries to preempt.
      const placement = { volumes, priorityClassName: "urgent" };
      return [URGENT, asWritten(workload("Deployment", "builder", SMALL, placement, { replicas: nodes * 3 }))];
    },
  },
  nominated: {
    title: "Place 5 pods a node beside a nominated pod",
    nodes: 1000,
    cluster(nodes) {
      const { spec } = template("giant", { cpu: "64", memory: "1Gi" });
      const status = { phase: "Pending", nominatedNodeName: nodeName(0) };
      const nominee = { apiVersion: "v1", kind: "Pod", metadata: metadata("giant", "default"), spec, status };
      return [...equalNodes(nodes), ...filling(nodes, 10, SMALL), nominee];
    },
    manifests: (nodes) => [asWritten(workload("Deployment", "web", SMALL, {}, { replicas: nodes * 5 }))],
  },
  ownerless: {
    title: "check -A of 30 pods a node that have no owner",
    nodes: 5000,
    command: ["check", "-A"],
    gigabytes: 1,
    *cluster(nodes) {
      for (const object of healthy(nodes, 30)) {
        if (object.apiVersion === "apps/v1") continue;
        yield { ...object, metadata: { ...object.metadata, ownerReferences: undefined } };
      }
    },
  },
  "survival-affinity": {
    ...SURVIVAL,
    title: "survival with anti-affinity",
    cluster: (nodes) => [...equalNodes(nodes), ...filling(nodes, 10, SMALL, PLACEMENTS["host anti-affinity"])],
  },
  "survival-volumes": {
    ...SURVIVAL,
    title: "survival with local volumes",
    cluster: (nodes) => [...equalNodes(nodes), LOCAL_CLASS, ...databases(nodes)],
  },
};
