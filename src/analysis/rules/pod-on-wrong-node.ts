import type { NodeState } from "../../engine/cluster/node-state.js";
import type { Constraint } from "../../engine/scheduler/plugin.js";
import type { Rule } from "../check/rule.js";
import { labelRepairs, missEvidence, requirementsOf } from "../explain/causes/selector.js";
import { evidenceLines } from "../check/cause-rule.js";
import { labelMisses } from "../explain/near-miss.js";
import { groupBy, namesOf, plural } from "../wording.js";

export default {
  id: "pod-on-wrong-node",
  *check({ subjects, cluster }) {
    for (const subject of subjects) {
      const { workload } = subject;
      const homes = subject.placed.filter((pod) => !pod.simulated).flatMap((pod) => cluster.node(pod.nodeName) ?? []);
      const plan = homes.length > 0 && subject.causes.length === 0 ? subject.plan : undefined;
      if (!plan || plan.foreign || plan.pod.shape.owner?.kind === "Node") continue;
      // A pod whose template is unknown may have come by nodeName, which taints do not stop.
      const judgesTaints = workload.object !== undefined && workload.kind !== "Pod";
      const rules = plan.constraints.filter(
        ({ plugin }) => plugin === "NodeAffinity" || (plugin === "TaintToleration" && judgesTaints),
      );
      const broken = (node: NodeState): Constraint | undefined =>
        rules.find((it) => !it.check(node) && it.observe(node).lasting);
      const constraint = homes.map(broken).find(Boolean);
      if (!constraint) continue;

      const wrong = homes.filter((node) => broken(node) === constraint);
      const reasons = [...groupBy(wrong, (node) => constraint.observe(node).message)].slice(0, 3);
      const near = requirementsOf(constraint).map((written) => ({
        written,
        misses: labelMisses(wrong, written.requirement),
      }));
      const fate = subject.isDaemonSet
        ? "once deleted, such a pod is not replaced"
        : workload.kind === "Pod"
          ? "if created again, it lands elsewhere or nowhere"
          : "after a restart they must go elsewhere";
      yield subject.report({
        severity: "warning",
        message: `${plural(wrong.length, "pod runs", "pods run")} on ${namesOf(wrong)}, against the pod's own rules`,
        details: [
          ...reasons.map(([message, nodes]) => `${namesOf(nodes)}: ${message}`),
          ...evidenceLines(near.flatMap(({ misses }) => misses.slice(0, 1).map(missEvidence))),
          `the rules bind only at scheduling, so nothing moves now; ${fate}`,
        ],
        path: constraint.path,
        // Other nodes still have the label as written, so following these would strand the pods there.
        repairs: near
          .flatMap(({ written, misses }) => labelRepairs(written, misses))
          .map((repair) => ({ ...repair, safe: false })),
      });
    }
  },
} satisfies Rule;
