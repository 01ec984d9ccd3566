// Mirrors pkg/scheduler/framework/plugins/noderesources/fit.go.
import type { Request } from "../../cluster/pod-shape.js";
import type { Path } from "../../../kube/meta.js";
import { containersOf, type PodSpec } from "../../../kube/pod-spec.js";
import { formatAmount, milliOf } from "../../../kube/quantity.js";
import type { Release } from "../../../kube/release.js";
import { isExtended } from "../../../kube/resources.js";
import type { Constraint, Plugin } from "../plugin.js";
import { fitScorer } from "./resource-scores.js";
import { Memo } from "../../../util/memo.js";

const NAME = "NodeResourcesFit";

export const podCountConstraint: Constraint = {
  plugin: NAME,
  code: "too-many-pods",
  scope: "load",
  key: "",
  title: "PODS",
  wanted: "a free pod slot",
  subject: { type: "resource", name: "pods", amount: 1 },
  check: (node) => node.podCount < node.podLimit,
  observe: (node) => ({
    reason: "Too many pods",
    unresolvable: false,
    lasting: node.podLimit === 0,
    found: `${node.podCount} of ${node.podLimit}`,
    message: `node runs ${node.podCount} of at most ${node.podLimit} pods`,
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

/** Thousands of workloads have the same few. */
const compiledBefore = new Memo<string, Constraint>(4096);

export function resourceConstraint(request: Request, spec: PodSpec, release: Release): Constraint {
  const path = largestRequestPath(spec, request.name);
  const key = `${request.name} ${request.amount} ${path[1]} ${path[2]} ${release.oversizedRequestIsUnresolvable}`;
  return compiledBefore.get(key, () => compileRequest(request, path, release));
}

function compileRequest(
  { name, index, amount }: Request,
  path: Path,
  { oversizedRequestIsUnresolvable }: Release,
): Constraint {
  const show = (value: number): string => formatAmount(name, Math.max(0, value));
  const wanted = `${show(amount)} ${name}`;
  const [reason, asked] = [`Insufficient ${name}`, `pod requests ${wanted}; node has `];
  return {
    plugin: NAME,
    code: "insufficient-resource",
    scope: "load",
    key: `${name} ${amount}`,
    title: `${name} ${show(amount)}`,
    wanted,
    path,
    subject: { type: "resource", name, amount },
    seesResource: index,
    check: (node) => amount <= node.free(index),
    observe(node) {
      const allocatable = node.allocatable[index] ?? 0;
      const tooSmall = amount > allocatable;
      const found =
        allocatable === 0 ? "none" : tooSmall ? `${show(allocatable)} in all` : `${show(node.free(index))} free`;
      return {
        reason,
        unresolvable: tooSmall && oversizedRequestIsUnresolvable,
        lasting: tooSmall,
        found,
        message: `${asked}${found}${tooSmall ? "" : ` of ${show(allocatable)}`}`,
      };
    },
  };
}

export const nodeResourcesFit: Plugin = {
  name: NAME,
  readsOnlyNeeds: true,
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
