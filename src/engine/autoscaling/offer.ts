import type { Cluster } from "../cluster/cluster.js";
import { NodeState } from "../cluster/node-state.js";
import type { PodShape } from "../cluster/pod-shape.js";
import type { Pod } from "../cluster/pod.js";
import { nextPod } from "../controllers/create-pod.js";
import { daemonTargets } from "../controllers/daemon-targets.js";
import { workloadOf } from "../controllers/workload.js";
import { compareText, labelOf, ZONE_LABEL } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import type { DaemonSet } from "../../kube/workloads.js";
import { CompiledPod, type Blocker } from "../scheduler/compiled-pod.js";
import { addNode } from "./add-node.js";
import { discoveredGroups } from "./cluster-autoscaler/discover-groups.js";
import { declaredTemplates, templatePool, type GroupTemplate } from "./cluster-autoscaler/template-pool.js";
import type { NodePool } from "./karpenter/node-pool.js";
import { Provisioner } from "./karpenter/provisioner.js";
import { lostZones, poolIdOf, type Candidate, type Doubt, type NodeGroup } from "./node-group.js";

/** The node of a pool that comes closest to taking a pod. */
export interface Offer extends Candidate {
  pool: NodeGroup;
  /** What the node fails, with its DaemonSet pods on it. */
  blockers: Blocker[];
}

/** Those of berth.yaml, with the sizes that the autoscaler reports for them, or else those that berth can discover. */
export function templatesOf(cluster: Cluster): GroupTemplate[] {
  const { templates } = discoveredGroups(cluster);
  if (!cluster.controlPlane.declarations?.nodeTemplates) return templates;
  return declaredTemplates(cluster).map((declared) => {
    const { minNodes, maxNodes } = templates.find(({ name }) => name === declared.name) ?? {};
    return { minNodes, maxNodes, ...declared };
  });
}

export function hasPools(cluster: Cluster): boolean {
  const templates = cluster.controlPlane.declarations?.nodeTemplates ?? discoveredGroups(cluster).templates;
  return templates.length > 0 || cluster.objects.list("NodePool").length > 0;
}

/** In the order in which they are asked. Karpenter goes by weight, and then by name from the end of the alphabet. */
export function poolsOf(cluster: Cluster): NodeGroup[] {
  const weight = ({ spec }: NodePool): number => Number(spec?.weight) || 0;
  const nodePools = cluster.objects
    .list<NodePool>("NodePool")
    .sort((a, b) => weight(b) - weight(a) || compareText(b.metadata.name, a.metadata.name));
  return [
    ...nodePools.map((object) => new Provisioner(cluster, object)),
    ...templatesOf(cluster).map((template) => templatePool(cluster, template)),
  ];
}

const hasNewNodes = ({ nodes }: Cluster): boolean => nodes.some((node) => poolIdOf(node) !== undefined);

/** Why a new node that one of these pods is on may never come. */
export function doubtOfNewNodes(cluster: Cluster, pods: readonly Pod[]): Doubt | undefined {
  if (!cluster.derived(hasNewNodes, ["Node"]) || !hasPools(cluster) || !templatesOf(cluster).some(({ doubt }) => doubt))
    return undefined;
  const ids = new Set(pods.flatMap((pod) => cluster.nodeOf(pod) ?? []).map(poolIdOf));
  ids.delete(undefined);
  return ids.size > 0 ? poolsOf(cluster).find(({ id, doubt }) => doubt && ids.has(id))?.doubt : undefined;
}

export function isTaken({ blockers, stopped, doubt }: Offer): boolean {
  return blockers.length === 0 && !stopped && !doubt;
}

function judge(cluster: Cluster, pool: NodeGroup, candidate: Candidate, pod: Pod): Offer {
  const zone = labelOf(candidate.node.metadata.labels, ZONE_LABEL) ?? "";
  const isLost = cluster.derived(lostZones, ["Node"]).has(zone);
  const blockers = cluster.trial(() => {
    const node = addNode(cluster, candidate.node, pool.model);
    return new CompiledPod(cluster, pod).blockers(node);
  });
  return { ...candidate, ...(isLost && { stopped: `zone ${zone} is down`, doubt: undefined }), pool, blockers };
}

/** Leaves the cluster as it was. */
export function offerOf(cluster: Cluster, pool: NodeGroup, pod: Pod): Offer {
  const distance = ({ blockers, stopped, doubt }: Offer): number =>
    blockers.reduce((sum, { lasting }) => sum + (lasting ? 100 : 1), stopped ? 0.5 : doubt ? 0.25 : 0);
  let best: Offer | undefined;
  for (const candidate of pool.candidates(pod.shape)) {
    const offer = judge(cluster, pool, candidate, pod);
    if (!best || distance(offer) < distance(best)) best = offer;
    if (isTaken(offer)) break;
  }
  return best!;
}

/** No autoscaler adds a node for a pod that names its node, or whose scheduler it does not know. */
function mayGrowFor(compiled: CompiledPod): boolean {
  return !compiled.direct && !compiled.foreign && compiled.pod.pinnedTo === undefined && hasPools(compiled.cluster);
}

/** What each pool would do for the pod. */
export function offersFor(compiled: CompiledPod): Offer[] {
  return mayGrowFor(compiled)
    ? poolsOf(compiled.cluster).map((pool) => offerOf(compiled.cluster, pool, compiled.pod))
    : [];
}

/** Compiling a pod is costly, and a node has room for few kinds of them. */
const MOST_SHAPES_TRIED = 64;

/** Those of the pods that the node takes, in their order. Leaves the cluster as it was. */
export function packed(cluster: Cluster, object: NodeObject, pods: readonly Pod[]): Pod[] {
  return cluster.trial(() => {
    const node = addNode(cluster, object);
    const compiled = new Map<PodShape, CompiledPod | undefined>();
    return pods.filter((pod) => {
      const { shape } = pod;
      if (shape.requests.some(({ index, amount }) => amount > node.free(index))) return false;
      if (!compiled.has(shape) && compiled.size < MOST_SHAPES_TRIED) compiled.set(shape, new CompiledPod(cluster, pod));
      const own = compiled.get(shape);
      if (!own || own.gated || !mayGrowFor(own) || !own.sync() || !own.fits(node)) {
        if (own) compiled.set(shape, undefined);
        return false;
      }
      cluster.apply({ type: "put-pod", pod: { ...pod, nodeName: node.name } });
      return true;
    });
  });
}

/**
 * The node that is launched for the first of the waiting pods. Karpenter gathers as many of them as any one machine
 * holds, and then buys the cheapest machine that holds those.
 */
export function nodeToLaunch(cluster: Cluster, { pool, node }: Offer, waiting: readonly Pod[]): NodeObject {
  const largest = waiting.length > 1 && pool.resize?.(node, [waiting[0]!.shape], "largest");
  const batch = largest ? packed(cluster, largest, waiting).map(({ shape }) => shape) : [];
  return (batch.length > 1 && pool.resize!(node, batch, "cheapest")) || node;
}

/** The pools that could add a node on which the DaemonSet would run. */
export function poolsForDaemonSet(cluster: Cluster, set: DaemonSet): NodeGroup[] {
  const shape = hasPools(cluster) && nextPod(cluster, workloadOf(set), { quotas: false }).pod?.shape;
  if (!shape) return [];
  // The controller replaces a pod's required node affinity with the name of one node.
  const unpinned = { ...shape, spec: set.spec.template.spec };
  return poolsOf(cluster).filter((pool) =>
    [...pool.candidates(unpinned)].some(({ node }) => daemonTargets(cluster, set).wants(new NodeState(0, node))),
  );
}
