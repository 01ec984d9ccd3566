import type { Change, Cluster } from "../cluster/cluster.js";
import { isActive, type Pod } from "../cluster/pod.js";
import { idOf, labelOf, valueAt, withValueAt, type KubeObject } from "../../kube/meta.js";
import { toSelector } from "../../kube/selector.js";
import { revisionHash } from "../../kube/redaction/withheld.js";
import { sameTemplate } from "../../kube/template-identity.js";
import { REVISION_HASH_LABEL, TEMPLATE_HASH_LABEL, type Deployment, type StatefulSet } from "../../kube/workloads.js";
import { activePodsOf } from "./controller.js";
import { FIRST_GENERATION, GENERATION_ANNOTATION, GENERATION_LABEL } from "./daemon-set.js";
import { asDeployment } from "./argo/as-deployment.js";
import type { Rollout } from "../../kube/argo-rollout.js";
import { orphanPodsOf } from "./orphans.js";
import { replicaSetFor } from "./deployment.js";
import { couldComeFrom, mirrors, templateLike } from "./pod-origin.js";

/** The pod label that tells a kind's revisions apart, where the object itself records the current one. */
const REVISION_LABELS: Record<string, string> = {
  StatefulSet: REVISION_HASH_LABEL,
  CloneSet: REVISION_HASH_LABEL,
  DaemonSet: GENERATION_LABEL,
};

/** The usual length of the hash in a revision's name, which must fit into a label of its pods. */
const HASH_LENGTH = 10;

const DEPLOYMENT_LIKE = ["Rollout", "DeploymentConfig"];

/** Those for which `adoption` can give changes. */
export const ADOPTING_KINDS = ["Deployment", ...DEPLOYMENT_LIKE, ...Object.keys(REVISION_LABELS)];

function revisionOf(object: StatefulSet): string | undefined {
  return object.kind !== "DaemonSet"
    ? object.status?.updateRevision
    : object.metadata.annotations?.[GENERATION_ANNOTATION];
}

function withRevision(object: StatefulSet, revision: string | undefined): StatefulSet {
  if (object.kind !== "DaemonSet") return { ...object, status: { ...object.status, updateRevision: revision } };
  const { [GENERATION_ANNOTATION]: _old, ...annotations } = object.metadata.annotations ?? {};
  const mark = revision === undefined ? undefined : { [GENERATION_ANNOTATION]: revision };
  return { ...object, metadata: { ...object.metadata, annotations: { ...annotations, ...mark } } };
}

function newRevision({ kind, metadata, spec }: StatefulSet, pods: Pod[], current?: string): string {
  const nameOf = (hash: number): string =>
    kind !== "DaemonSet" ? `${metadata.name}-${hash.toString(36).padStart(HASH_LENGTH, "0")}` : String(hash);
  const taken = new Set([current, ...pods.map((pod) => labelOf(pod.shape.labels, REVISION_LABELS[kind]!))]);
  return nameOf(revisionHash(spec.template, (hash) => taken.has(nameOf(hash))));
}

/** The earlier revision that a change goes back to. Its template is not in a snapshot, so its pods have to tell. */
function revertedTo(before: StatefulSet, after: StatefulSet, pods: Pod[]): string | undefined {
  const revisionOfPod = (pod: Pod | undefined): string | undefined =>
    labelOf(pod?.shape.labels, REVISION_LABELS[after.kind]!);
  const isWantedAgain = (pod: Pod): boolean =>
    revisionOfPod(pod) !== revisionOf(before) &&
    mirrors(pod, after.spec.template) &&
    !mirrors(pod, before.spec.template);
  return revisionOfPod(newest(pods.filter(isWantedAgain)));
}

const stableOf = ({ status }: Rollout): string | undefined => status?.stableRS ?? status?.currentPodHash;

/** A StatefulSet goes on making some pods from its `currentRevision`, until a rollout is complete. */
function withHistory(before: StatefulSet, after: StatefulSet, pods: Pod[]): StatefulSet {
  const { updateRevision, currentRevision = updateRevision, currentTemplate } = before.status ?? {};
  const status = {
    ...after.status,
    currentRevision,
    currentTemplate: currentRevision === updateRevision ? before.spec.template : currentTemplate,
    currentReplicas: pods.filter((pod) => labelOf(pod.shape.labels, REVISION_HASH_LABEL) === currentRevision).length,
  };
  // The server gave the earlier object this block, and an apply leaves it there.
  const { type, rollingUpdate } = after.spec.updateStrategy ?? {};
  const hasDefaultBlock = !before.spec.updateStrategy?.type && type === "RollingUpdate" && !rollingUpdate;
  const updateStrategy = hasDefaultBlock ? { type, rollingUpdate: {} } : after.spec.updateStrategy;
  return { ...after, spec: { ...after.spec, updateStrategy }, status };
}

