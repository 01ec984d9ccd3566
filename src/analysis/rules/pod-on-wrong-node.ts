import type { Pod } from "../../engine/cluster/pod.js";
import { passesAll, type Constraint } from "../../engine/scheduler/plugin.js";
import { nodeRulesOf } from "../../engine/scheduler/plugins/node-rules.js";
import { evidenceLines } from "./shared/cause-rule.js";
import type { CheckedWorkload } from "./shared/checked-workload.js";
import { workloadRule } from "./shared/workload-rule.js";
import { labelRepairs, missEvidence, requirementsOf } from "../explain/causes/selector.js";
import { labelMisses } from "../explain/near-miss.js";
import { namesOf, plural } from "../wording.js";
import { groupBy } from "../../util/group-by.js";

const NO_PODS = new Map<Constraint, Pod[]>();

/** The running pods, by the first of their rules that their node breaks. */
function byBrokenRule(subject: CheckedWorkload): ReadonlyMap<Constraint | undefined, Pod[]> {
  const { cluster, workload } = subject;
  const shape = subject.placed.some((pod) => !pod.simulated) ? subject.shape : undefined;
  if (!shape || shape.owner?.kind === "Node") return NO_PODS;
  // A pod whose template is unknown may have come by nodeName, which taints do not stop.
  const judgesTaints = workload.object !== undefined && !workload.traits.bare && !shape.spec.nodeName;
  const { selection, taints } = nodeRulesOf(cluster, shape);
  const rules = judgesTaints ? [...selection, taints] : selection;
  if (subject.homes.every((node) => passesAll(rules, node))) return NO_PODS;
  const running = subject.placed.filter((pod) => !pod.simulated && cluster.nodeOf(pod));
  // Each pod of an operator may have rules of its own.
  const judged = workload.object ? running : running.filter((pod) => pod.shape === shape);
  const groups = groupBy(judged, (pod) => {
    const node = cluster.nodeOf(pod)!;
    return rules.find((it) => !it.check(node) && it.observe(node).lasting);
  });
  groups.delete(undefined);
  return groups;
}

/** The pods that run on a node which their own rules would refuse now. */
export function misplacedPods(subject: CheckedWorkload): Pod[] {
  return [...byBrokenRule(subject).values()].flat();
}

export default workloadRule({ id: "pod-on-wrong-node" }, (subject) => {
  const [constraint, pods = []] = [...byBrokenRule(subject)][0] ?? [];
  if (!constraint) return undefined;
  const wrong = pods.map((pod) => subject.cluster.nodeOf(pod)!);
  const reasons = [...groupBy(wrong, (node) => constraint.observe(node).message)].slice(0, 3);
  const near = requirementsOf(constraint).map((written) => ({
    written,
    misses: labelMisses(wrong, written.requirement),
  }));
  const fate = subject.isDaemonSet
    ? "once deleted, such a pod is not replaced"
    : subject.workload.traits.bare
      ? "if created again, it lands elsewhere or nowhere"
      : "after a restart they must go elsewhere";
  return subject.report({
    severity: "warning",
    message: `${plural(wrong.length, "pod runs", "pods run")} on ${namesOf(wrong)}, against the pod's own rules`,
    details: [
      ...reasons.map(([message, nodes]) => `${namesOf(nodes)}: ${message}`),
      ...evidenceLines(near.flatMap(({ misses }) => misses.slice(0, 1).map(missEvidence))),
      `the rules bind only at scheduling, so nothing moves now; ${fate}`,
    ],
    path: constraint.path,
    // Other nodes still have the label as written, so changing the selector would break the pods on those.
    repairs: near
      .flatMap(({ written, misses }) => labelRepairs(written, misses))
      .map((repair) => ({ ...repair, safe: false })),
  });
});
