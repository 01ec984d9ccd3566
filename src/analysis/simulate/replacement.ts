import type { NodeState } from "../../engine/cluster/node-state.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { createPod, unplaced } from "../../engine/controllers/create-pod.js";
import { orderForOrdinal, ordinalOf } from "../../engine/controllers/stateful-set.js";
import type { StatefulSet } from "../../engine/kube/workloads.js";
import { isTaken, offersFor } from "../../engine/scaling/offer.js";
import { tryPreemption } from "../../engine/scheduler/decide.js";
import { sharesPlan } from "../../engine/scheduler/placer.js";
import { Plan } from "../../engine/scheduler/plan.js";
import type { Constraint } from "../../engine/scheduler/plugin.js";
import { groupBy, namesOf } from "../wording.js";
import type { Outcome } from "./outcome.js";

/** The plan of the pod that would replace a running one. Undefined if admission refuses it. */
export function replacementPlans(outcome: Outcome): (pod: Pod) => Plan | undefined {
  const { cluster, workload } = outcome;
  const set = workload.kind === "StatefulSet" ? (workload.object as StatefulSet | undefined) : undefined;
  return (pod) => {
    // Claims that are made for a pod do not exist before it does; its present ones stand in for them.
    if (!workload.object || !sharesPlan(pod.shape)) return new Plan(cluster, unplaced(pod));
    if (!set?.spec.volumeClaimTemplates?.length) return outcome.plan;
    const next = createPod(cluster, orderForOrdinal(set, ordinalOf(pod)), 0, { quotas: false }).pod;
    return next && new Plan(cluster, next);
  };
}

export interface Stranded {
  pod: Pod;
  /** What stops its replacement on the nodes that come closest. */
  reasons: string[];
}

/** How far a failure puts a node from being the story: one that the pod never wanted is far, and one that is down is no news. */
function distanceOf(node: NodeState, failures: readonly Constraint[]): number {
  const weigh = ({ plugin, subject, scope }: Constraint): number =>
    plugin === "NodeAffinity" || (subject?.type === "claim" && scope === "node") ? FAR : 1;
  return failures.reduce((sum, it) => sum + weigh(it), node.ready ? 0 : 3);
}

const FAR = 20;

/** What stops a pod, on the nodes that come closest to taking it. */
export function nearestBlockers(plan: Plan, most = 3): string[] {
  const pinned = plan.cluster.node(plan.pod.pinnedTo);
  const rows: { node: NodeState; first: Constraint; distance: number }[] = [];
  for (const node of pinned ? [pinned] : plan.cluster.nodes) {
    const failures = plan.failures(node);
    if (failures[0]) rows.push({ node, first: failures[0], distance: distanceOf(node, failures) });
  }
  const nearest = rows.reduce((least, { distance }) => Math.min(least, distance), Infinity);
  const near = rows.filter(({ distance }) => distance < nearest + FAR / 2).sort((a, b) => a.distance - b.distance);
  return [...groupBy(near, ({ first }) => first)].slice(0, most).map(([constraint, same]) => {
    const { node } = same[0]!;
    const { message } = plan.blockers(node).find((it) => it.constraint === constraint)!;
    return `${namesOf(same.map((it) => it.node))}: ${message}`;
  });
}

const known = new WeakMap<Outcome, Stranded[]>();

/**
 * The running pods that would find no node if each alone were deleted now. Only those on `changedNodes` are tried,
 * unless the workload is short of pods already.
 */
export function strandedPods(outcome: Outcome, changedNodes: ReadonlySet<string>): Stranded[] {
  if (!known.has(outcome)) known.set(outcome, findStranded(outcome, changedNodes));
  return known.get(outcome)!;
}

function findStranded(outcome: Outcome, changedNodes: ReadonlySet<string>): Stranded[] {
  const { cluster, workload, placed, pending, old } = outcome;
  // A rollout that has stopped has its own finding, and nothing replaces these kinds' pods elsewhere.
  if (old.length > 0 || ["Pod", "DaemonSet"].includes(workload.kind)) return [];
  const planFor = replacementPlans(outcome);
  const verdicts = new Map<Plan, { open?: boolean; grows?: boolean; reasons?: string[] }>();
  return placed.flatMap((pod) => {
    const home = cluster.node(pod.nodeName);
    const plan = home?.ready && (pending.length > 0 || changedNodes.has(home.name)) ? planFor(pod) : undefined;
    if (!home || !plan || plan.foreign || plan.gated || plan.doubts.length > 0) return [];
    if (!verdicts.has(plan)) verdicts.set(plan, {});
    const verdict = verdicts.get(plan)!;
    const isWide = plan.constraints.some(({ scope }) => scope === "cluster");
    const fitsElsewhere = (): boolean =>
      cluster.nodes.some((node) => node !== home && plan.fits(node)) ||
      Boolean(tryPreemption(plan, cluster.nodes)?.best.length);
    plan.suppose(pod, home, -1);
    const comesBack = plan.fits(home) || (isWide ? fitsElsewhere() : (verdict.open ??= fitsElsewhere()));
    if (!comesBack) verdict.reasons ??= nearestBlockers(plan);
    plan.suppose(pod, home, 1);
    return comesBack || (verdict.grows ??= offersFor(plan).some(isTaken)) ? [] : { pod, reasons: verdict.reasons! };
  });
}
