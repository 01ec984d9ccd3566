// Which of today's nodes may be replaced, and which of them are alike.
import { alternativesOf } from "../../engine/autoscaling/label-choices.js";
import { describesMachine, machineOfNode, typeOfNode } from "../../engine/autoscaling/machines/catalogue.js";
import { ARCH_LABEL, originalKey, OS_LABEL, sharedTaints } from "../../engine/autoscaling/node-group.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import { listWorkloads } from "../../engine/controllers/list-workloads.js";
import { compareText, HOSTNAME_LABEL, labelOf, valueAt, ZONE_LABEL } from "../../kube/meta.js";
import { REQUIRED, type PodSpec } from "../../kube/pod-spec.js";
import { isGpuResource, isSpot } from "../../kube/providers.js";
import { formatAmount } from "../../kube/quantity.js";
import { CPU, MEMORY } from "../../kube/resources.js";
import { VOLUME, type PersistentVolume } from "../../kube/storage.js";
import { formatTaint } from "../../kube/taints.js";
import { traitsOf } from "../../kube/workload-kinds/index.js";
import { groupBy } from "../../util/group-by.js";
import { poolLabelOf } from "../explain/node-origin.js";
import { displayId } from "../wording.js";

/** Nodes that no pod tells apart, except by zone and size. */
export interface NodePool {
  name: string;
  nodes: NodeState[];
}

/** The label values that pods insist on, by key. A key that is only tested for, or spread over, has none. */
export type SelectedLabels = Map<string, Set<string>>;

export function isAccelerator(resource: string): boolean {
  return isGpuResource(resource) || /^(aws\.amazon\.com\/neuron|google\.com\/tpu|habana\.ai\/)/.test(resource);
}

export function acceleratorsOf(allocatable: object | undefined): string[] {
  return Object.entries(allocatable ?? {})
    .filter(([name, amount]) => isAccelerator(name) && String(amount) !== "0")
    .map(([name]) => name)
    .sort();
}

/** A node without an instance type goes by its size. */
export function machineNameOf(node: NodeState): string {
  const gibibytes = Math.round(node.allocatable[MEMORY]! / 2 ** 30);
  return typeOfNode(node) ?? `${formatAmount("cpu", node.allocatable[CPU]!)}cpu-${gibibytes}Gi`;
}

export function specsOf(cluster: Cluster): PodSpec[] {
  const shapes = [...cluster.pods.namespaces()].flatMap((namespace) => cluster.pods.shapesMatching(namespace, []));
  const templates = listWorkloads(cluster).flatMap(({ template }) => template?.spec ?? []);
  return [...shapes.map(({ spec }) => spec), ...templates];
}

export function selectedLabels(specs: readonly PodSpec[]): SelectedLabels {
  const selected: SelectedLabels = new Map();
  const note = (key: string, values: readonly string[] = []): void => {
    if (!selected.has(key)) selected.set(key, new Set());
    for (const value of values) selected.get(key)!.add(value);
  };
  for (const spec of specs) {
    for (const { key, values } of alternativesOf(spec).flat()) note(key, values);
    const { podAffinity, podAntiAffinity } = spec.affinity ?? {};
    const spreads = spec.topologySpreadConstraints?.filter((it) => it.whenUnsatisfiable !== "ScheduleAnyway") ?? [];
    for (const { topologyKey } of [
      ...spreads,
      ...(podAffinity?.[REQUIRED] ?? []),
      ...(podAntiAffinity?.[REQUIRED] ?? []),
    ])
      note(originalKey(topologyKey));
  }
  return selected;
}

