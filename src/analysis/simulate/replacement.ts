import type { Pod } from "../../engine/cluster/pod.js";
import { createPod, unplaced } from "../../engine/controllers/create-pod.js";
import { orderForOrdinal, ordinalOf } from "../../engine/controllers/stateful-set.js";
import type { StatefulSet } from "../../engine/kube/workloads.js";
import { tryPreemption } from "../../engine/scheduler/decide.js";
import { sharesPlan } from "../../engine/scheduler/placer.js";
import { Plan } from "../../engine/scheduler/plan.js";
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

/** What stops a pod, on the nodes that come closest to taking it. */
export function nearestBlockers(plan: Plan, most = 3): string[] {
  const pinned = plan.cluster.node(plan.pod.pinnedTo);
  const rows = (pinned ? [pinned] : plan.cluster.nodes).map((node) => ({ node, failures: plan.failures(node) }));
  const distance = ({ failures }: (typeof rows)[number]): number =>
    failures.reduce(
      (sum, { plugin, subject }) =>
        sum + (plugin === "NodeAffinity" || subject?.type === "claim" ? 10 : plugin === "TaintToleration" ? 0.5 : 1),
      0,
    );
  const groups = groupBy(
    rows.filter(({ failures }) => failures.length > 0),
    ({ failures }) => failures.map((it) => plan.constraints.indexOf(it)).join(),
  );
  const sorted = [...groups.values()].sort((a, b) => distance(a[0]!) - distance(b[0]!));
  return sorted
    .filter(([first]) => distance(first!) < distance(sorted[0]![0]!) + 5)
    .slice(0, most)
    .map((same) => {
      const blockers = plan.blockers(same[0]!.node);
      // The taint that mirrors a cordon says nothing more.
      const isEcho = ({ taints }: (typeof blockers)[number]): boolean =>
        blockers.length > 1 && Boolean(taints?.every(({ key }) => key === "node.kubernetes.io/unschedulable"));
      const messages = blockers.filter((it) => !isEcho(it)).map(({ message }) => message);
      return `${namesOf(same.map(({ node }) => node))}: ${messages.join("; ")}`;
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
  const verdicts = new Map<Plan, { open?: boolean; reasons?: string[] }>();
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
    return comesBack ? [] : { pod, reasons: verdict.reasons! };
  });
}
