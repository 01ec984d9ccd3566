import type { Cluster } from "../../cluster/cluster.js";
import type { PodShape } from "../../cluster/pod-shape.js";
import { needsOf } from "../node-needs.js";
import type { Constraint } from "../plugin.js";
import { nodeAffinityConstraints } from "./node-affinity.js";
import { taintConstraint } from "./taint-toleration.js";

/** A pod's own rules about a node's labels and taints. */
export interface NodeRules {
  /** Its `nodeSelector` and required node affinity. */
  selection: readonly Constraint[];
  taints: Constraint;
}

export function nodeRulesOf(cluster: Cluster, shape: PodShape): NodeRules {
  return needsOf(cluster, shape).once(nodeRulesOf, ({ shape: { spec } }) => ({
    selection: nodeAffinityConstraints(spec),
    taints: taintConstraint(spec.tolerations, cluster.controlPlane),
  }));
}
