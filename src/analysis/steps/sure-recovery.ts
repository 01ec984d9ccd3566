// Proves that a pod gets a node again when its own is lost, without playing the loss. If k pods are displaced and each
// has k other nodes that take it, the rest can spoil only k - 1 of them, in whatever order and however ties fall.
import { checkQuotas } from "../../engine/admission/quota.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import type { PodShape } from "../../engine/cluster/pod-shape.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { HOSTNAME_LABEL } from "../../kube/meta.js";
import { selects, toSelector, type Selector } from "../../kube/selector.js";
import type { CompiledPod } from "../../engine/scheduler/compiled-pod.js";
import { zoneOf } from "./node-life.js";
import type { WorkloadState } from "../state/workload-state.js";
import { replacementPlans } from "../state/replacement.js";
import { belongsToItsNode } from "../../kube/workload-kinds/index.js";
import { Memo } from "../../util/memo.js";

const reaches = new WeakMap<PodShape, { own: Selector[]; others: Selector[] }>();

/** The pods that can change this one's verdict on more nodes than they sit on; and those whose verdict it can change so. */
function affectedWorkloads(shape: PodShape): { own: Selector[]; others: Selector[] } {
  if (!reaches.has(shape)) {
    const terms = shape.terms.filter(
      (it) => it.weight === undefined && !(it.anti && it.topologyKey === HOSTNAME_LABEL),
    );
    const spreads =
      shape.spec.topologySpreadConstraints?.filter((it) => it.whenUnsatisfiable !== "ScheduleAnyway") ?? [];
    reaches.set(shape, {
      own: [...terms.map(({ selector }) => selector), ...spreads.map(({ labelSelector }) => toSelector(labelSelector))],
      others: terms.filter(({ anti }) => anti).map(({ selector }) => selector),
    });
  }
  return reaches.get(shape)!;
}

function isSwayedBy(shape: PodShape, other: PodShape): boolean {
  return (
    affectedWorkloads(shape).own.some((selector) => selects(selector, other.labels)) ||
    affectedWorkloads(other).others.some((selector) => selects(selector, shape.labels))
  );
}

/** The nodes that have room for a plan's pod, found only as far as they are asked for. */
class Roomy {
  private readonly found: NodeState[] = [];
  private scanned = 0;
  private readonly local: CompiledPod["constraints"];

  constructor(private readonly compiled: CompiledPod) {
    this.local = compiled.constraints.filter(({ scope }) => scope !== "cluster");
  }

  /** One of `wanted` nodes beside `lost` that take the pod; undefined if there are fewer. */
  oneOf(wanted: number, lost: NodeState): NodeState | undefined {
    const { nodes } = this.compiled.cluster;
    for (let at = 0, count = 0; ; at++) {
      while (at === this.found.length && this.scanned < nodes.length) {
        const node = nodes[this.scanned++]!;
        if (node.ready && this.local.every((it) => it.check(node))) this.found.push(node);
      }
      const node = this.found[at];
      if (!node || (node !== lost && this.compiled.fits(node) && ++count === wanted)) return node;
    }
  }
}

function displacedFrom(node: NodeState): Pod[] {
  return node.pods.filter(({ shape: { owner }, terminating }) => owner && !terminating && !belongsToItsNode(owner));
}

/** Each workload of a node asks for the same pods. */
const newDisplaced = (): Memo<NodeState, Pod[]> => new Memo(Infinity);

function isOnlyOneOfZone(cluster: Cluster, node: NodeState): boolean {
  return !cluster.nodes.some((other) => other !== node && zoneOf(other) === zoneOf(node));
}

/** The nodes whose loss the workload is not proved to recover from. */
export function doubtfulHomes(outcome: WorkloadState, homes: ReadonlyMap<NodeState, Pod[]>): NodeState[] {
  const { cluster, pending, old, placed, desired, workload } = outcome;
  const isSettled =
    pending.length + old.length === 0 && placed.length === desired && placed.every(({ ready }) => ready);
  if (!isSettled || !workload.object || workload.traits.bare) return [...homes.keys()];
  const planFor = replacementPlans(outcome);
  const rooms = new Map<CompiledPod, Roomy | undefined>();
  const roomFor = (compiled: CompiledPod): Roomy | undefined => {
    if (!rooms.has(compiled)) {
      const isPlain =
        compiled.doubts.length === 0 &&
        !compiled.gated &&
        !compiled.direct &&
        !compiled.pod.shape.spec.resourceClaims?.length;
      rooms.set(
        compiled,
        isPlain && checkQuotas(cluster, compiled.pod.shape).length === 0 ? new Roomy(compiled) : undefined,
      );
    }
    return rooms.get(compiled);
  };
  const recovers = (node: NodeState, own: readonly Pod[]): boolean => {
    const displaced = cluster.remembered(newDisplaced).get(node, displacedFrom);
    const { shape } = own[0]!;
    if (displaced.some((pod) => !own.includes(pod) && isSwayedBy(shape, pod.shape))) return false;
    // With minDomains, or a second constraint, where one replica lands decides whether the next one can.
    const reach = affectedWorkloads(shape).own.length;
    if (reach > 0 && (isOnlyOneOfZone(cluster, node) || (own.length > 1 && reach > 1))) return false;
    const landed: [Pod, NodeState][] = [];
    return own.every((pod) => {
      const compiled = planFor(pod);
      const room = compiled && roomFor(compiled);
      if (!room) return false;
      for (const each of own) compiled.suppose(each, node, -1);
      for (const [each, target] of reach > 0 ? landed : []) compiled.suppose(each, target, 1);
      const target = room.oneOf(displaced.length, node);
      for (const [each, there] of reach > 0 ? landed : []) compiled.suppose(each, there, -1);
      for (const each of own) compiled.suppose(each, node, 1);
      return target !== undefined && landed.push([pod, target]) > 0;
    });
  };
  return [...homes].filter(([node, own]) => !recovers(node, own)).map(([node]) => node);
}
