// Mirrors FitError in pkg/scheduler/framework/types.go.
import type { NodeState } from "../cluster/node-state.js";
import { compareText } from "../../kube/meta.js";
import { filterStatus, narrowingOf } from "./node-status.js";
import type { CompiledPod } from "./compiled-pod.js";
import type { PreemptionResult } from "./preemption.js";
import { equivalenceClasses, isolateNodes, type NodeGroups } from "./equivalence-classes.js";

function countReasons(groups: NodeGroups, reasonsOn: (node: NodeState) => string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const group of groups)
    for (const reason of reasonsOn(group[0]!)) counts.set(reason, (counts.get(reason) ?? 0) + group.length);
  return counts;
}

function tally(counts: ReadonlyMap<string, number>): string {
  const parts = [...counts].map(([reason, count]) => `${count} ${reason}`).sort(compareText);
  return parts.length > 0 ? ` ${parts.join(", ")}.` : "";
}

export interface Failure {
  /** The FailedScheduling text of this release. */
  message: string;
  /** The scheduler deallocates claims that restrict the pod to nodes where it does not fit. */
  freesDevices?: boolean;
}

/** How the cycle ends for a pod that fits nowhere. Undefined if it is never tried. */
export function failureOf(compiled: CompiledPod, preemption: PreemptionResult | undefined): Failure | undefined {
  const { nodes, controlPlane } = compiled.cluster;
  if (compiled.filters.some(({ held }) => held)) return undefined;
  if (nodes.length === 0) return { message: "no nodes available to schedule pods" };
  const head = `0/${nodes.length} nodes are available:`;
  const { refusal, plugins, nodes: narrowed } = narrowingOf(compiled);
  const skipped = controlPlane.messageCountsSkippedNodes
    ? [`node(s) didn't satisfy plugin(s) [${plugins.join(" ")}]`]
    : [];
  const named = [...(narrowed ?? [])].flatMap((name) => compiled.cluster.node(name) ?? []);
  const groups = isolateNodes(equivalenceClasses(compiled), [...new Set([...named, ...(preemption?.tried ?? [])])]);
  const reasons = countReasons(refusal ? [] : groups, (node) =>
    narrowed?.has(node.name) === false ? skipped : filterStatus(compiled, node)!.reasons,
  );
  const filtering = refusal ? ` ${refusal}.` : tally(reasons);

  const { postFilters } = compiled.profile;
  const asksDevices = postFilters.includes("DynamicResources");
  const devices = compiled.filters.find(({ name }) => name === "DynamicResources");
  const refusedEarlier = refusal !== undefined && refusal !== devices?.refusal;
  // The device plugin's PreFilter never ran, so its PostFilter fails on missing state and preemption is not tried.
  if (asksDevices && refusedEarlier && controlPlane.messageSaysNotFoundAfterMissingClaim)
    return { message: `${head}${filtering} not found` };
  if (preemption?.best.length) return { message: `${head}${filtering}` };

  const ofDevices = asksDevices ? devices?.postFilter?.([...reasons.keys()]) : undefined;
  const attempts = asksDevices ? [ofDevices?.message ?? "no new claims to deallocate"] : [];
  if (preemption) {
    const unhelpful = ["Preemption is not helpful for scheduling"];
    const outcome =
      preemption.ineligible ?? head + tally(countReasons(groups, (node) => preemption.reasonsOn(node) ?? unhelpful));
    attempts.push(`preemption: ${outcome}`);
  }
  return { ...ofDevices, message: `${head}${filtering}${attempts.length > 0 ? ` ${attempts.join(", ")}` : ""}` };
}
