// Mirrors pkg/scheduler/framework/plugins/tainttoleration/taint_toleration.go.
import type { NodeState } from "../../cluster/node-state.js";
import type { Release } from "../../../kube/release.js";
import {
  BLOCKING_EFFECTS,
  formatTaint,
  formatToleration,
  isPassingTaint,
  isTolerated,
  type Taint,
  type Toleration,
} from "../../../kube/taints.js";
import type { Constraint, Observation, Plugin } from "../plugin.js";
import { shortKey } from "../wording.js";

function briefly({ key, value }: Taint): string {
  return `${shortKey(key).replace("node-role.kubernetes.io/", "")}${value ? `=${value}` : ""}`;
}

function isSameList(a: readonly Taint[], b: readonly Taint[]): boolean {
  const isSame = (x: Taint, y: Taint): boolean =>
    x.key === y.key && x.value === y.value && x.effect === y.effect && x.timeAdded === y.timeAdded;
  return a.length === b.length && a.every((taint, at) => isSame(taint, b[at]!));
}

function keyOf(tolerations: readonly Toleration[] = []): string {
  let text = "";
  for (const { key = "", operator = "", value = "", effect = "" } of tolerations)
    text += `${key} ${operator} ${value} ${effect}\n`;
  return text;
}

export function taintConstraint(
  tolerations: readonly Toleration[] = [],
  release: Release,
  effects: readonly string[] = BLOCKING_EFFECTS,
): Constraint {
  const blocks = (taint: Taint): boolean => effects.includes(taint.effect) && !isTolerated(taint, tolerations);
  let last: { of: readonly Taint[]; observation: Observation } | undefined;
  return {
    plugin: "TaintToleration",
    code: "untolerated-taint",
    scope: "node",
    key: `${effects.join()} ${keyOf(tolerations)}`,
    title: "TAINTS",
    wanted: "a node whose taints it tolerates",
    path: ["spec", "tolerations"],
    seesLabels: [],
    check: (node) => node.taints.length === 0 || !node.taints.some(blocks),
    observe(node) {
      // Consecutive nodes are usually of one pool and have the same taints, so reuse the last observation.
      if (last && isSameList(last.of, node.taints)) return last.observation;
      const taints = node.taints.filter(blocks);
      const { key, value = "" } = taints[0]!;
      const related = tolerations.filter((toleration) => taints.some((taint) => taint.key === toleration.key));
      const tolerated = related.length > 0 ? `only ${related.map(formatToleration).join(", ")}` : "no such key";
      const observation = {
        reason: `node(s) had untolerated taint${release.messageNamesTaint ? ` {${key}: ${value}}` : "(s)"}`,
        unresolvable: true,
        lasting: !taints.every(isPassingTaint),
        found: [...new Set(taints.map(briefly))].join(" "),
        message: `node has taint ${taints.map(formatTaint).join(", ")}; pod tolerates ${tolerated}`,
        taints,
      };
      last = { of: node.taints, observation };
      return observation;
    },
  };
}

export const taintToleration: Plugin = {
  name: "TaintToleration",
  readsOnlyNeeds: true,
  filter: ({ pod, cluster }) => ({ constraints: [taintConstraint(pod.shape.spec.tolerations, cluster.controlPlane)] }),
  scorer: ({ pod }) => ({
    scope: "node",
    key: keyOf(pod.shape.spec.tolerations),
    normalization: "inverse-share-of-max",
    score(node: NodeState): number {
      let count = 0;
      for (const taint of node.taints) {
        if (taint.effect === "PreferNoSchedule" && !isTolerated(taint, pod.shape.spec.tolerations)) count++;
      }
      return count;
    },
  }),
};
