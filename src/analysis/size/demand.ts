// Every pod that the cluster and the manifests ask for, read off a cluster that has been given room for all of them.
import { addNode } from "../../engine/autoscaling/add-node.js";
import { isTaken, nodeToLaunch, offersFor } from "../../engine/autoscaling/offer.js";
import { CompiledPod } from "../../engine/scheduler/compiled-pod.js";
import { sharedLabels, sharedTaints } from "../../engine/autoscaling/node-group.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import { passesAll } from "../../engine/scheduler/plugin.js";
import { workloadIdOf } from "../../engine/cluster/ownership.js";
import { makeShape, type PodShape } from "../../engine/cluster/pod-shape.js";
import { isActive, type Pod } from "../../engine/cluster/pod.js";
import { asDeployment } from "../../engine/controllers/argo/as-deployment.js";
import { unplaced } from "../../engine/controllers/create-pod.js";
import { rolloutLimits, sizeOf } from "../../engine/controllers/deployment.js";
import { targetIdOf, withinBounds, type PodAutoscaler } from "../../engine/controllers/pod-autoscaler.js";
import type { Workload } from "../../engine/controllers/workload.js";
import { listWorkloads } from "../../engine/controllers/list-workloads.js";
import { QUEUE_ADMISSION } from "../../engine/queues/queued-pod.js";
import type { Simulator } from "../../engine/simulator/simulator.js";
import { HOSTNAME_LABEL, ZONE_LABEL } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import { belongsToItsNode } from "../../kube/workload-kinds/index.js";
import type { Deployment } from "../../kube/workloads.js";
import { groupBy } from "../../util/group-by.js";
import { nearestBlockers } from "../state/nearest-blockers.js";
import { WorkloadState } from "../state/workload-state.js";
import { zoneNameOf } from "./offers.js";
import type { NodePool } from "./pools.js";
import type { UnplaceableWorkload } from "./results.js";

/** The pods of one workload that do not belong to their nodes. */
export interface Replicas {
  workload: Workload;
  desired: number;
  /** Those on a node that is left alone have its name. The others have none. */
  pods: Pod[];
  /** What it adds for a while: the surge of a rollout, or the next run of a CronJob. */
  extra: Pod[];
  /** It gets nowhere without the first of `extra`. */
  needsExtra: boolean;
}

/** A workload that is scaled to zero stays there, as its autoscaler leaves it. */
export function scaleToMaximum(simulator: Simulator): void {
  const { objects } = simulator.cluster;
  for (const autoscaler of objects.list<PodAutoscaler>("HorizontalPodAutoscaler")) {
    const target = objects.withId(targetIdOf(autoscaler) ?? "");
    const spec = { ...autoscaler.spec, minReplicas: autoscaler.spec?.maxReplicas };
    const object = target && withinBounds(target, { ...autoscaler, spec });
    if (object && object !== target) simulator.apply({ type: "put", object });
  }
}

/** Lets an autoscaler add one node for each pod that needs a kind of node which is not there. Returns their names. */
export function seedEmptyPools(simulator: Simulator): Set<string> {
  const { cluster } = simulator;
  const seeds = new Set<string>();
  for (const [shape, [pod]] of groupBy(cluster.pods.waiting, (it) => it.shape)) {
    const compiled = new CompiledPod(cluster, pod!);
    const local = compiled.constraints.filter(({ scope, subject }) => scope === "node" && subject?.type !== "claim");
    const suits = (node: NodeState): boolean =>
      passesAll(local, node) && shape.requests.every(({ index }) => node.allocatable[index]);
    const offer = compiled.gated || cluster.nodes.some(suits) ? undefined : offersFor(compiled).find(isTaken);
    if (!offer) continue;
    const object = nodeToLaunch(cluster, offer, [pod!]);
    seeds.add(addNode(cluster, object, offer.pool.model, (change) => simulator.apply(change)).name);
  }
  return seeds;
}

/**
 * A StatefulSet or a rollout makes its next pod only once the last one runs. This adds boundless nodes to every pool
 * and zone until no more pods get a node, so that all of them exist.
 */
export function makeRoom(simulator: Simulator, pools: readonly NodePool[], resources: readonly string[]): void {
  const { cluster } = simulator;
  const allocatable = Object.fromEntries(resources.map((name) => [name, ["cpu", "pods"].includes(name) ? "1M" : "1P"]));
  const isOrdered = ({ shape }: Pod): boolean => !belongsToItsNode(shape.owner);
  const placed = (): number => simulator.events.filter(({ type, pod }) => type === "placed" && isOrdered(pod)).length;
  for (let before = -1, copies = 1; before < placed() && cluster.pods.waiting.some(isOrdered); copies *= 2) {
    before = placed();
    pools.forEach(({ nodes }, index) => {
      for (const [zone, [model]] of groupBy(nodes, zoneNameOf))
        for (let serial = copies; serial < 2 * copies; serial++) {
          const name = `boundless-${index}-${zone}-${serial}`;
          const labels = {
            ...model!.labels,
            ...sharedLabels(nodes),
            ...(zone && { [ZONE_LABEL]: zone }),
            [HOSTNAME_LABEL]: name,
          };
          const own = Object.keys(model!.object.status?.allocatable ?? {}).filter(
            (it) => model!.object.status!.allocatable![it] !== "0",
          );
          const object: NodeObject = {
            apiVersion: "v1",
            kind: "Node",
            metadata: { name, labels },
            spec: { taints: sharedTaints(nodes) },
            status: { allocatable: Object.fromEntries(Object.entries(allocatable).filter(([it]) => own.includes(it))) },
          };
          simulator.apply({ type: "put", object });
          const drivers = cluster.objects.withId(`CSINode/${model!.name}`);
          if (drivers) simulator.apply({ type: "put", object: { ...drivers, metadata: { name } } });
        }
    });
    simulator.settle();
  }
}

