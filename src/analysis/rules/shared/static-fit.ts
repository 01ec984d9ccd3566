import type { Cluster } from "../../../engine/cluster/cluster.js";
import type { NodeState } from "../../../engine/cluster/node-state.js";
import type { PodShape } from "../../../engine/cluster/pod-shape.js";
import { labelOf } from "../../../kube/meta.js";
import type { PodSpec } from "../../../kube/pod-spec.js";
import { DEFAULT_SCHEDULER, type Profile } from "../../../kube/profile.js";
import { passesAll } from "../../../engine/scheduler/plugin.js";
import { nodeRulesOf } from "../../../engine/scheduler/plugins/node-rules.js";

/** Undefined when a scheduler that berth does not know decides. */
export function profileFor({ controlPlane }: Cluster, spec: PodSpec): Profile | undefined {
  return controlPlane.profiles.find(({ schedulerName }) => schedulerName === (spec.schedulerName || DEFAULT_SCHEDULER));
}

/**
 * A quick sign that nothing lasting closes a node to the pod, which spares most healthy workloads a compiled plan.
 * False proves nothing: the plan then decides.
 */
export function passesStaticFilters(cluster: Cluster, shape: PodShape): (node: NodeState) => boolean {
  const { spec, requests } = shape;
  if (spec.nodeName || profileFor(cluster, spec)?.addedAffinity) return () => false;
  const { selection, taints } = nodeRulesOf(cluster, shape);
  const keys = (spec.topologySpreadConstraints ?? []).map(({ topologyKey }) => topologyKey);
  return (node) =>
    passesAll(selection, node) &&
    taints.check(node) &&
    keys.every((key) => labelOf(node.labels, key) !== undefined) &&
    requests.every(({ index, amount }) => amount <= (node.allocatable[index] ?? 0));
}