/** What ties something to one node, by the node's name. */
function tiesOf(cluster: Cluster, specs: readonly PodSpec[]): Map<string, string> {
  const ties = new Map<string, string>();
  for (const spec of specs) {
    const terms = spec.affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms ?? [];
    const byHost = alternativesOf(spec).flatMap((it) => it.filter(({ key }) => key === HOSTNAME_LABEL));
    const named = [...byHost, ...terms.flatMap(({ matchFields = [] }) => matchFields)]
      .filter(({ operator }) => operator === "In")
      .flatMap(({ values = [] }) => values);
    for (const name of [...named, ...(spec.nodeName ? [spec.nodeName] : [])]) ties.set(name, "a pod names it");
  }
  for (const slice of cluster.objects.list("ResourceSlice"))
    ties.set(String(valueAt(slice, ["spec", "nodeName"])), "its devices are allocated dynamically");
  for (const { spec } of cluster.objects.list<PersistentVolume>(VOLUME))
    for (const { matchExpressions = [] } of spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [])
      for (const { operator, values = [] } of matchExpressions)
        for (const name of operator === "In" ? values : []) ties.set(name, "it has a local volume");
  return ties;
}

export function isVirtual({ labels }: Pick<NodeState, "labels">): boolean {
  return labels["type"] === "virtual-kubelet" || labels["eks.amazonaws.com/compute-type"] === "fargate";
}

const CONTROL_PLANE = /^node-role\.kubernetes\.io\/(control-plane|controlplane|master|etcd)$/;

function reasonToKeep(node: NodeState, ties: ReadonlyMap<string, string>): string | undefined {
  if ([...Object.keys(node.labels), ...node.taints.map(({ key }) => key)].some((key) => CONTROL_PLANE.test(key)))
    return "it is a control-plane node";
  if (isVirtual(node)) return "it is a virtual node";
  const stateful = [...node.pods].find(
    ({ shape }) => traitsOf(shape.owner?.kind).stableIdentity && shape.spec.volumes?.some((it) => "hostPath" in it),
  );
  if (stateful) return `${displayId(stateful.shape.ownerId!)} has a hostPath volume on it`;
  return ties.get(node.name) ?? ties.get(labelOf(node.labels, HOSTNAME_LABEL) ?? node.name);
}

/** What sets a node apart from others of its pool, each in words that can follow the pool's name. */
function traitsOfNode(cluster: Cluster, node: NodeState, selected: SelectedLabels): string[] {
  const labels = Object.entries(node.labels).filter(([key, value]) => {
    if (key === HOSTNAME_LABEL || originalKey(key) === ZONE_LABEL || [ARCH_LABEL, OS_LABEL].includes(key)) return false;
    const values = selected.get(key);
    return values && (!describesMachine(key) || values.has(value));
  });
  return [
    labelOf(node.labels, ARCH_LABEL) ?? "amd64",
    labelOf(node.labels, OS_LABEL) ?? "linux",
    isSpot(node.labels) ? "spot" : "on-demand",
    ...acceleratorsOf(node.object.status?.allocatable),
    ...[machineOfNode(cluster, node)?.spec?.facts["gpu-name"] ?? []].flat(),
    ...labels.map((pair) => pair.join("=")).sort(),
    ...sharedTaints([node]).map(formatTaint).sort(),
  ];
}

export function nameOfPool(node: NodeState): string {
  const role = Object.keys(node.labels).find((key) => key.startsWith("node-role.kubernetes.io/"));
  return poolLabelOf(node)?.value ?? role?.split("/")[1] ?? "default";
}

/** A pool whose nodes differ in a way that matters is split, and each part is named for what sets it apart. */
export function findPools(
  cluster: Cluster,
  specs: readonly PodSpec[],
  selected: SelectedLabels,
): { pools: NodePool[]; kept: Map<NodeState, string> } {
  const ties = tiesOf(cluster, specs);
  const kept = new Map<NodeState, string>();
  for (const node of cluster.nodes) {
    const reason = reasonToKeep(node, ties);
    if (reason) kept.set(node, reason);
  }
  const free = cluster.nodes.filter((node) => !kept.has(node));
  const pools = [...groupBy(free, nameOfPool)].flatMap(([name, members]) => {
    const parts = [...groupBy(members, (node) => traitsOfNode(cluster, node, selected).join("\n"))];
    const traits = parts.map(([key]) => key.split("\n"));
    return parts.map(([, nodes], at): NodePool => {
      const own = traits[at]!.filter((trait) => !traits.every((it) => it.includes(trait)));
      return { name: own.length > 0 ? `${name} (${own.join(", ")})` : name, nodes };
    });
  });
  return { pools: pools.sort((a, b) => compareText(a.name, b.name)), kept };
}
