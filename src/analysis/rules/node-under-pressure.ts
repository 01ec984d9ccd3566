import { pressureConstraint } from "../../engine/scheduler/kubelet.js";
import { listOf } from "../wording.js";
import type { Rule } from "./shared/rule.js";
import type { Cluster } from "../../engine/cluster/cluster.js";

const hasPressure = ({ nodes }: Cluster): boolean => nodes.some(({ pressures }) => pressures.length > 0);

export default {
  id: "node-under-pressure",
  bySubject: true,
  *check({ subjects, cluster }) {
    if (!cluster.derived(hasPressure, ["Node"])) return;
    for (const subject of subjects) {
      const fresh = subject.placed.filter(({ simulated }) => simulated);
      const pressure = fresh[0] && pressureConstraint(fresh[0].shape.spec);
      const nodes = [...new Set(fresh.flatMap((pod) => cluster.nodeOf(pod) ?? []))].filter(
        (it) => !pressure!.check(it),
      );
      if (nodes.length === 0) continue;
      yield subject.report({
        severity: "warning",
        message: `the scheduler sends its pods to ${listOf(nodes.map(({ name }) => name))}, where the kubelet refuses them`,
        details: [...new Set(nodes.map((node) => pressure!.observe(node).message))],
        path: ["spec", "tolerations"],
      });
    }
  },
} satisfies Rule;
