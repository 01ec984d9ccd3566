// One scheduling cycle without side effects. Mirrors schedulePod in pkg/scheduler/schedule_one.go.
import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import { makeShape } from "../cluster/pod-shape.js";
import type { Pod } from "../cluster/pod.js";
import { NODE_NAME_FIELD } from "../../kube/node-selector.js";
import { REQUIRED } from "../../kube/pod-spec.js";
import { failureOf, type Failure } from "./failure-message.js";
import { CompiledPod, type NodeScore } from "./compiled-pod.js";
import { preempt, type DisruptionsAllowed, type Candidate, type PreemptionResult } from "./preemption.js";
import { fitsAnywhere } from "./equivalence-classes.js";

export type Verdict = "fits" | "preempts" | "needs-node" | "unschedulable" | "gated" | "rejected" | "unknown";

/** It has the fields of a `Failure` when the scheduler finds no feasible node. */
export interface Decision extends Partial<Failure> {
  verdict: Verdict;
  compiled: CompiledPod;
  /** Every feasible node, best first. */
  ranking: NodeScore[];
  /** The equally good preemption candidates, when no node is feasible. */
  preemption: Candidate[];
}

/** A DaemonSet's pod as the scheduler sees it, with the affinity that names its node. */
export function withPinAsAffinity(cluster: Cluster, pod: Pod): Pod {
  if (pod.pinnedTo === undefined) return pod;
  const { spec } = pod.shape;
  const pin = {
    nodeSelectorTerms: [{ matchFields: [{ key: NODE_NAME_FIELD, operator: "In", values: [pod.pinnedTo] }] }],
  };
  const affinity = { ...spec.affinity, nodeAffinity: { ...spec.affinity?.nodeAffinity, [REQUIRED]: pin } };
  return {
    ...pod,
    pinnedTo: undefined,
    shape: makeShape({ ...pod.shape, spec: { ...spec, affinity } }, cluster.controlPlane),
  };
}

export function tryPreemption(
  compiled: CompiledPod,
  nodes: readonly NodeState[],
  disruptionsAllowed?: DisruptionsAllowed,
): PreemptionResult | undefined {
  const enabled = !compiled.direct && compiled.profile.postFilters.includes("DefaultPreemption");
  return enabled ? preempt(compiled, nodes, disruptionsAllowed) : undefined;
}

/**
 * A pod with doubts is `unknown`, unless every node rejects it for a lasting reason that does not depend on other
 * nodes.
 */
export function isUncertain(compiled: CompiledPod): boolean {
  if (compiled.foreign) return true;
  if (compiled.doubts.length === 0) return false;
  const isSure = (node: NodeState): boolean =>
    compiled.blockers(node).some(({ lasting, constraint }) => lasting && constraint.scope !== "cluster");
  return !compiled.cluster.nodes.every(isSure);
}

function isTried({ direct, foreign, gated }: CompiledPod): boolean {
  return !direct && !foreign && !gated;
}

/** All that the scheduler would conclude about one pod that has no node yet. */
export function decide(cluster: Cluster, pod: Pod, disruptionsAllowed?: DisruptionsAllowed): Decision {
  const compiled = new CompiledPod(cluster, withPinAsAffinity(cluster, pod));
  const ranking = compiled.rank(compiled.feasibleNodes());
  const preemption = ranking.length > 0 ? undefined : tryPreemption(compiled, cluster.nodes, disruptionsAllowed);
  const best = preemption?.best ?? [];
  const failed = ranking.length === 0 && isTried(compiled);
  const outcome = ranking.length > 0 ? "fits" : best.length > 0 ? "preempts" : "unschedulable";
  return {
    verdict: compiled.gated ? "gated" : isUncertain(compiled) ? "unknown" : outcome,
    compiled,
    ranking,
    preemption: best,
    ...(failed && failureOf(compiled, preemption)),
  };
}

/** The `message` of `decide`, without judging each node. */
export function schedulerMessageOf(cluster: Cluster, pod: Pod): string | undefined {
  const compiled = new CompiledPod(cluster, withPinAsAffinity(cluster, pod));
  return isTried(compiled) && !fitsAnywhere(compiled)
    ? failureOf(compiled, tryPreemption(compiled, cluster.nodes))?.message
    : undefined;
}
