import type { Cluster } from "../cluster/cluster.js";
import { asSeen, type ObservedNamespace } from "../cluster/observation.js";
import type { PodSpec } from "../../kube/pod-spec.js";
import { objectId } from "../../kube/meta.js";
import { WORKLOAD_KINDS } from "../../kube/workload-kinds/index.js";
import type { Draft } from "./draft.js";
import type { Problem } from "./problem.js";

export const NAMESPACE_ADMISSION = "NamespaceLifecycle";

const BUILT_IN = ["default", "kube-system", "kube-public", "kube-node-lease"];

/** Why nothing can be created in the namespace. Undefined if something can, or the snapshot cannot tell. */
export function namespaceFault(cluster: Cluster, name: string): "missing" | "terminating" | undefined {
  const namespace = cluster.objects.get("Namespace", undefined, name);
  if (namespace) return namespace.metadata.deletionTimestamp ? "terminating" : undefined;
  if (!cluster.captured("Namespace") || BUILT_IN.includes(name)) return undefined;
  // A dump may hold some Namespaces and the workloads of others.
  const isLivedIn =
    cluster.pods.matching(name, []).some((pod) => !pod.simulated) ||
    WORKLOAD_KINDS.some((kind) => cluster.objects.list(kind, name).some(({ metadata }) => metadata.uid));
  return isLivedIn ? undefined : "missing";
}

/** Whether a dump that was taken without Namespaces shows many things, and nothing in this one. */
export function isUnseenNamespace(cluster: Cluster, name: string): boolean {
  if (cluster.captured("Namespace") || BUILT_IN.includes(name) || cluster.objects.get("Namespace", undefined, name))
    return false;
  const { pods, objects } = cluster.observed().about(name, asSeen);
  // Every cluster runs something in kube-system, so a dump without that is of only some namespaces.
  const isOfAll = WORKLOAD_KINDS.some((kind) =>
    cluster.objects.list(kind, "kube-system").some((it) => it.metadata.uid),
  );
  return isOfAll && pods.length + objects.size === 0;
}

export function checkNamespace({ cluster, namespace }: Draft): Problem[] {
  const fault = namespaceFault(cluster, namespace);
  if (!fault) return [];
  const message =
    fault === "missing" ? `there is no namespace ${namespace}` : `namespace ${namespace} is being deleted`;
  return [
    { by: NAMESPACE_ADMISSION, path: ["metadata"], message, source: objectId("Namespace", undefined, namespace) },
  ];
}

/** Every namespace has the account `default`, so a dump without it has left out that namespace's accounts. */
function knowsAccounts(cluster: Cluster, namespace: string): boolean {
  if (!cluster.captured("ServiceAccount")) return false;
  const home = cluster.objects.get("Namespace", undefined, namespace);
  const isNew = home !== undefined && !home.metadata.uid && !home.metadata.creationTimestamp;
  return isNew || cluster.objects.get("ServiceAccount", namespace, "default") !== undefined;
}

/** The account that a pod names, unless berth has seen it. */
function absentAccount(
  cluster: Cluster,
  namespace: string,
  spec: PodSpec,
): { field: string; name: string } | undefined {
  const field = spec.serviceAccountName ? "serviceAccountName" : "serviceAccount";
  const name = spec[field];
  return !name || name === "default" || cluster.objects.get("ServiceAccount", namespace, name)
    ? undefined
    : { field, name };
}

function accountsInUse({ samples }: ObservedNamespace): Set<string | undefined> {
  return new Set(samples.map(({ shape: { spec } }) => spec.serviceAccountName || spec.serviceAccount));
}

/** The account that a pod names, if the dump shows neither that it exists nor that it does not. */
export function unseenAccount(cluster: Cluster, namespace: string, spec: PodSpec): ReturnType<typeof absentAccount> {
  const account = knowsAccounts(cluster, namespace) ? undefined : absentAccount(cluster, namespace, spec);
  return account && !cluster.observed().about(namespace, accountsInUse).has(account.name) ? account : undefined;
}

export function checkServiceAccount({ cluster, namespace, spec }: Draft): Problem[] {
  const account = absentAccount(cluster, namespace, spec);
  if (!account || !knowsAccounts(cluster, namespace)) return [];
  const { field, name } = account;
  const message = `there is no ServiceAccount ${name} in ${namespace}`;
  return [
    { by: "ServiceAccount", path: ["spec", field], message, source: objectId("ServiceAccount", namespace, name) },
  ];
}
