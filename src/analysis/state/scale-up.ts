import type { Cluster } from "../../engine/cluster/cluster.js";
import { workloadIdOf } from "../../engine/cluster/ownership.js";
import type { PodShape } from "../../engine/cluster/pod-shape.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { findWorkload, replicasOfWorkload } from "../../engine/controllers/workload.js";
import { compareText } from "../../kube/meta.js";
import { addNode } from "../../engine/autoscaling/add-node.js";
import { machineOfNode, monthlyPriceOf } from "../../engine/autoscaling/machines/catalogue.js";
import type { Cloud } from "../../engine/autoscaling/machines/table.js";
import {
  doubtOfNewNodes,
  hasPools,
  isTaken,
  nodeToLaunch,
  offersFor,
  type Offer,
} from "../../engine/autoscaling/offer.js";
import type { Doubt, NodeGroup } from "../../engine/autoscaling/node-group.js";
import { CompiledPod } from "../../engine/scheduler/compiled-pod.js";
import { gangOf } from "../../engine/scheduler/gangs/gang.js";
import { Simulator } from "../../engine/simulator/simulator.js";
import { groupBy } from "../../util/group-by.js";
import { blockedGangOf, lacksCapacity } from "./gang-state.js";
import type { NewNodes } from "./results.js";

/** A node that an autoscaler adds. */
export interface AddedNode {
  name: string;
  pool: NodeGroup;
  machine: string | undefined;
  monthlyPrice: number | undefined;
  /** The cloud whose list price that is. Undefined for a price from berth.yaml. */
  listedBy: Cloud | undefined;
}

/** What autoscalers would do for a workload whose pods wait. */
export interface ScaleUp {
  /** How many of its pods have a node only once pools have grown. */
  pods: number;
  added: AddedNode[];
  /** Above 1 where the growth was too large to simulate: each node of `added` stands for that many. */
  factor: number;
  /** Each pool's answer for the first pod that is still Pending. Empty if none is. */
  refused: Offer[];
  /** Why the nodes that its pods need may never come. */
  doubt?: Doubt;
}

/** Each new node makes every controller sync all nodes. Past this much work, the remaining scale-up is extrapolated. */
const NODE_VISITS = 200_000;
const FEWEST_NODES = 30;

const known = new WeakMap<Simulator, { state: string; growths: Map<string, ScaleUp> }>();

/** All waiting pods compete for the pools' limits, so one trial serves every workload. Undefined without pools. */
export function scaleUpOf(simulator: Simulator, workloadId: string): ScaleUp | undefined {
  const { cluster, events } = simulator;
  if (!hasPools(cluster)) return undefined;
  const state = [events.length, cluster.pods.size, cluster.pods.waitingCount, cluster.stamp(["NodePool"])].join();
  let memo = known.get(simulator);
  if (memo?.state !== state) known.set(simulator, (memo = { state, growths: cluster.trial(() => grow(cluster)) }));
  return memo.growths.get(workloadId);
}

/** The nodes by pool and machine type, with their price. */
export function newNodesOf(added: readonly AddedNode[], factor = 1): NewNodes[] {
  return [...groupBy(added, ({ pool, machine }) => `${pool.id} ${machine}`).values()].map((same) => {
    const { pool, machine = null, monthlyPrice } = same[0]!;
    const count = Math.ceil(same.length * factor);
    return {
      pool: pool.name,
      machine,
      count,
      monthlyCost: monthlyPrice === undefined ? null : Math.round(count * monthlyPrice),
    };
  });
}

function inQueueOrder(pods: Pod[]): Pod[] {
  return pods.sort((a, b) => b.shape.priority - a.shape.priority || compareText(a.id, b.id));
}

/** Adds the node and lets the scheduler fill it. Undefined if no pod went there. */
function launch(simulator: Simulator, offer: Offer, waiting: readonly Pod[]): AddedNode | undefined {
  const { cluster } = simulator;
  const node = addNode(cluster, nodeToLaunch(cluster, offer, waiting), offer.pool.model, (it) => simulator.apply(it));
  const daemons = node.podCount;
  const blocked = blockedGangOf(cluster, waiting[0]!);
  simulator.ignoredGang = !blocked || lacksCapacity(blocked) ? gangOf(cluster, waiting[0]!)?.key : undefined;
  simulator.settle({ skipTime: false });
  simulator.ignoredGang = undefined;
  if (node.podCount === daemons) return undefined;
  const { name, pool } = { ...offer, name: node.name };
  const machine = machineOfNode(cluster, node) ?? (pool.model && machineOfNode(cluster, pool.model));
  const listedBy = machine?.hourlyPrice === machine?.spec?.hourlyPrice ? machine?.spec?.cloud : undefined;
  return { name, pool, machine: machine?.name, monthlyPrice: monthlyPriceOf(machine), listedBy };
}

