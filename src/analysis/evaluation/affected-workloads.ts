import type { Cluster } from "../../engine/cluster/cluster.js";
import { topOwnerOf, workloadIdOf } from "../../engine/cluster/ownership.js";
import type { Applied } from "../../engine/controllers/apply.js";
import { admissionOf } from "../../engine/queues/admissions.js";
import { LAST_APPLIED_ANNOTATION } from "../../kube/apply-merge.js";
import { isModelled } from "../../kube/kinds.js";
import { KUEUE_KINDS } from "../../kube/kueue.js";
import { parseId, valueAt, type KubeObject } from "../../kube/meta.js";
import type { ReplicaCounts } from "../state/results.js";
import type { History } from "../state/history.js";
import type { Effect, Prepared } from "../steps/verbs/verb.js";

/** Kinds that decide whether a pod can be created or placed again, though no pod moves when they change. */
const ADMITTING_KINDS = new Set([
  "Namespace",
  "LimitRange",
  "ResourceQuota",
  "ServiceAccount",
  "PersistentVolumeClaim",
  "PriorityClass",
  "RuntimeClass",
  "ValidatingAdmissionPolicy",
  "ValidatingAdmissionPolicyBinding",
]);

/** A new object of the other admitting kinds only lets more pods in. A namespace may be new only to the dump. */
const RESTRICTS_WHEN_NEW = /^(Namespace|LimitRange|ResourceQuota|ValidatingAdmissionPolicy(Binding)?)$/;

/** Most applies change nothing. */
function isChange({ object, live }: Applied): boolean {
  const content = ({ metadata: { labels, annotations }, ...rest }: KubeObject): string =>
    JSON.stringify([rest, labels ?? {}, { ...annotations, [LAST_APPLIED_ANNOTATION]: undefined }]);
  return !live || content(object) !== content(live);
}

/** Whether applying the object can keep out a pod that got in before. */
function mayRestrict(applied: Applied): boolean {
  const { object, live } = applied;
  if (!ADMITTING_KINDS.has(object.kind)) return false;
  return live ? isChange(applied) : RESTRICTS_WHEN_NEW.test(object.kind) || valueAt(object, ["globalDefault"]) === true;
}

function isQueued(cluster: Cluster, id: string): boolean {
  const object = cluster.objects.withId(id);
  return object !== undefined && admissionOf(cluster, object) !== undefined;
}

export interface StepRecord {
  step: Prepared;
  effect: Effect;
  histories: ReadonlyMap<string, History>;
  /** As `WorkQueue.touched`. */
  touched: ReadonlySet<string>;
}

export function nodeNamesIn(touched: ReadonlySet<string>): string[] {
  return [...touched].filter((id) => id.startsWith("Node/")).map((id) => parseId(id).name);
}

/** The ids of the workloads that a step can have affected, so that the rest need no look. Some may be of no workload. */
export function affectedWorkloads(
  cluster: Cluster,
  allCounts: () => ReadonlyMap<string, ReplicaCounts>,
  record: StepRecord,
): Set<string> {
  const { step, effect, histories, touched } = record;
  const ids = new Set(histories.keys());
  const accepted = (effect.applied ?? []).filter(({ problems }) => problems.length === 0);
  for (const { id } of accepted) ids.add(id);
  for (const id of touched) ids.add(topOwnerOf(cluster, id));

  const nodes = nodeNamesIn(touched);
  const isCordon = step.verb === "cordon" || step.verb === "drain";
  for (const pod of nodes.flatMap((name) => cluster.boundTo(name)))
    if (!isCordon || pod.shape.owner?.kind !== "DaemonSet") ids.add(workloadIdOf(cluster, pod));
  const altered = accepted.filter((it) => isModelled(it.object) && isChange(it)).map(({ id }) => id);
  const shared = [...(effect.deleted ?? []), ...altered].map(parseId);
  // A workload that lacks pods may have depended on these nodes, or on a pool or a class, which have no namespace.
  if ((nodes.length > 0 && !isCordon) || shared.some(({ namespace }) => namespace === undefined))
    for (const [id, { scheduled, desired }] of allCounts()) if (scheduled === 0 || scheduled < desired) ids.add(id);
  if (shared.some(({ kind }) => KUEUE_KINDS.includes(kind)))
    for (const id of allCounts().keys()) if (isQueued(cluster, id)) ids.add(id);

  const changed = [...(effect.deleted ?? []), ...accepted.filter(mayRestrict).map(({ id }) => id)].map(parseId);
  const namespaces = new Set(
    changed
      .filter(({ kind }) => ADMITTING_KINDS.has(kind))
      .map((it) => (it.kind === "Namespace" ? it.name : it.namespace)),
  );
  if (namespaces.size > 0)
    for (const id of allCounts().keys())
      if (namespaces.has(undefined) || namespaces.has(parseId(id).namespace)) ids.add(id);
  return ids;
}
