// A controller adopts what its selector matches and no other controller owns.
// Mirrors pkg/controller/controller_ref_manager.go.
import type { Change, Cluster } from "../cluster/cluster.js";
import { makeShape } from "../cluster/pod-shape.js";
import type { Pod } from "../cluster/pod.js";
import { controllerOf, type KubeObject, type Labels } from "../../kube/meta.js";
import { requirementsOfLabels, selects, toSelector, type Selector } from "../../kube/selector.js";
import type { ReplicaSet } from "../../kube/workloads.js";

const POD_ADOPTERS = ["ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet"];

export function selectorOf(owner: KubeObject): Selector {
  const { selector, template } = (owner as ReplicaSet).spec;
  return owner.kind === "ReplicationController"
    ? requirementsOfLabels((selector as Labels | undefined) ?? template.metadata?.labels)
    : toSelector(selector);
}

function isNamedFor(owner: KubeObject, pod: Pod): boolean {
  return owner.kind !== "StatefulSet" || /^(.*)-\d+$/.exec(pod.name)?.[1] === owner.metadata.name;
}

export function orphanPodsOf(cluster: Cluster, owner: KubeObject): Pod[] {
  const mayAdopt = POD_ADOPTERS.includes(owner.kind) && cluster.pods.hasOrphansIn(owner.metadata.namespace!);
  const selector = mayAdopt ? selectorOf(owner) : undefined;
  // The API server refuses an empty selector, so it comes from an incomplete dump.
  if (!selector?.length) return [];
  return cluster.pods
    .shapesMatching(owner.metadata.namespace!, selector)
    .flatMap((shape) => (shape.owner ? [] : [...cluster.pods.ofShape(shape)]))
    .filter((pod) => !pod.terminating && isNamedFor(owner, pod));
}

/** The controllers that would adopt a pod that has none. */
export function adoptersOf(cluster: Cluster, pod: Pod): KubeObject[] {
  const { namespace, labels } = pod.shape;
  return POD_ADOPTERS.flatMap((kind) => cluster.objects.list(kind, namespace)).filter(
    (owner) => selects(selectorOf(owner), labels) && isNamedFor(owner, pod),
  );
}

/** The Deployments that would adopt a ReplicaSet that has no controller. */
export function deploymentsAdopting(cluster: Cluster, { kind, metadata }: KubeObject): KubeObject[] {
  if (kind !== "ReplicaSet" || controllerOf(metadata)) return [];
  return cluster.objects
    .list("Deployment", metadata.namespace)
    .filter((deployment) => selects(selectorOf(deployment), metadata.labels ?? {}));
}

export function adopted(cluster: Cluster, pod: Pod, { apiVersion, kind, metadata: { name } }: KubeObject): Pod {
  const shape = makeShape({ ...pod.shape, owner: { apiVersion, kind, name } }, cluster.controlPlane);
  return { ...pod, shape };
}

const namespaceIfOrphan = ({ metadata }: KubeObject): string[] => (controllerOf(metadata) ? [] : [metadata.namespace!]);

export function orphanReplicaSetsIn({ objects }: Cluster, namespace: string): ReadonlySet<KubeObject> {
  return objects.keyed("ReplicaSet", namespaceIfOrphan, namespace);
}

export function adoptReplicaSets(cluster: Cluster, owner: KubeObject): Change[] {
  const { apiVersion, kind, metadata } = owner;
  const orphans = orphanReplicaSetsIn(cluster, metadata.namespace!);
  const selector = orphans.size > 0 ? selectorOf(owner) : undefined;
  if (!selector?.length) return [];
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, controller: true }];
  return [...orphans]
    .filter((set) => !set.metadata.deletionTimestamp && selects(selector, set.metadata.labels ?? {}))
    .map((set) => ({ type: "put", object: { ...set, metadata: { ...set.metadata, ownerReferences } } }));
}
