import type { Pod } from "../../engine/cluster/pod.js";
import { createPod, unplaced } from "../../engine/controllers/create-pod.js";
import { orderForOrdinal, ordinalOf } from "../../engine/controllers/stateful-set.js";
import type { StatefulSet } from "../../kube/workloads.js";
import { isTaken, offersFor } from "../../engine/autoscaling/offer.js";
import { tryPreemption } from "../../engine/scheduler/decide.js";
import { CompiledPod } from "../../engine/scheduler/compiled-pod.js";
import { nearestBlockers } from "./nearest-blockers.js";
import type { WorkloadState } from "./workload-state.js";
import { equivalenceClasses, isolateNodes, type NodeGroups } from "../../engine/scheduler/equivalence-classes.js";
import { compareText } from "../../kube/meta.js";
import { hasOwnClaims } from "../../engine/cluster/pod-shape.js";

/** The pod that would replace a running one, compiled. Undefined if admission refuses it. */
export function replacementPlans(outcome: WorkloadState): (pod: Pod) => CompiledPod | undefined {
  const { cluster, workload } = outcome;
  const set = workload.kind === "StatefulSet" ? (workload.object as StatefulSet | undefined) : undefined;
  return (pod) => {
    // Claims generated for the replacement do not exist yet, so the current pod's claims are used instead.
    if (!workload.object || outcome.parts.length > 1 || hasOwnClaims(pod.shape))
      return new CompiledPod(cluster, unplaced(pod));
    if (workload.podSet?.claims.length) return new CompiledPod(cluster, unplaced(pod));
    if (!set?.spec.volumeClaimTemplates?.length) return outcome.compiled;
    const next = createPod(cluster, orderForOrdinal(set, ordinalOf(pod)), 0, { quotas: false }).pod;
    return next && new CompiledPod(cluster, next);
  };
}

export interface Stranded {
  pod: Pod;
  /** What stops its replacement on the nodes that come closest. */
  reasons: string[];
}

/**
 * The running pods that would find no node if each alone were deleted now. Only those on `changedNodes` are tried,
 * unless the workload is short of pods already.
 */
export function strandedPods(outcome: WorkloadState, changedNodes: ReadonlySet<string>): Stranded[] {
  return outcome.once(findStranded, changedNodes);
}

function findStranded(outcome: WorkloadState, changedNodes: ReadonlySet<string>): Stranded[] {
  const { cluster, workload, placed, pending, old } = outcome;
  // A stalled rollout has its own finding, and pods of these kinds are never replaced on another node.
  if (old.length > 0 || workload.traits.bare || workload.traits.onePerNode) return [];
  if (pending.length === 0 && changedNodes.size === 0) return [];
  const planFor = replacementPlans(outcome);
  const verdicts = new Map<CompiledPod, { groups?: NodeGroups; open?: boolean; grows?: boolean; reasons?: string[] }>();
  const tried = pending.length > 0 ? placed : placed.filter(({ nodeName }) => changedNodes.has(nodeName!));
  return tried
    .toSorted((a, b) => compareText(a.id, b.id))
    .flatMap((pod) => {
      const home = cluster.node(pod.nodeName);
      const compiled = home?.ready ? planFor(pod) : undefined;
      if (!home || !compiled || compiled.foreign || compiled.gated || compiled.doubts.length > 0) return [];
      if (!verdicts.has(compiled)) verdicts.set(compiled, {});
      const verdict = verdicts.get(compiled)!;
      const isWide = compiled.constraints.some(({ scope }) => scope === "cluster");
      const withoutIt = <T>(ask: () => T): T => {
        compiled.suppose(pod, home, -1);
        const answer = ask();
        compiled.suppose(pod, home, 1);
        return answer;
      };
      if (withoutIt(() => compiled.fits(home))) return [];
      const groups = (verdict.groups ??= equivalenceClasses(compiled));
      const fitsElsewhere = (): boolean =>
        groups.some(([first, second = first]) => compiled.fits(first === home ? second! : first!)) ||
        Boolean(tryPreemption(compiled, cluster.nodes)?.best.length);
      const comesBack = isWide ? withoutIt(fitsElsewhere) : (verdict.open ??= withoutIt(fitsElsewhere));
      if (!comesBack) verdict.reasons ??= withoutIt(() => nearestBlockers(compiled, 3, isolateNodes(groups, [home])));
      return comesBack || (verdict.grows ??= offersFor(compiled).some(isTaken))
        ? []
        : { pod, reasons: verdict.reasons! };
    });
}
