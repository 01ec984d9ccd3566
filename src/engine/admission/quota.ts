import type { Cluster } from "../cluster/cluster.js";
import type { ObservedNamespace } from "../cluster/observation.js";
import { writtenTerms, type PodShape } from "../cluster/pod-shape.js";
import { isActive } from "../cluster/pod.js";
import { compareText, idOf, type KubeObject, type Path } from "../../kube/meta.js";
import type { ResourceQuota } from "../../kube/objects.js";
import { containersOf, type PodSpec } from "../../kube/pod-spec.js";
import { formatMilli, milliOf } from "../../kube/quantity.js";
import {
  isBestEffort,
  isExtended,
  podLimits,
  podRequests,
  totalsOf,
  type Side,
  type Totals,
} from "../../kube/resources.js";
import { valueMeets } from "../../kube/selector.js";
import { sameValue } from "../../kube/template-identity.js";
import type { Problem } from "./problem.js";

const usages = new WeakMap<PodShape, Totals>();

/** What one pod takes, under each name that a quota can use. */
function usageOf(shape: PodShape): Totals {
  let usage = usages.get(shape);
  if (usage) return usage;
  usage = totalsOf({ pods: 1, "count/pods": 1 });
  for (const [name, milli] of podRequests(shape.spec)) {
    usage.set(`requests.${name}`, milli);
    if (!isExtended(name)) usage.set(name, milli);
  }
  const limits = podLimits(shape.spec);
  for (const name of ["cpu", "memory", "ephemeral-storage"]) usage.set(`limits.${name}`, limits.get(name) ?? 0n);
  usages.set(shape, usage);
  return usage;
}

function inScope(quota: ResourceQuota, { spec }: PodShape): boolean {
  const scopes = [
    ...(quota.spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: "Exists" })),
    ...(quota.spec?.scopeSelector?.matchExpressions ?? []),
  ];
  return scopes.every((scope) => {
    switch (scope.scopeName) {
      case "Terminating":
        return spec.activeDeadlineSeconds !== undefined;
      case "NotTerminating":
        return spec.activeDeadlineSeconds === undefined;
      case "BestEffort":
        return isBestEffort(spec);
      case "NotBestEffort":
        return !isBestEffort(spec);
      case "PriorityClass":
        return valueMeets({ key: "", ...scope }, spec.priorityClassName || undefined);
      case "CrossNamespacePodAffinity":
        return writtenTerms(spec).some(({ term }) => term.namespaceSelector || term.namespaces?.length);
      default:
        return false;
    }
  });
}

export function usedOf(cluster: Cluster, quota: ResourceQuota, name: string): bigint {
  // Without the pods, the quota's own record of them is the best there is.
  let used = cluster.captured("Pod") ? 0n : milliOf(quota.status?.used?.[name]);
  for (const shape of cluster.pods.shapesMatching(quota.metadata.namespace!, [])) {
    if (!inScope(quota, shape)) continue;
    let count = 0;
    // A pod that cannot finish terminating, as on a dead node, gives its quota back once its grace period is over.
    for (const pod of cluster.pods.ofShape(shape)) if (name === "count/pods" || isActive(pod)) count++;
    used += BigInt(count) * (usageOf(shape).get(name) ?? 0n);
  }
  return used;
}

function sideOf(name: string): [side: Side, resource: string] {
  return name.startsWith("limits.") ? ["limits", name.slice(7)] : ["requests", name.replace(/^requests\./, "")];
}

function fieldFor(spec: PodSpec, name: string): Path {
  const [side, resource] = sideOf(name);
  const at = containersOf(spec).find(({ container }) => container.resources?.[side]?.[resource] !== undefined);
  return at ? [...at.path, "resources", side, resource] : ["spec"];
}

/**
 * Whether the namespace's quotas let one more such pod be created.
 * @param now Otherwise, whether a new or changed quota would even if nothing else used it.
 */
export function checkQuotas(cluster: Cluster, shape: PodShape, now = true): Problem[] {
  const quotas = cluster.objects.list<ResourceQuota>("ResourceQuota", shape.namespace);
  if (quotas.length === 0) return [];
  return quotas
    .filter((quota) => inScope(quota, shape) && (now || isChanged(cluster, quota)))
    .sort((a, b) => compareText(idOf(a), idOf(b)))
    .flatMap((quota) =>
      [...totalsOf(quota.spec?.hard)].flatMap(([name, hard]) =>
        checkOne(now ? cluster : undefined, shape, quota, name, hard),
      ),
    );
}

const quotasSeen = ({ objects }: ObservedNamespace): KubeObject[] =>
  [...objects.values()].filter(({ kind }) => kind === "ResourceQuota");

/** Pods run under a quota as it was read, so something that berth cannot see may make them satisfy it. */
function isChanged(cluster: Cluster, { metadata, spec }: ResourceQuota): boolean {
  const seen = cluster.observed().about(metadata.namespace!, quotasSeen) as ResourceQuota[];
  return !seen.some((it) => it.metadata.name === metadata.name && sameValue(it.spec, spec));
}

/** @param cluster Without it, nothing counts as in use. */
function checkOne(
  cluster: Cluster | undefined,
  shape: PodShape,
  quota: ResourceQuota,
  name: string,
  hard: bigint,
): Problem[] {
  const { spec } = shape;
  const [side, resource] = sideOf(name);
  const from = { by: "ResourceQuota", source: idOf(quota) };
  const subject = `ResourceQuota ${quota.metadata.name}`;
  const hasPodLevel = Object.keys({ ...spec.resources?.requests, ...spec.resources?.limits }).length > 0;
  const silent =
    (resource === "cpu" || resource === "memory") && !hasPodLevel
      ? containersOf(spec).find(({ container }) => container.resources?.[side]?.[resource] === undefined)
      : undefined;
  if (silent) {
    const message = `${subject} counts ${name}, which container ${silent.container.name} does not set`;
    return [{ ...from, path: [...silent.path, "resources", side, resource], message }];
  }
  const wanted = usageOf(shape).get(name) ?? 0n;
  const used = wanted === 0n || !cluster ? 0n : usedOf(cluster, quota, name);
  if (wanted === 0n || used + wanted <= hard) return [];
  const show = (milli: bigint): string => formatMilli(name, milli);
  const inUse = cluster ? `, with ${show(used)} in use` : "";
  const message = `${subject} allows ${show(hard)} ${name}${inUse}; the pod needs ${show(wanted)}`;
  return [{ ...from, path: fieldFor(spec, name), message, passing: wanted <= hard }];
}
