import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { PodShape } from "../cluster/pod-shape.js";
import { HOSTNAME_LABEL, labelOf, ZONE_LABEL, type Labels } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import type { ResourceList } from "../../kube/pod-spec.js";
import { formatTaint, isPassingTaint, type Taint } from "../../kube/taints.js";

export const OS_LABEL = "kubernetes.io/os";
export const ARCH_LABEL = "kubernetes.io/arch";

/** On a node that does not exist yet: the id of the pool that would add it. */
const NEW_NODE_ANNOTATION = "berth.dev/new-node-of";

/** On the nodes of a zone that a simulation has cut off as a whole. No node can be added there. */
export const LOST_ZONE_ANNOTATION = "berth.dev/lost-zone";

/** For a size that nothing gives: no real pod is ruled out by it. */
export const UNKNOWN_SIZE: ResourceList = { cpu: "1024", memory: "32Ti", "ephemeral-storage": "64Ti", pods: "110" };

/** Why berth cannot tell whether a node would come. */
export interface Doubt {
  /** One clause, in lower case. */
  reason: string;
  /** The one thing to do about it, in the imperative. */
  remedy: string;
}

/** A node that a group could add for a pod. */
export interface Candidate {
  node: NodeObject;
  /** Why the group would not add it, even if it suits the pod. */
  stopped?: string;
  /** Why the group has no better node to propose. */
  shortcoming?: string;
  /** The node rests on a guess, so it is neither promised nor ruled out. */
  doubt?: Doubt;
}

/** A bound on a group's growth, in a resource or in `nodes`. */
export interface GroupLimit {
  resource: string;
  /** What is left today, and what is left after the nodes that a simulation has added. */
  leftToday: number;
  left: number;
  text: string;
}

/** A source of new nodes. It only proposes them: the scheduler's constraints judge them as any other node. */
export interface NodeGroup {
  /** Unique across sources. */
  id: string;
  name: string;
  source: "NodePool" | "berth.yaml" | "cluster autoscaler";
  /** Its nodes, with those that a simulation has added. */
  members: readonly NodeState[];
  /** A live node whose drivers, devices and static pods a new one gets too. */
  model?: NodeState;
  /** The autoscaler removes no node below this. */
  minNodes: number;
  limits: readonly GroupLimit[];
  /** Nothing shows that it may grow. A simulation lets it, and a pod that needs its new nodes is unchecked. */
  doubt?: Doubt;
  /** What berth takes for granted about it, a clause each. */
  assumptions: readonly string[];
  /** At least one node: for each of the pod's alternatives, one in each domain that may matter. */
  candidates(shape: PodShape): Iterable<Candidate>;
  /** For a group of many machine types: the node as the type that holds the most such pods, or these for the least money. */
  resize?(node: NodeObject, pods: readonly PodShape[], goal: "largest" | "cheapest"): NodeObject | undefined;
}

export function poolIdOf(node: NodeState): string | undefined {
  return labelOf(node.object.metadata.annotations, NEW_NODE_ANNOTATION);
}

/** The distinct values of a label, sorted. */
export function valuesOn(nodes: readonly NodeState[], key: string): string[] {
  return [...new Set(nodes.flatMap(({ labels }) => labelOf(labels, key) ?? []))].sort();
}

const OLD_KEYS = {
  "beta.kubernetes.io/os": OS_LABEL,
  "beta.kubernetes.io/arch": ARCH_LABEL,
  "beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
  "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
};

/** The label whose value this one repeats: an old key, or a storage driver's key for the zone. */
export function originalKey(key: string): string {
  return labelOf(OLD_KEYS, key) ?? (/^(topology|failure-domain)\..*\/zone$/.test(key) ? ZONE_LABEL : key);
}

const DRIVER_ZONE_KEYS = ["topology.ebs.csi.aws.com/zone", "topology.gke.io/zone", "topology.disk.csi.azure.com/zone"];

/** The repeating labels that this cluster's nodes get. With no node to tell, those of the large clouds' disks. */
function repeatedKeys({ nodes }: Cluster): string[] {
  const keys = new Set(nodes.length > 0 ? [] : DRIVER_ZONE_KEYS);
  for (const { labels } of nodes.slice(0, 50)) for (const key in labels) if (originalKey(key) !== key) keys.add(key);
  return [...keys];
}

/** What all the nodes agree on, and a new one would get too. */
export function sharedLabels([first, ...rest]: readonly NodeState[]): Labels {
  const shared = Object.entries(first?.labels ?? {}).filter(
    ([key, value]) =>
      key !== HOSTNAME_LABEL && originalKey(key) !== ZONE_LABEL && rest.every(({ labels }) => labels[key] === value),
  );
  return Object.fromEntries(shared);
}

/** The cluster autoscaler expects these to be lifted once a node has started. */
const STARTUP_TAINT = /^(ignore|startup|status)-taint\.cluster-autoscaler\.kubernetes\.io\//;

export function sharedTaints([first, ...rest]: readonly NodeState[]): Taint[] {
  const isOnAll = (taint: Taint): boolean =>
    rest.every(({ taints }) => taints.some((it) => formatTaint(it) === formatTaint(taint)));
  return (first?.taints ?? []).filter((it) => !isPassingTaint(it) && !STARTUP_TAINT.test(it.key) && isOnAll(it));
}

export function lostZones({ nodes }: Cluster): Set<string> {
  return new Set(nodes.flatMap(({ object }) => labelOf(object.metadata.annotations, LOST_ZONE_ANNOTATION) ?? []));
}

export function nextNodeName(cluster: Cluster, group: string): string {
  let name = `new-${group}-node`;
  for (let serial = 2; cluster.node(name); serial++) name = `new-${group}-node-${serial}`;
  return name;
}

export interface NodeParts {
  name: string;
  labels: Labels;
  taints: readonly Taint[];
  capacity?: ResourceList;
  allocatable: ResourceList;
}

export function newNode(cluster: Cluster, groupId: string, parts: NodeParts): NodeObject {
  const { name, taints, capacity, allocatable } = parts;
  const labels: Record<string, string> = { ...parts.labels, [HOSTNAME_LABEL]: name };
  for (const key of cluster.derived(repeatedKeys, ["Node"]))
    if (originalKey(key) in labels) labels[key] = labels[originalKey(key)]!;
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels, annotations: { [NEW_NODE_ANNOTATION]: groupId } },
    spec: { taints: [...taints] },
    status: { capacity, allocatable },
  };
}
