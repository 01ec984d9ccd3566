import type { Cluster } from "../../../engine/cluster/cluster.js";
import type { NodeState } from "../../../engine/cluster/node-state.js";
import { HOSTNAME_LABEL, labelOf } from "../../../kube/meta.js";
import { expressionTest } from "../../../kube/node-selector.js";
import { REQUIRED, type PodSpec } from "../../../kube/pod-spec.js";
import type { Label } from "../../../kube/providers.js";
import type { Requirement } from "../../../kube/selector.js";
import { BLOCKING_EFFECTS, formatTaint, isPassingTaint, type Taint } from "../../../kube/taints.js";
import { nodeAffinityConstraints } from "../../../engine/scheduler/plugins/node-affinity.js";
import { taintConstraint } from "../../../engine/scheduler/plugins/taint-toleration.js";
import { labelMisses, type LabelMiss } from "../../explain/near-miss.js";
import { poolLabelOf } from "../../explain/node-origin.js";
import { namesWith } from "../../wording.js";
import { groupBy } from "../../../util/group-by.js";

function newAnswers(): Map<string, unknown> {
  return new Map();
}

/** Asked through `remembered`, so that the end of a trial brings back the answers from before it. */
const answersNow = (cluster: Cluster): Map<string, unknown> => cluster.derived(newAnswers, ["Node"]);

/** Caches a result that depends only on the nodes and `question`. Thousands of workloads ask the same few. */
export function perNodes<T>(cluster: Cluster, question: readonly unknown[], answer: () => T): T {
  const answers = cluster.remembered(answersNow);
  const key = JSON.stringify(question);
  if (!answers.has(key)) answers.set(key, answer());
  return answers.get(key) as T;
}

/** The pod's node selection fields, for use in a cache key. */
export function selectionOf(spec: PodSpec): unknown[] {
  return [spec.nodeSelector, spec.affinity?.nodeAffinity?.[REQUIRED]];
}

export function nodesMeeting(cluster: Cluster, requirement: Requirement): readonly NodeState[] {
  return perNodes(cluster, ["meeting", requirement], () => cluster.nodes.filter(expressionTest(requirement)));
}

/** The node labels that nearly match the requirement. */
export function missesOf(cluster: Cluster, requirement: Requirement): readonly LabelMiss[] {
  return perNodes(cluster, ["misses", requirement], () => labelMisses(cluster.nodes, requirement));
}

/** Those that the pod's selector and required node affinity allow. */
export function selectedNodes(cluster: Cluster, spec: PodSpec): readonly NodeState[] {
  return perNodes(cluster, ["selected", selectionOf(spec)], () => {
    const constraints = nodeAffinityConstraints(spec);
    return cluster.nodes.filter((node) => constraints.every((it) => it.check(node)));
  });
}

/** The selected nodes that no taint or cordon closes to the pod today, whatever their load. */
export function openNodes(cluster: Cluster, spec: PodSpec): readonly NodeState[] {
  return perNodes(cluster, ["open", selectionOf(spec), spec.tolerations], () => {
    const taints = taintConstraint(spec.tolerations, cluster.controlPlane);
    return selectedNodes(cluster, spec).filter((node) => !node.cordoned && taints.check(node));
  });
}

const CONTROL_PLANE = /^(node-role\.kubernetes\.io\/(control-?plane|master|etcd)|CriticalAddonsOnly)$/;

export function isControlPlaneTaint({ key }: { key?: string }): boolean {
  return CONTROL_PLANE.test(key ?? "");
}

/** The taints that dedicate the node to certain pods, as opposed to those that report its state. */
export function reservingTaints(node: NodeState): Taint[] {
  return node.taints.filter((taint) => BLOCKING_EFFECTS.includes(taint.effect) && !isPassingTaint(taint));
}

/** Nodes that have the same dedicating taints. */
export interface IsolatedPool {
  taints: Taint[];
  nodes: NodeState[];
}

/** Among the nodes that the pod selects. */
export function isolatedPools(cluster: Cluster, spec: PodSpec): readonly IsolatedPool[] {
  return perNodes(cluster, ["isolated", selectionOf(spec)], () => {
    const groups = groupBy(selectedNodes(cluster, spec), (node) =>
      reservingTaints(node).map(formatTaint).sort().join(),
    );
    groups.delete("");
    return [...groups.values()].map((nodes) => ({ taints: reservingTaints(nodes[0]!), nodes }));
  });
}

export function describePool({ nodes, taints }: IsolatedPool): string {
  return `${namesWith(nodes)} ${taints.map(formatTaint).join(", ")}`;
}

/** A label that these nodes have and no others do, other than a node's own name. */
export function labelOfPool(cluster: Cluster, { nodes, taints }: IsolatedPool): Label | undefined {
  const { labels } = nodes[0]!;
  const likely = [...taints.map(({ key }) => key), ...(poolLabelOf(nodes[0]!) ? [poolLabelOf(nodes[0]!)!.key] : [])];
  const others = Object.keys(labels).filter((key) => key !== HOSTNAME_LABEL && !/(zone|region)$/.test(key));
  const key = [...likely, ...others].find((it) => {
    const value = labelOf(labels, it);
    const holders = value === undefined ? [] : nodesMeeting(cluster, { key: it, operator: "In", values: [value] });
    return holders.length === nodes.length && nodes.every((node) => labelOf(node.labels, it) === value);
  });
  return key === undefined ? undefined : { key, value: labels[key]! };
}