/** A pod's replacement gets a new ephemeral volume, wherever it lands. */
function withoutEphemeralVolumes(cluster: Cluster, shape: PodShape): PodShape {
  const volumes = shape.spec.volumes?.filter(({ ephemeral }) => !ephemeral);
  if (volumes?.length === shape.spec.volumes?.length) return shape;
  return makeShape({ ...shape, spec: { ...shape.spec, volumes } }, cluster.controlPlane);
}

export const hasHardSpread = ({ spec }: PodShape): boolean =>
  Boolean(spec.topologySpreadConstraints?.some(({ whenUnsatisfiable }) => whenUnsatisfiable !== "ScheduleAnyway"));

export function keepsApart({ terms, hostPorts }: PodShape): boolean {
  return hostPorts.length > 0 || terms.some(({ anti, weight }) => anti && weight === undefined);
}

function copiesOf(pod: Pod, length: number, suffix: string): Pod[] {
  const copy = (ending: string): Pod => ({ ...unplaced(pod), id: pod.id + ending, name: pod.name + ending });
  return Array.from({ length }, (_, at) => copy(`-${suffix}-${at}`));
}

/** A new node has room for its DaemonSets. That helps neither a node that stays nor a clash of host ports. */
function stuckDaemons(
  { cluster, workload, pending }: WorkloadState,
  isKept: (name: string) => boolean,
): UnplaceableWorkload[] {
  const stuck = pending.filter((pod) => {
    const node = cluster.node(pod.pinnedTo);
    const rivals = node
      ? new CompiledPod(cluster, pod)
          .blockers(node)
          .flatMap((it) => (it.constraint.subject?.type === "port" && it.pods) || [])
      : [];
    return node?.ready && (isKept(node.name) || rivals.some(({ shape }) => belongsToItsNode(shape.owner)));
  });
  const reason = stuck[0] && nearestBlockers(new CompiledPod(cluster, stuck[0]), 1)[0];
  return reason ? [{ workload: workload.id, pods: stuck.length, reason }] : [];
}

function extraOf(state: WorkloadState, pods: readonly Pod[]): Pick<Replicas, "extra" | "needsExtra"> {
  const { kind, object, traits } = state.workload;
  if (traits.onDemand && object && pods.length === 0 && state.next.pod && state.next.changes.length === 0)
    return { extra: copiesOf(state.next.pod, 1, "extra"), needsExtra: true };
  const deployment =
    kind === "Rollout" && object
      ? asDeployment(state.cluster, object as never)
      : kind === "Deployment" && (object as Deployment | undefined);
  if (!deployment || !pods[0]) return { extra: [], needsExtra: false };
  const { desired, max } = sizeOf(deployment);
  const needsExtra = max > desired && rolloutLimits(deployment).unavailable === 0;
  // Pods that keep apart take the places of the old ones, so a rollout needs a node more only if it cannot start without.
  return {
    extra: copiesOf(pods[0], keepsApart(pods[0].shape) ? Number(needsExtra) : max - desired, "extra"),
    needsExtra,
  };
}

/** @param isKept Whether a node is left alone, so that its pods stay. */
export function demandOf(
  simulator: Simulator,
  isKept: (nodeName: string) => boolean,
): { replicas: Replicas[]; refused: UnplaceableWorkload[] } {
  const { cluster } = simulator;
  const shapes = new Map<PodShape, PodShape>();
  const asDemand = (pod: Pod): Pod => {
    if (pod.nodeName !== undefined && isKept(pod.nodeName)) return pod;
    if (!shapes.has(pod.shape)) shapes.set(pod.shape, withoutEphemeralVolumes(cluster, pod.shape));
    return { ...unplaced(pod), nominatedNode: undefined, status: undefined, shape: shapes.get(pod.shape)! };
  };
  const wanted = [...cluster.pods.all()].filter(
    (pod) => isActive(pod) && !belongsToItsNode(pod.shape.owner) && !pod.shape.spec.schedulingGates?.length,
  );
  const byWorkload = groupBy(wanted, (pod) => workloadIdOf(cluster, pod));
  const replicas: Replicas[] = [];
  const refused: UnplaceableWorkload[] = [];
  for (const workload of listWorkloads(cluster)) {
    const state = new WorkloadState(simulator, workload);
    const pods = byWorkload.get(workload.id)?.map(asDemand) ?? [];
    const uncreated = state.desired - state.placed.length - state.pending.length - state.old.length;
    // A StatefulSet stops at a pod that crashes, or that needs a machine which no pool has yet. The rest are like it.
    if (workload.traits.stableIdentity && state.refusal.length === 0 && pods[0])
      pods.push(...copiesOf(pods.at(-1)!, Math.max(0, uncreated), "next"));
    // So does a rollout. Its old pods stay in the count, since they run for as long as it is stuck.
    const next = state.old.length > 0 && state.pending[0] && pods.find(({ id }) => id === state.pending[0]!.id);
    if (next && !workload.traits.stableIdentity)
      pods.push(...copiesOf(next, Math.max(0, uncreated + state.old.length), "next"));
    const { extra, needsExtra } = extraOf(state, pods);
    if (pods.length + extra.length > 0) replicas.push({ workload, desired: state.desired, pods, extra, needsExtra });
    // A queue lets its jobs in when there is quota for them.
    const problem = state.refusal.find(({ by }) => by !== QUEUE_ADMISSION);
    if (problem && uncreated > 0) refused.push({ workload: workload.id, pods: uncreated, reason: problem.message });
    if (workload.traits.onePerNode) refused.push(...stuckDaemons(state, isKept));
  }
  return { replicas, refused };
}