/** A dump has no revisions, so a pod of the one that a StatefulSet is leaving has to stand for it. */
function recalledTemplate(set: StatefulSet, pods: Pod[]): Change[] {
  const { currentRevision, updateRevision } = set.status ?? {};
  const isOld = ({ shape }: Pod): boolean => labelOf(shape.labels, REVISION_HASH_LABEL) === currentRevision;
  const pod = set.kind === "StatefulSet" && currentRevision && currentRevision !== updateRevision && pods.find(isOld);
  if (!pod) return [];
  const status = { ...set.status, currentTemplate: templateLike(pod, set.spec.template) };
  return [{ type: "put", object: { ...set, status } as StatefulSet }];
}

/** The updated object as the control plane would hold it: a changed template is a new revision, or that of its `pods`. */
export function revised<T extends KubeObject>(live: T, next: T, pods: Pod[] = []): KubeObject {
  const [before, after] = [live, next] as unknown as [StatefulSet, StatefulSet];
  // Their status names the current revision.
  if (DEPLOYMENT_LIKE.includes(next.kind))
    return sameTemplate(before.spec.template, after.spec.template)
      ? next
      : ({
          ...next,
          status: next.kind === "Rollout" ? { stableRS: stableOf(live as KubeObject as Rollout) } : undefined,
        } as KubeObject);
  if (!REVISION_LABELS[next.kind]) return next;
  return withRevision(
    next.kind === "StatefulSet" ? withHistory(before, after, pods) : after,
    sameTemplate(before.spec.template, after.spec.template)
      ? revisionOf(before)
      : (revertedTo(before, after, pods) ?? newRevision(after, pods, revisionOf(before))),
  );
}

const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

/** The object after `kubectl rollout restart`. */
export function restarted(object: Deployment | StatefulSet): KubeObject {
  const { template } = object.spec;
  const annotations = template.metadata?.annotations;
  // There is no clock, and the value only has to differ from the last.
  const metadata = {
    ...template.metadata,
    annotations: { ...annotations, [RESTARTED_AT]: `${annotations?.[RESTARTED_AT] ?? ""}+` },
  };
  return revised(object, { ...object, spec: { ...object.spec, template: { ...template, metadata } } });
}

function newest(pods: Pod[]): Pod | undefined {
  return pods.reduce<Pod | undefined>((best, pod) => (!best || pod.createdAt > best.createdAt ? pod : best), undefined);
}

/**
 * Ties a workload to its running pods where the snapshot lacks what links them: its ReplicaSets, its status, or, for
 * a manifest, the live object itself. Without this the pods would be counted beside their own replacements.
 */
export function adoption(cluster: Cluster, object: KubeObject, origin: "snapshot" | "manifest"): Change[] {
  const workload = object as StatefulSet;
  const isCurrent = (pod: Pod): boolean => origin === "snapshot" || couldComeFrom(pod, workload.spec.template);
  if (object.kind === "Deployment") return missingReplicaSets(cluster, object as Deployment, isCurrent);
  if (DEPLOYMENT_LIKE.includes(object.kind)) return adoptedRevisions(cluster, object, isCurrent);
  const label = REVISION_LABELS[object.kind];
  if (!label) return [];
  // A pod that someone made by hand says nothing of the revision.
  const orphans = orphanPodsOf(cluster, object).filter(({ shape }) => labelOf(shape.labels, label));
  const pod = newest(orphans.filter(isCurrent)) ?? newest([...activePodsOf(cluster, object), ...orphans]);
  const ofPod = labelOf(pod?.shape.labels, label);
  const recorded = origin === "snapshot" && revisionOf(workload) !== undefined;
  if (recorded && ofPod !== undefined && ofPod !== revisionOf(workload) && isRolledBack(object))
    return [{ type: "put", object: withRevision(workload, ofPod) }];
  if (recorded && (!pod || ofPod !== undefined)) return recalledTemplate(workload, cluster.pods.ownedBy(idOf(object)));
  const revision = pod && isCurrent(pod) ? ofPod : newRevision(workload, pod ? [pod] : []);
  const isMistaken =
    revision !== FIRST_GENERATION && orphans.some(({ shape }) => shape.labels[GENERATION_LABEL] === FIRST_GENERATION);
  const marked = withRevision(workload, revision);
  return [{ type: "put", object: isMistaken ? withValueAt(marked, ["status", "mistakenRevision"], revision) : marked }];
}

