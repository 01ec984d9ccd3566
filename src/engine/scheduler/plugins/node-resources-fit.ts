// Mirrors pkg/scheduler/framework/plugins/noderesources/fit.go.
import type { Request } from "../../cluster/pod-shape.js";
import type { Path } from "../../../kube/meta.js";
import { containersOf, type PodSpec } from "../../../kube/pod-spec.js";
import { formatAmount, milliOf } from "../../../kube/quantity.js";
import type { Release } from "../../../kube/release.js";
import { isExtended, PODS } from "../../../kube/resources.js";
import type { Constraint, Plugin } from "../plugin.js";
import { fitScorer } from "./resource-scores.js";

const NAME = "NodeResourcesFit";

export const podCountConstraint: Constraint = {
  plugin: NAME,
  code: "too-many-pods",
  scope: "load",
  key: "",
  title: "PODS",
  wanted: "a free pod slot",
  subject: { type: "resource", name: "pods", amount: 1 },
  check: (node) => node.podCount < node.allocatable[PODS]!,
  observe: (node) => ({
    reason: "Too many pods",
    unresolvable: false,
    lasting: node.allocatable[PODS] === 0,
    found: `${node.podCount} of ${node.allocatable[PODS]}`,
    message: `node runs ${node.podCount} of at most ${node.allocatable[PODS]} pods`,
  }),
};

/** The field that asks for most of a resource. */
function largestRequestPath(spec: PodSpec, name: string): Path {
  if (spec.resources?.requests?.[name] !== undefined) return ["spec", "resources", "requests", name];
  let best: { path: Path; milli: bigint } = { path: ["spec", "runtimeClassName"], milli: 0n };
  for (const { container, path } of containersOf(spec)) {
    const milli = milliOf(container.resources?.requests?.[name]);
    if (milli > best.milli) best = { path: [...path, "resources", "requests", name], milli };
  }
  return best.path;
}

export function resourceConstraint({ name, index, amount }: Request, spec: PodSpec, release: Release): Constraint {
  const show = (value: number): string => formatAmount(name, Math.max(0, value));
  return {
    plugin: NAME,
    code: "insufficient-resource",
    scope: "load",
    key: `${name} ${amount}`,
    title: `${name} ${show(amount)}`,
    wanted: `${show(amount)} ${name}`,
    path: largestRequestPath(spec, name),
    subject: { type: "resource", name, amount },
    check: (node) => amount <= node.free(index),
    observe(node) {
      const allocatable = node.allocatable[index] ?? 0;
      const tooSmall = amount > allocatable;
      const found =
        allocatable === 0 ? "none" : tooSmall ? `${show(allocatable)} in all` : `${show(node.free(index))} free`;
      return {
        reason: `Insufficient ${name}`,
        unresolvable: tooSmall && release.oversizedRequestIsUnresolvable,
        lasting: tooSmall,
        found,
        message: `pod requests ${show(amount)} ${name}; node has ${found}${tooSmall ? "" : ` of ${show(allocatable)}`}`,
      };
    },
  };
}

export const nodeResourcesFit: Plugin = {
  name: NAME,
  filter({ pod, profile, cluster }) {
    const { ignoredResources, ignoredResourceGroups } = profile.fit;
    const ignored = (name: string): boolean =>
      isExtended(name) && (ignoredResources.includes(name) || ignoredResourceGroups.includes(name.split("/")[0]!));
    const constraints = pod.shape.requests
      .filter(({ name }) => !ignored(name))
      .map((request) => resourceConstraint(request, pod.shape.spec, cluster.controlPlane));
    return { constraints: [podCountConstraint, ...constraints], reportsEveryReason: true };
  },
  scorer: fitScorer,
};
