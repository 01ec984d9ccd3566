import type { Problem } from "../admission/problem.js";
import { admitObject } from "../admission/admit-object.js";
import type { Cluster } from "../cluster/cluster.js";
import { LAST_APPLIED_ANNOTATION, lastAppliedOf, mergeApplied } from "../../kube/apply-merge.js";
import { compareText, idOf, valueAt, type KubeObject, type Path } from "../../kube/meta.js";
import type { PodObject } from "../../kube/pod-spec.js";
import { isComplete, withheldLike } from "../../kube/redaction/withheld.js";
import { templatedKind } from "../../kube/workload-kinds/index.js";
import { type Deployment, makesPods, templatePathOf, withContainers, type CronJob } from "../../kube/workloads.js";
import { admitClaim, retryClaims } from "./claims.js";
import { activePodsOf, type Action } from "./controller.js";
import { operatorChanges } from "./operators/apply-operated.js";
import { referenceOf, rolloutsReferringTo, withTemplateOf } from "./argo/workload-ref.js";
import { startNextRun } from "./job.js";
import { rescaledTarget, scalerOf, withinBounds } from "./pod-autoscaler.js";
import { emptiedReplicaSets, adoption, revised } from "./revisions.js";
import { bareOrder } from "./workload.js";
import { extended } from "../../util/extended.js";

/** A manifest's object, with its namespace filled in. */
export interface Submission {
  object: KubeObject;
  /** The fields that it sets to null. */
  nulls?: readonly Path[];
  /** The manifest as it was last applied, where git tells. */
  previous?: KubeObject;
}

export interface Applied {
  id: string;
  /** As the cluster would hold it; as submitted if it is refused. */
  object: KubeObject;
  /** The object that it updates. */
  live: KubeObject | undefined;
  /** Why the API server refuses the object. Paths start at its root. */
  problems: Problem[];
  /** Why it may refuse it after all. */
  doubts?: string[];
  actions: Action[];
}

const STAGES: Record<string, number> = {
  Namespace: -1,
  LimitRange: -1,
  ResourceQuota: -1,
  PersistentVolumeClaim: 1,
};

/** Manifests apply as a set: what others refer to comes first, and file order never matters. */
export function inApplyOrder<T extends Submission>(submissions: readonly T[]): T[] {
  const stage = ({ object }: T): number =>
    referenceOf(object) ? 3 : makesPods(object) ? 2 : (STAGES[object.kind] ?? 0);
  return submissions.toSorted((a, b) => stage(a) - stage(b) || compareText(idOf(a.object), idOf(b.object)));
}

/** Deployment tools delete a hook before they run it again. */
function isRecreated({ metadata: { annotations } }: KubeObject): boolean {
  return Boolean(annotations?.["helm.sh/hook"] ?? annotations?.["argocd.argoproj.io/hook"]);
}

/** The object that a manifest updates. */
export function liveObjectOf(cluster: Cluster, manifest: KubeObject): KubeObject | undefined {
  const id = idOf(manifest);
  const existing = cluster.objects.withId(id) ?? cluster.pods.get(id)?.object;
  return isRecreated(manifest) && ["Job", "Pod"].includes(manifest.kind) ? undefined : existing;
}

/** A snapshot withholds part of kubectl's record of the last apply, and Helm and Flux keep theirs elsewhere. */
function withRecord(live: KubeObject, previous: KubeObject | undefined): KubeObject {
  if (!previous || (isComplete(live) && lastAppliedOf(live))) return live;
  const annotations = { ...live.metadata.annotations, [LAST_APPLIED_ANNOTATION]: JSON.stringify(previous) };
  return { ...live, metadata: { ...live.metadata, annotations } };
}

/** What `kubectl apply` of one object would do. */
export function planApply(cluster: Cluster, { object: manifest, nulls, previous }: Submission): Applied {
  const id = idOf(manifest);
  const source = cluster.objects.withId(referenceOf(manifest) ?? "");
  // A custom resource may lack its template, and then there is nothing to simulate.
  if (templatedKind(manifest.kind)?.custom && !templatePathOf(withTemplateOf(manifest, source)))
    return { id, object: manifest, live: undefined, problems: [], actions: [] };
  const existing = liveObjectOf(cluster, manifest);
  const live = existing && withRecord(existing, previous);
  const whole = withContainers(live ? mergeApplied(live, manifest, nulls) : created(manifest));
  const merged = live ? withheldLike(live, manifest, whole, cluster.controlPlane.snapshotKey) : whole;
  const { problems, doubts } = admitObject(cluster, { manifest, live, whole, comparable: merged });
  if (problems.length > 0) return { id, object: manifest, live, problems, actions: [] };
  const stored = withinBounds(withTemplateOf(merged, source), scalerOf(cluster, id));
  const object = live ? revised(live, stored, activePodsOf(cluster, live)) : stored;
  const actions: Action[] =
    object.kind === "Pod" ? podActions(cluster, object as PodObject, live) : objectChanges(cluster, object, live);
  actions.push(...operatorChanges(cluster, object, live));
  for (const other of dependentsAfter(cluster, object)) actions.push({ type: "put", object: other });
  return { id, object, live, problems, doubts, actions };
}

/** Other workloads, as they are once their controllers have seen `object`. */
function dependentsAfter(cluster: Cluster, object: KubeObject): KubeObject[] {
  const rollouts = rolloutsReferringTo(cluster, object).map((it) => revised(it, withTemplateOf(it, object)));
  return [...rescaledTarget(cluster, object), ...rollouts];
}

/** The server ignores the status of a new object, except a node's. */
function created(manifest: KubeObject): KubeObject {
  const annotations = extended(manifest.metadata.annotations, { [LAST_APPLIED_ANNOTATION]: JSON.stringify(manifest) });
  const status = manifest.kind === "Node" ? valueAt(manifest, ["status"]) : undefined;
  return extended(manifest, { metadata: extended(manifest.metadata, { annotations }), status });
}

function podActions(cluster: Cluster, object: PodObject, live: KubeObject | undefined): Action[] {
  const pod = cluster.pods.get(idOf(object));
  if (pod && live) {
    const spec = { ...pod.shape.spec, schedulingGates: object.spec.schedulingGates };
    return [
      { type: "put-pod", pod: { ...pod, object, shape: { ...pod.shape, spec, labels: object.metadata.labels ?? {} } } },
    ];
  }
  const create: Action = { type: "create-pod", order: bareOrder(object) };
  return pod ? [{ type: "remove-pod", pod, reason: "rolled-out" }, create] : [create];
}

function objectChanges(cluster: Cluster, object: KubeObject, live: KubeObject | undefined): Action[] {
  if (object.kind === "PersistentVolumeClaim" && !live) return admitClaim(cluster, object);
  const changes: Action[] = [{ type: "put", object }, ...(live ? [] : adoption(cluster, object, "manifest"))];
  if (live && object.kind === "Deployment") changes.push(...emptiedReplicaSets(cluster, object as Deployment));
  changes.push(...retryClaims(cluster, object, live));
  if (object.kind === "CronJob") changes.push(...startNextRun(cluster, object as CronJob));
  return changes;
}
