// What can be bought: each machine type of each pool, as a node in each zone.
import { daemonShapes } from "../../engine/autoscaling/add-node.js";
import {
  monthlyPriceOf,
  nodeOfMachine,
  typeOfNode,
  type Machine,
} from "../../engine/autoscaling/machines/catalogue.js";
import { originalKey, sharedLabels, sharedTaints } from "../../engine/autoscaling/node-group.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import { NodeState } from "../../engine/cluster/node-state.js";
import type { PodShape } from "../../engine/cluster/pod-shape.js";
import { ZONE_LABEL, type KubeObject, type Labels } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import { isSpot } from "../../kube/providers.js";
import { CPU, PODS } from "../../kube/resources.js";
import { belongsToItsNode } from "../../kube/workload-kinds/index.js";
import { groupBy } from "../../util/group-by.js";
import { zoneOf } from "../steps/node-life.js";
import { changedBy, priceAs, type CapacityChange } from "./capacity-type.js";
import { machineNameOf, type NodePool } from "./pools.js";

/** Of pods or of a node, indexed by `resourceIndex`. A missing entry is 0. */
export type Amounts = number[];

export interface TodaysNode {
  name: string;
  zone: string;
  machine: string;
  cpu: number;
  monthlyPrice: number | undefined;
}

export interface Pool {
  name: string;
  /** Of the nodes that are bought. */
  spot: boolean;
  /** Set if today's nodes have the other capacity type. */
  change: CapacityChange | undefined;
  /** Where it has nodes today, or where its autoscaler would add the first. */
  zones: string[];
  today: TodaysNode[];
  offers: Offer[];
  /** The CSINode of one of its nodes, which a new node gets too. */
  drivers: KubeObject | undefined;
}

export interface Offer {
  pool: Pool;
  machine: Machine;
  monthlyPrice: number | undefined;
  /** What the search minimises: the price, for a spot node without one the on-demand price, or else 1. */
  weight: number;
  /** By zone. Nodes without one are in the zone "". */
  slots: Map<string, Slot>;
}

/** A node that could be bought, any number of times. */
export interface Slot {
  offer: Offer;
  zone: string;
  node: NodeObject;
  /** The pods that come with the node: those of DaemonSets, and static pods. */
  residents: PodShape[];
  allocatable: Amounts;
  /** What the residents leave free. */
  free: Amounts;
}

export interface Group {
  slot: Slot;
  count: number;
}

/** A set of nodes. No slot is in it twice. */
export type Plan = readonly Group[];

export const zoneNameOf = (node: NodeState): string => zoneOf(node) ?? "";
export const weightOf = (plan: Plan): number => plan.reduce((sum, it) => sum + it.count * it.slot.offer.weight, 0);
export const nodeCountOf = (plan: Plan): number => plan.reduce((sum, { count }) => sum + count, 0);

export function addAmounts(sum: Amounts, more: Amounts, times = 1): Amounts {
  more.forEach((amount, at) => (sum[at] = (sum[at] ?? 0) + amount * times));
  return sum;
}

export function amountsOf({ requests }: PodShape): Amounts {
  const amounts: Amounts = [];
  for (const { index, amount } of requests) amounts[index] = amount;
  amounts[PODS] = 1;
  return amounts;
}

const isAboutPlace = (key: string): boolean => originalKey(key) === ZONE_LABEL || /\/(zone-id|region)$/.test(key);

/** The labels that say where a node is, from a node that is there. */
function placeLabels(witnesses: readonly NodeState[], zone: string): Labels {
  const { labels } = witnesses.find((node) => zoneNameOf(node) === zone)!;
  return Object.fromEntries(Object.entries(labels).filter(([key]) => isAboutPlace(key)));
}

/** Static pods, and those of DaemonSets that berth knows only by their pods. */
function copiedResidents(cluster: Cluster, model: NodeState): PodShape[] {
  const isCopied = ({ owner, ownerId }: PodShape): boolean =>
    owner?.kind === "Node" ||
    (belongsToItsNode(owner) && !(owner!.kind === "DaemonSet" && cluster.objects.withId(ownerId!)));
  return [...model.pods].filter((pod) => !pod.terminating && isCopied(pod.shape)).map(({ shape }) => shape);
}

/** @param zones Every zone that the pool could be in. Some node of the cluster is in each. */
export function poolWithOffers(
  cluster: Cluster,
  { name, nodes }: NodePool,
  machines: readonly Machine[],
  zones: readonly string[],
  priceOf: (node: NodeState) => number | undefined,
  change: CapacityChange | undefined,
): Pool {
  // A node that is still starting has yet to get some of its labels.
  const witnesses = nodes.some(({ ready }) => ready) ? nodes.filter(({ ready }) => ready) : nodes;
  const model = witnesses[0]!;
  const labelsOf = (alike: readonly NodeState[]): Labels =>
    Object.fromEntries(
      Object.entries(sharedLabels(alike)).filter(
        ([, value]) => value !== alike[0]!.name || alike.length > 1 || value === name,
      ),
    );
  const { labels: shared, taints } = changedBy(change, labelsOf(witnesses), sharedTaints(witnesses));
  const copied = copiedResidents(cluster, model);
  const ofType = groupBy(witnesses, machineNameOf);
  const places = zones.map((zone) => placeLabels([...nodes, ...cluster.nodes], zone));
  const pool: Pool = {
    name,
    spot: isSpot(model.labels) !== Boolean(change),
    change,
    zones: [...new Set(nodes.map(zoneNameOf))].filter((zone) => zones.includes(zone)).sort(),
    today: nodes.map((node) => ({
      name: node.name,
      zone: zoneNameOf(node),
      machine: machineNameOf(node),
      cpu: node.allocatable[CPU]!,
      monthlyPrice: priceOf(node),
    })),
    offers: [],
    drivers: cluster.objects.withId(`CSINode/${model.name}`),
  };
  for (const machine of machines) {
    const monthlyPrice = priceAs(cluster, machine, pool.spot);
    const weight = Math.max(monthlyPriceOf(machine) ?? 1, 1e-3);
    const offer: Offer = { pool, machine, monthlyPrice, weight, slots: new Map() };
    const isUntyped = ofType.has(machine.name) && typeOfNode(machine) === undefined;
    zones.forEach((zone, at) => {
      const labels = { ...shared, ...places[at] };
      const node = nodeOfMachine(machine, "new-node", { labels, taints });
      if (isUntyped) node.metadata.labels = { ...labels, ...node.metadata.labels };
      const residents = [...daemonShapes(cluster, node), ...copied];
      const { allocatable } = new NodeState(0, node);
      const free = [...allocatable];
      for (const shape of residents) addAmounts(free, amountsOf(shape), -1);
      if (free.every((amount) => amount >= 0))
        offer.slots.set(zone, { offer, zone, node, residents, allocatable, free });
    });
    if (offer.slots.size === zones.length) pool.offers.push(offer);
  }
  return pool;
}
