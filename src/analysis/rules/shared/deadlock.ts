import { checkQuotas } from "../../../engine/admission/quota.js";
import { CompiledPod } from "../../../engine/scheduler/compiled-pod.js";
import type { WorkloadState } from "../../state/workload-state.js";
import { mustSurge } from "../../../engine/controllers/workload.js";

/** A rollout that must surge has stopped, and only the workload's own old pods are in the way. */
export function isDeadlocked(outcome: WorkloadState): boolean {
  return outcome.old.length > 0 && outcome.once(judge);
}

function judge(outcome: WorkloadState): boolean {
  const { cluster, workload, old, pending, refusal } = outcome;
  const waiting = pending[0];
  const overQuota = refusal.length > 0 && refusal.every(({ passing }) => passing);
  if ((!waiting && !overQuota) || !mustSurge(cluster, workload)) return false;
  if (outcome.needsNode > 0) return false;
  const { next } = outcome;
  return cluster.trial(() => {
    for (const { id } of old) cluster.apply({ type: "delete-pod", id });
    if (!waiting) return next.pod !== undefined && checkQuotas(cluster, next.pod.shape).length === 0;
    const compiled = new CompiledPod(cluster, waiting);
    return (
      !compiled.gated &&
      cluster.nodes.some((node) => (waiting.pinnedTo ?? node.name) === node.name && compiled.fits(node))
    );
  });
}
