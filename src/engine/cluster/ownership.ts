import { idOf, labelOf, objectId, type KubeObject, type Labels } from "../../kube/meta.js";
import { requirementsOfLabels, selects } from "../../kube/selector.js";
import { builtInFormOf } from "../../kube/workload-kinds/custom-resources.js";
import { storedNameOf } from "../../kube/workload-kinds/index.js";
import { OPERATOR_FORMS } from "../../kube/workload-kinds/operators/index.js";
import { isOperated, makesPods, templatePathOf } from "../../kube/workloads.js";
import type { Cluster } from "./cluster.js";
import type { Pod } from "./pod.js";
import type { PodShape } from "./pod-shape.js";
import { podsIn, type ShapePods } from "./shape-pods.js";
import { NO_ITEMS } from "./set-index.js";

/** Owner references can form a circle, so a walk along them ends here. */
const MAX_OWNERS = 6;

const LINKED_FORMS = OPERATOR_FORMS.filter(({ nameLabel }) => nameLabel).map((form) => ({
  kind: storedNameOf({ ...form, custom: true }),
  nameLabel: form.nameLabel!,
  others: requirementsOfLabels(form.nameLabelWith),
}));

const LINKED_KINDS = LINKED_FORMS.map(({ kind }) => kind);
const hasNoLinked = (cluster: Cluster): boolean => cluster.stamp(LINKED_KINDS) === 0;

const named = new WeakMap<Labels, { kind: string; name: string }[]>();

/** The id of the custom resource that a pod's labels name, if the cluster has it. */
export function operatorNamedBy(cluster: Cluster, namespace: string, labels: Labels | undefined): string | undefined {
  if (!labels || cluster.derived(hasNoLinked, LINKED_KINDS)) return undefined;
  const { objects } = cluster;
  let candidates = named.get(labels);
  if (!candidates) {
    candidates = LINKED_FORMS.flatMap(({ kind, nameLabel, others }) => {
      const name = labelOf(labels, nameLabel);
      return name !== undefined && selects(others, labels) ? { kind, name } : [];
    });
    named.set(labels, candidates);
  }
  for (const { kind, name } of candidates) {
    const object = objects.get(kind, namespace, name);
    if (object && isOperated(object)) return objectId(kind, namespace, name);
  }
  return undefined;
}

/** The id of the topmost owner of an object that makes pods; the object's own if it has none. */
export function topOwnerOf({ owners }: Cluster, id: string): string {
  let top = id;
  for (let at = owners.get(id)?.owner, hops = 0; at && hops < MAX_OWNERS; at = at.owner, hops++)
    if (at.object && makesPods(at.object)) top = at.id;
  return top;
}

/** The id of the workload that an object is part of, given the labels of its pods. */
export function workloadIdAbove(cluster: Cluster, id: string, namespace: string, labels: Labels | undefined): string {
  return topOwnerOf(cluster, operatorNamedBy(cluster, namespace, labels) ?? id);
}

const newWorkloadIds = (): WeakMap<PodShape, { asOf: number; id: string }> => new WeakMap();

/** The id of the object that a user edits to change this pod: its Deployment, say, or the bare pod itself. */
export function workloadIdOf(cluster: Cluster, pod: Pod): string {
  const { owner, ownerId, namespace, labels } = pod.shape;
  if (ownerId === undefined || owner?.kind === "Node") return pod.id;
  const known = cluster.derived(newWorkloadIds, []);
  const { changesBesideNodes } = cluster.objects;
  let entry = known.get(pod.shape);
  if (entry?.asOf !== changesBesideNodes)
    known.set(
      pod.shape,
      (entry = { asOf: changesBesideNodes, id: workloadIdAbove(cluster, ownerId, namespace, labels) }),
    );
  return entry.id;
}

/** The id of the object that holds the pod's replica count. Unlike its workload, that is never an operator's. */
export function controllerIdOf({ objects }: Cluster, pod: Pod): string {
  const { owner, ownerId } = pod.shape;
  if (ownerId === undefined || owner?.kind === "Node") return pod.id;
  const parent = objects.withId(objects.ownerOf(ownerId) ?? "");
  return parent && templatePathOf(parent) ? idOf(parent) : ownerId;
}

export function descendantsOf({ objects }: Cluster, id: string): KubeObject[] {
  const found = new Set(objects.childrenOf(id));
  for (const object of found) for (const child of objects.childrenOf(idOf(object))) found.add(child);
  return [...found];
}

function podsOfOperator(cluster: Cluster, object: KubeObject): Pod[] {
  const { name, namespace } = object.metadata;
  const id = idOf(object);
  const { nameLabel } = builtInFormOf(object) ?? {};
  const owned = [id, ...descendantsOf(cluster, id).map(idOf)].flatMap((owner) => cluster.pods.ownedBy(owner));
  const labelled = nameLabel ? cluster.pods.matching(namespace!, requirementsOfLabels({ [nameLabel]: name })) : [];
  const nameOn = ({ shape }: Pod): string | undefined =>
    shape.owner && operatorNamedBy(cluster, namespace!, shape.labels);
  return [
    ...new Set([...owned.filter((pod) => (nameOn(pod) ?? id) === id), ...labelled.filter((pod) => nameOn(pod) === id)]),
  ];
}

const REVISION_KINDS = ["ReplicaSet", "Job", "ReplicationController"];

/** A workload's pods of every revision, finished and terminating ones too. */
export function podsOfWorkload(cluster: Cluster, id: string): Pod[] {
  const bare = id.startsWith("Pod/") && cluster.pods.get(id);
  if (bare) return [bare];
  const object = cluster.objects.withId(id);
  return object && isOperated(object) ? podsOfOperator(cluster, object) : podsIn(groupsBelow(cluster, id));
}

/** The pods that an object owns itself or through its revisions, by shape. */
export function groupsBelow({ owners }: Cluster, id: string): ShapePods[] {
  const { groups: own = NO_ITEMS, children = NO_ITEMS } = owners.get(id) ?? {};
  const groups: ShapePods[] = [];
  for (const group of own) groups.push(group);
  for (const child of children)
    if (REVISION_KINDS.includes(child.object!.kind)) for (const group of child.groups ?? NO_ITEMS) groups.push(group);
  // A list that was pushed to has room for sixteen more, and thousands of these are kept.
  return groups.slice();
}
