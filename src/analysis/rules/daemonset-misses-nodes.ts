import type { NodeState } from "../../engine/cluster/node-state.js";
import { daemonTargets } from "../../engine/controllers/daemon-targets.js";
import { formatTaint, formatToleration, isPassingTaint, type Taint } from "../../engine/kube/taints.js";
import type { DaemonSet } from "../../engine/kube/workloads.js";
import { evidenceLines } from "../check/cause-rule.js";
import type { Report } from "../check/finding.js";
import type { Rule } from "../check/rule.js";
import type { Subject } from "../check/subject.js";
import { labelRepairs, missedField, missEvidence, requirementsOf, selectorCause } from "../explain/causes/selector.js";
import { missedTaints, tolerateRepair, tolerationRepair } from "../explain/causes/toleration.js";
import { labelMisses } from "../explain/near-miss.js";
import { groupBy, namesOf, namesWith, plural } from "../wording.js";

const CONTROL_PLANE = /^(node-role\.kubernetes\.io\/(control-plane|master|etcd)|CriticalAddonsOnly)$/;

function byTaints(subject: Subject, set: DaemonSet): Report | undefined {
  const { cluster } = subject;
  const { scope, taints } = daemonTargets(cluster, set);
  const covered = new Set(subject.placed.map(({ nodeName }) => nodeName));
  const inScope = cluster.nodes.filter((node) => scope.every((constraint) => constraint.check(node)));
  const stopped = inScope
    .filter((node) => !taints.check(node) && !covered.has(node.name))
    .map((node): [NodeState, Taint[]] => [node, taints.observe(node).taints!.filter((taint) => !isPassingTaint(taint))])
    .filter(([, own]) => own.length > 0);
  if (stopped.length === 0) return undefined;

  const misses = missedTaints(set.spec.template.spec.tolerations ?? [], stopped).filter(
    ({ likeness, part }) => likeness || part === "effect",
  );
  const all = [...new Map(stopped.flatMap(([, own]) => own).map((taint) => [formatTaint(taint), taint])).values()];
  const groups = [...groupBy(stopped, ([, own]) => own.map(formatTaint).join(", "))];
  // Most agents are meant to leave the control plane alone.
  const usual =
    misses.length === 0 && all.every(({ key }) => CONTROL_PLANE.test(key)) && stopped.length < inScope.length;
  return subject.report({
    severity: usual ? "info" : "warning",
    message: `taints keep it off ${stopped.length} of ${plural(inScope.length, "node")}: ${namesOf(stopped.map(([node]) => node))}`,
    details: [
      ...groups.slice(0, 5).map(([text, same]) => `${namesWith(same.map(([node]) => node))} ${text}`),
      ...misses.map(
        ({ toleration, part }) => `the pod tolerates ${formatToleration(toleration)}, whose ${part} differs`,
      ),
      "the controller makes no pod for such a node, and reports itself healthy",
    ],
    ...(misses[0]
      ? { path: ["spec", "tolerations", misses[0].index, misses[0].part], part: "value" }
      : { path: ["spec", "tolerations"] }),
    repairs: [...misses.map((miss) => tolerationRepair(miss, misses.length === 1)), tolerateRepair(all)],
  });
}

function byScope(subject: Subject, set: DaemonSet, hadPods: boolean): Report | undefined {
  const { nodes } = subject.cluster;
  const { scope } = daemonTargets(subject.cluster, set);
  if (nodes.length === 0) return undefined;
  const empty = !nodes.some((node) => scope.every((constraint) => constraint.check(node)));
  for (const constraint of scope) {
    const outside = nodes.filter(
      (node) => !constraint.check(node) && scope.every((other) => other === constraint || other.check(node)),
    );
    for (const written of requirementsOf(constraint)) {
      // Where some nodes match, a similar value elsewhere is more likely another pool than a slip.
      const misses = labelMisses(outside, written.requirement).filter(
        ({ part, likeness }) => empty || part === "key" || likeness === "case",
      );
      if (!misses[0]) continue;
      return subject.report({
        severity: empty && hadPods ? "error" : "warning",
        message: `its selector ${constraint.wanted} just misses ${namesOf(misses[0].nodes)}`,
        details: [
          ...evidenceLines(misses.slice(0, 3).map(missEvidence)),
          `it covers ${plural(subject.desired, "node")}, and reports itself healthy`,
        ],
        ...missedField(written, misses[0]),
        repairs: labelRepairs(written, misses).map((repair) => ({ ...repair, safe: repair.safe && empty })),
      });
    }
  }
  if (!empty) return undefined;
  const constraint = scope.find((it) => !nodes.some((node) => it.check(node)));
  const cause = constraint && selectorCause(nodes, constraint);
  return subject.report({
    // A new DaemonSet is often meant for nodes that this cluster lacks, such as Windows or GPU nodes.
    severity: hadPods ? "error" : "info",
    message: `it runs nowhere: ${cause?.summary ?? "no node meets all of its selector"}`,
    details: [...evidenceLines(cause?.evidence ?? []), ...(hadPods ? ["its running pods will be deleted"] : [])],
    path: (constraint ?? scope[0])?.path,
  });
}

export default {
  id: "daemonset-misses-nodes",
  *check({ subjects, events }) {
    const emptied = new Set(
      events.filter(({ reason }) => reason === "out-of-scope").map(({ workloadId }) => workloadId),
    );
    for (const subject of subjects) {
      const set = subject.workload.object as DaemonSet | undefined;
      if (!subject.isDaemonSet || !set) continue;
      yield* [byScope(subject, set, emptied.has(subject.workload.id)), byTaints(subject, set)].filter(
        (report) => report !== undefined,
      );
    }
  },
} satisfies Rule;