/** A dump often has a custom workload's revisions without the workload, or its pods without their revisions. */
function adoptedRevisions(cluster: Cluster, object: KubeObject, isCurrent: (pod: Pod) => boolean): Change[] {
  const isRollout = object.kind === "Rollout";
  const sets = cluster.objects.ownedBy(idOf(object), isRollout ? "ReplicaSet" : "ReplicationController");
  if (sets.length === 0)
    return isRollout ? missingReplicaSets(cluster, asDeployment(cluster, object as Rollout), isCurrent) : [];
  const pod = newest(sets.flatMap((set) => activePodsOf(cluster, set)));
  if (valueAt(object, ["status"]) || !pod || !isCurrent(pod)) return [];
  const mark = pod.shape.owner!.name.slice(object.metadata.name.length + 1);
  const status = isRollout ? { currentPodHash: mark } : { latestVersion: Number(mark) };
  return [{ type: "put", object: { ...object, status } as KubeObject }];
}

/** A DaemonSet that calls every pod updated, though none is of its generation, has gone back to their template. */
function isRolledBack(object: KubeObject): boolean {
  const { status = {} } = object as { status?: Record<string, number> };
  const { observedGeneration, updatedNumberScheduled = 0, currentNumberScheduled } = status;
  return observedGeneration === object.metadata.generation && updatedNumberScheduled === currentNumberScheduled;
}

/** Empty ReplicaSets are not loaded, but a pod of one that is still Terminating holds a `Recreate` rollout. */
export function emptiedReplicaSets(cluster: Cluster, deployment: Deployment): Change[] {
  const { metadata, spec } = deployment;
  if (spec.strategy?.type !== "Recreate") return [];
  return cluster.pods.shapesMatching(metadata.namespace!, toSelector(spec.selector)).flatMap((shape): Change[] => {
    const hash = labelOf(shape.labels, TEMPLATE_HASH_LABEL);
    const isEmptied =
      hash && shape.owner?.name === `${metadata.name}-${hash}` && !cluster.objects.withId(shape.ownerId!);
    if (!isEmptied || cluster.pods.firstActive(shape)) return [];
    const set = replicaSetFor(deployment, hash, 0);
    set.spec.template.metadata = { ...set.spec.template.metadata, annotations: { "berth/inferred-revision": hash } };
    return [{ type: "put", object: set }];
  });
}

function missingReplicaSets(cluster: Cluster, deployment: Deployment, isCurrent: (pod: Pod) => boolean): Change[] {
  const { name, namespace } = deployment.metadata;
  if (cluster.objects.ownedBy(idOf(deployment), "ReplicaSet").length > 0)
    return emptiedReplicaSets(cluster, deployment);
  const pods = cluster.pods.matching(namespace!, toSelector(deployment.spec.selector)).filter((pod) => {
    const { owner, ownerId } = pod.shape;
    return (
      isActive(pod) &&
      owner?.kind === "ReplicaSet" &&
      owner.name.startsWith(`${name}-`) &&
      !cluster.objects.withId(ownerId!)
    );
  });
  if (pods.length === 0) return emptiedReplicaSets(cluster, deployment);
  const latest = newest(pods);
  return [...new Set(pods.map((pod) => pod.shape.owner!.name))].flatMap((setName): Change[] => {
    const own = pods.filter((pod) => pod.shape.owner!.name === setName);
    const hash = setName.slice(name.length + 1);
    if (hash !== (labelOf(own[0]!.shape.labels, TEMPLATE_HASH_LABEL) ?? hash)) return [];
    const set = replicaSetFor(deployment, hash, own.length);
    if (!own.includes(latest!) || !isCurrent(latest!)) {
      // The old template is lost. The mark only has to make it differ from the current one.
      set.spec.template.metadata = { ...set.spec.template.metadata, annotations: { "berth/inferred-revision": hash } };
    }
    return [{ type: "put", object: set }];
  });
}