/** Lets the autoscalers add nodes, for good, until no pool takes another waiting pod of these workloads. */
export function scaleUpFor(simulator: Simulator, workloadIds: ReadonlySet<string>): AddedNode[] {
  const { cluster } = simulator;
  const added: AddedNode[] = [];
  const givenUp = new Set<PodShape>();
  while (cluster.pods.waitingCount > 0 && hasPools(cluster)) {
    const waiting = inQueueOrder(
      cluster.pods.waiting.filter((pod) => !givenUp.has(pod.shape) && workloadIds.has(workloadIdOf(cluster, pod))),
    );
    if (!waiting[0]) break;
    const compiled = new CompiledPod(cluster, waiting[0]);
    const offer = compiled.gated ? undefined : offersFor(compiled).find(isTaken);
    const node = offer && launch(simulator, offer, waiting);
    if (node) added.push(node);
    else givenUp.add(waiting[0].shape);
  }
  return added;
}

function placedOf(cluster: Cluster, id: string): { placed: Pod[]; desired: number } {
  const workload = findWorkload(cluster, id);
  const { current = [], desired = 0 } = workload ? replicasOfWorkload(cluster, workload) : {};
  return { placed: current.filter((pod) => pod.nodeName), desired };
}

/** The limit of which the nodes added so far have used the largest share, from 0 to 1. */
function tightestLimit({ limits }: NodeGroup): { text: string; used: number } | undefined {
  return limits
    .map(({ text, left, leftToday }) => ({ text, used: 1 - left / leftToday }))
    .filter(({ used }) => used > 0)
    .sort((a, b) => b.used - a.used)[0];
}

function grow(cluster: Cluster): Map<string, ScaleUp> {
  const ids = new Set(cluster.pods.waiting.map((pod) => workloadIdOf(cluster, pod)));
  const before = new Map([...ids].map((id) => [id, placedOf(cluster, id).placed.length]));
  const growths = new Map(
    [...ids].map((id): [string, ScaleUp] => [id, { pods: 0, added: [], factor: 1, refused: [] }]),
  );
  const goingOn = new Map<string, Offer[]>();
  const givenUp = new Set<PodShape>();
  const simulator = new Simulator(cluster);
  for (let visits = 0, added = 0; ;) {
    const waiting = inQueueOrder(cluster.pods.waiting.filter(({ shape }) => !givenUp.has(shape)));
    const [pod] = waiting;
    if (!pod) break;
    const id = workloadIdOf(cluster, pod);
    const scaleUp = growths.get(id);
    const compiled = new CompiledPod(cluster, pod);
    const offers = scaleUp && !compiled.gated ? offersFor(compiled) : [];
    const offer = offers.find(isTaken);
    const isEnough = visits > NODE_VISITS && added >= FEWEST_NODES;
    // Even then each workload gets one node, which shows its machine type and how many pods that holds.
    if (!offer || (isEnough && scaleUp!.added.length > 0)) {
      givenUp.add(pod.shape);
      if (offer) goingOn.set(id, offers.filter(isTaken));
      else if (scaleUp?.refused.length === 0) scaleUp.refused = offers;
      continue;
    }
    const node = launch(simulator, offer, waiting);
    if (node) scaleUp!.added.push(node);
    else givenUp.add(pod.shape);
    added++;
    visits += cluster.nodes.length + cluster.pods.waitingCount;
  }
  for (const [id, scaleUp] of growths) {
    const { placed, desired } = placedOf(cluster, id);
    const gained = Math.max(0, placed.length - before.get(id)!);
    const missing = Math.max(0, desired - before.get(id)!);
    const [offer, another] = goingOn.get(id) ?? [];
    // Extrapolate at the pods per node seen so far, up to the limit of its only pool.
    const limit = !offer || another || gained === 0 ? undefined : tightestLimit(offer.pool);
    scaleUp.pods = offer ? Math.min(missing, limit ? Math.round(gained / limit.used) : Infinity) : gained;
    scaleUp.doubt = doubtOfNewNodes(cluster, placed);
    if (offer && gained > 0) scaleUp.factor = scaleUp.pods / gained;
    if (scaleUp.pods >= missing) scaleUp.refused = [];
    else if (offer) scaleUp.refused = [{ ...offer, stopped: `it would pass ${limit!.text}` }];
  }
  return growths;
}
