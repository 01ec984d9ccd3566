import type { NodeState } from "../../engine/cluster/node-state.js";
import { daemonTargets } from "../../engine/controllers/daemon-targets.js";
import {
  formatTaint,
  formatToleration,
  isPassingTaint,
  NOT_READY_TAINT,
  tolerates,
  type Taint,
  type Toleration,
} from "../../kube/taints.js";
import type { DaemonSet } from "../../kube/workloads.js";
import { poolsForDaemonSet } from "../../engine/autoscaling/offer.js";
import { evidenceLines } from "./shared/cause-rule.js";
import type { Violation } from "../finding.js";
import { isControlPlaneTaint } from "./shared/node-sets.js";
import type { Rule } from "./shared/rule.js";
import type { CheckedWorkload } from "./shared/checked-workload.js";
import { labelRepairs, missedField, missEvidence, requirementsOf, selectorCause } from "../explain/causes/selector.js";
import { missedTaints, tolerateRepair, tolerationRepair } from "../explain/causes/toleration.js";
import { labelMisses } from "../explain/near-miss.js";
import type { PodEvent } from "../../engine/simulator/pod-events.js";
import { namesOf, namesWith, plural } from "../wording.js";
import { groupBy } from "../../util/group-by.js";

function isNetworkAgent({ metadata, spec }: DaemonSet): boolean {
  const { hostNetwork, volumes = [] } = spec.template.spec;
  return (
    Boolean(hostNetwork) && /\bcni\b|network|flannel|calico|cilium/.test(metadata.name + " " + JSON.stringify(volumes))
  );
}

function byTaints(subject: CheckedWorkload, set: DaemonSet, evicted: boolean): Violation | undefined {
  const { cluster } = subject;
  const { scope, taints } = daemonTargets(cluster, set);
  const covered = new Set(subject.placed.map(({ nodeName }) => nodeName));
  const inScope = cluster.nodes.filter((node) => scope.every((constraint) => constraint.check(node)));
  // Ignore nodes that are starting or unhealthy, unless they are waiting for this very agent.
  const isAwaited = (taint: Taint): boolean =>
    subject.desired === 0 || (isNetworkAgent(set) && taint.key === NOT_READY_TAINT);
  const stopped = inScope
    .filter((node) => !taints.check(node) && !covered.has(node.name))
    .map((node): [NodeState, Taint[]] => [
      node,
      taints.observe(node).taints!.filter((taint) => !isPassingTaint(taint) || isAwaited(taint)),
    ])
    .filter(([, own]) => own.length > 0);
  if (stopped.length === 0) return undefined;

  const singly = stopped.map(([node, own]) => [[node], own] as const);
  // A toleration that matches some node's taint is meant for that one, unless it is almost this one.
  const isIdle = (toleration: Toleration): boolean =>
    !cluster.nodes.some((node) => node.taints.some((taint) => tolerates(toleration, taint)));
  const misses = missedTaints(set.spec.template.spec.tolerations ?? [], singly).filter(
    ({ likeness, part, toleration }) => likeness || part === "effect" || isIdle(toleration),
  );
  const all = [...new Map(stopped.flatMap(([, own]) => own).map((taint) => [formatTaint(taint), taint])).values()];
  const groups = [...groupBy(stopped, ([, own]) => own.map(formatTaint).join(", "))];
  // Most agents are meant to leave the control plane alone.
  const usual = !evicted && misses.length === 0 && all.every(isControlPlaneTaint) && stopped.length < inScope.length;
  const extent = `taints keep it off ${stopped.length} of ${plural(inScope.length, "node")}: ${namesOf(stopped.map(([node]) => node))}`;
  const [miss] = misses;
  return subject.report({
    severity: usual ? "info" : "warning",
    message: miss
      ? `the toleration's ${miss.part} differs from the taint on ${namesOf(miss.nodes)}, so it has no pod there`
      : extent,
    details: [
      ...new Set(misses.map(({ toleration }) => `pod tolerates ${formatToleration(toleration)}`)),
      ...groups.slice(0, 5).map(([text, same]) => `${namesWith(same.map(([node]) => node))} ${text}`),
      ...(miss && miss.nodes.length < stopped.length ? [extent] : []),
      ...(evicted ? ["its running pods there will be deleted"] : []),
      "without tolerations for them the controller makes no pod there, and reports itself healthy",
    ],
    ...(miss
      ? { path: ["spec", "tolerations", miss.index, miss.part], part: "value" }
      : { path: ["spec", "tolerations"] }),
    repairs: [...misses.map((miss) => tolerationRepair(miss, misses.length === 1)), tolerateRepair(all)],
  });
}

function byScope(subject: CheckedWorkload, set: DaemonSet, hadPods: boolean): Violation | undefined {
  const { nodes } = subject.cluster;
  const { scope } = daemonTargets(subject.cluster, set);
  if (nodes.length === 0) return undefined;
  const empty = !nodes.some((node) => scope.every((constraint) => constraint.check(node)));
  for (const constraint of scope) {
    const outside = nodes.filter(
      (node) => !constraint.check(node) && scope.every((other) => other === constraint || other.check(node)),
    );
    for (const written of requirementsOf(constraint)) {
      // Where some nodes match, a similar value elsewhere is more likely another pool than a typo.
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
  if (!empty || (!hadPods && poolsForDaemonSet(subject.cluster, set).length > 0)) return undefined;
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

/** Whether the change leaves a node in scope without the pod that it had. */
function lostNodes({ cluster, placed, pending, workload }: CheckedWorkload, removals: readonly PodEvent[]): boolean {
  const covered = new Set([...placed, ...pending].map((pod) => pod.nodeName ?? pod.pinnedTo));
  const lost = removals.flatMap(({ pod }) => (covered.has(pod.nodeName) ? [] : (cluster.node(pod.nodeName) ?? [])));
  return lost.some((node) => !daemonTargets(cluster, workload.object as DaemonSet).taints.check(node));
}

export default {
  id: "daemonset-misses-nodes",
  yieldsTo: ["constraints-contradict"],
  *check({ subjects, change }) {
    for (const subject of subjects) {
      const set = subject.workload.object as DaemonSet | undefined;
      if (!subject.isDaemonSet || !set) continue;
      const removals =
        change?.histories.get(subject.workload.id)?.events.filter(({ type }) => type === "removed") ?? [];
      yield* [
        byScope(
          subject,
          set,
          removals.some(({ reason }) => reason === "out-of-scope"),
        ),
        byTaints(subject, set, lostNodes(subject, removals)),
      ].filter((report) => report !== undefined);
    }
  },
} satisfies Rule;
