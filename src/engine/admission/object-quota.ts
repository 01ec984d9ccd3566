// Quotas on everything but pods: storage, Services and object counts. Mirrors pkg/quota/v1/evaluator/core.
import { isModelled, pluralOf } from "../../kube/kinds.js";
import { compareText, groupOf, idOf, valueAt, type KubeObject } from "../../kube/meta.js";
import type { ResourceQuota, Service } from "../../kube/objects.js";
import { formatMilli, milliOf, type Quantity } from "../../kube/quantity.js";
import { totalsOf, type Totals } from "../../kube/resources.js";
import { valueMeets } from "../../kube/selector.js";
import { CLAIM, classNameOf } from "../../kube/storage.js";
import type { Cluster } from "../cluster/cluster.js";
import type { ObservedNamespace } from "../cluster/observation.js";
import type { Ruling } from "./problem.js";

const SIZE = ["spec", "resources", "requests", "storage"];
/** These are also counted without the prefix `count/`. */
const COUNTED_BY_NAME = ["Service", "ReplicationController", "ResourceQuota", "Secret", "ConfigMap", CLAIM];

function claimUsage(claim: KubeObject): Record<string, Quantity> {
  const own = { persistentvolumeclaims: 1, "requests.storage": (valueAt(claim, SIZE) as Quantity | undefined) ?? 0 };
  const prefix = `${classNameOf(claim)}.storageclass.storage.k8s.io/`;
  return { ...own, ...Object.fromEntries(Object.entries(own).map(([name, amount]) => [prefix + name, amount])) };
}

function serviceUsage({ spec: { type, ports = [] } = {} }: Service, allocates: unknown): Record<string, Quantity> {
  const isBalancer = type === "LoadBalancer";
  const open =
    type === "NodePort" || isBalancer ? ports.filter((it) => !isBalancer || allocates !== false || it.nodePort) : [];
  return { "services.loadbalancers": Number(isBalancer), "services.nodeports": open.length };
}

function usageOf(object: KubeObject): Totals {
  const { kind, apiVersion } = object;
  const resource = [pluralOf(kind), groupOf(apiVersion)].filter(Boolean).join(".");
  return totalsOf({
    [`count/${resource}`]: 1,
    ...(COUNTED_BY_NAME.includes(kind) && { [resource]: 1 }),
    ...(kind === CLAIM && claimUsage(object)),
    ...(kind === "Service" && serviceUsage(object, valueAt(object, ["spec", "allocateLoadBalancerNodePorts"]))),
  });
}

/** The one scope that is not about pods is that of claims. */
function inScope({ spec }: ResourceQuota, object: KubeObject): boolean {
  const named = (spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: "Exists" }));
  const className = valueAt(object, ["spec", "volumeAttributesClassName"]) as string | undefined;
  return [...named, ...(spec?.scopeSelector?.matchExpressions ?? [])].every(
    (scope) =>
      object.kind === CLAIM &&
      scope.scopeName === "VolumeAttributesClass" &&
      valueMeets({ key: "", ...scope }, className),
  );
}

const objectsIn = ({ objects }: ObservedNamespace): KubeObject[] => [...objects.values()];

/** @param earlier Objects of the same kind that are created just before this one, and are not in the cluster yet. */
export function checkObjectQuotas(
  cluster: Cluster,
  object: KubeObject,
  live: KubeObject | undefined,
  earlier: readonly KubeObject[] = [],
): Ruling {
  const ruling: Ruling = { problems: [], doubts: [] };
  const {
    kind,
    metadata: { namespace },
  } = object;
  const quotas = namespace && kind !== "Pod" ? cluster.objects.list<ResourceQuota>("ResourceQuota", namespace) : [];
  for (const quota of quotas.filter((it) => inScope(it, object)).sort((a, b) => compareText(idOf(a), idOf(b)))) {
    for (const [name, hard] of totalsOf(quota.spec?.hard)) {
      const sum = (objects: readonly KubeObject[]): bigint =>
        objects.reduce(
          (all, it) => all + ((it.kind === kind && inScope(quota, it) && usageOf(it).get(name)) || 0n),
          0n,
        );
      const wanted = sum([object]) - sum(live ? [live] : []);
      if (wanted <= 0n) continue;
      // The quota also counts what berth has not read, such as Secrets and the ReplicaSets of old revisions.
      const unseen = milliOf(quota.status?.used?.[name]) - sum(cluster.observed().about(namespace!, objectsIn));
      const used = sum([...cluster.objects.list(kind, namespace), ...earlier]) + (unseen > 0n ? unseen : 0n);
      if (used + wanted <= hard) continue;
      const show = (milli: bigint): string => formatMilli(name.endsWith("storage") ? "storage" : "", milli);
      const allows = `ResourceQuota ${quota.metadata.name} allows ${show(hard)} ${name}`;
      const mayExist =
        unseen > 0n && !live && !object.metadata.ownerReferences && !(isModelled(object) && cluster.captured(kind));
      if (mayExist) ruling.doubts.push(`${allows}, and berth cannot see whether this ${kind} is among those in use`);
      else {
        const message = `${allows}, with ${show(used)} in use; ${kind} ${object.metadata.name} needs ${show(wanted)}${live ? " more" : ""}`;
        const path = name.endsWith("requests.storage") ? SIZE : ["kind"];
        ruling.problems.push({ by: "ResourceQuota", source: idOf(quota), path, message });
      }
    }
  }
  return ruling;
}
