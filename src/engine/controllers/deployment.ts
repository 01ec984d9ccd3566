// Mirrors pkg/controller/deployment.
import type { Cluster } from "../cluster/cluster.js";
import { podsOfWorkload } from "../cluster/ownership.js";
import { isFinished } from "../cluster/pod.js";
import { compareText, idOf } from "../../kube/meta.js";
import { scaledCount } from "../../kube/objects.js";
import { revisionHash } from "../../kube/redaction/withheld.js";
import { sameTemplate } from "../../kube/template-identity.js";
import { ROLLOUT_HASH_LABEL, TEMPLATE_HASH_LABEL, type Deployment, type ReplicaSet } from "../../kube/workloads.js";
import { activePodsOf, steadyCountOf, type Action, type Controller } from "./controller.js";
import { isScaledTo, isScalingEvent, scaled, scaledInProportion, type Size } from "./deployment-scaling.js";
import { adoptReplicaSets, orphanReplicaSetsIn } from "./orphans.js";
import { replicaSetController, replicasOf } from "./replica-set.js";
import { extended } from "../../util/extended.js";
import { those } from "../../util/those.js";

/** How far above and below its replica count a rolling update may go. */
export function rolloutLimits(deployment: Deployment): { surge: number; unavailable: number } {
  const { maxSurge = "25%", maxUnavailable = "25%" } = deployment.spec.strategy?.rollingUpdate ?? {};
  const replicas = replicasOf(deployment);
  const surge = scaledCount(maxSurge, replicas, "up");
  const unavailable = scaledCount(maxUnavailable, replicas, "down");
  return { surge, unavailable: Math.min(replicas, surge === 0 && unavailable === 0 ? 1 : unavailable) };
}

export function replicaSetFor(deployment: Deployment, hash: string, replicas: number): ReplicaSet {
  const { apiVersion, kind, metadata, spec } = deployment;
  const hashLabel = { [kind === "Rollout" ? ROLLOUT_HASH_LABEL : TEMPLATE_HASH_LABEL]: hash };
  const labels = extended(spec.template.metadata?.labels, hashLabel);
  return {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: {
      name: `${metadata.name}-${hash}`,
      namespace: metadata.namespace,
      labels,
      ownerReferences: [{ apiVersion, kind, name: metadata.name, controller: true }],
    },
    spec: {
      replicas,
      selector: { ...spec.selector, matchLabels: extended(spec.selector?.matchLabels, hashLabel) },
      template: { ...spec.template, metadata: { ...spec.template.metadata, labels } },
    },
  };
}

const fresh = new WeakMap<Deployment, ReplicaSet>();

export interface Revisions {
  /** The ReplicaSet of the current template, which may not exist yet. */
  current: ReplicaSet;
  /** The others that still want pods, the oldest first. */
  old: readonly ReplicaSet[];
  /** Of those that exist: the current one, or else the newest. */
  latest: ReplicaSet | undefined;
}

// A DeploymentConfig's revisions are ReplicationControllers.
const SET_KINDS = ["ReplicaSet", "ReplicationController"];

const newRevisions = (): WeakMap<Deployment, Revisions> => new WeakMap();

export function revisionsOf(cluster: Cluster, deployment: Deployment): Revisions {
  const known = cluster.derived(newRevisions, SET_KINDS);
  let revisions = known.get(deployment);
  if (!revisions) known.set(deployment, (revisions = findRevisions(cluster, deployment)));
  return revisions;
}

function findRevisions(cluster: Cluster, deployment: Deployment): Revisions {
  const created = (set: ReplicaSet): string => set.metadata.creationTimestamp ?? "now";
  const sets = cluster.objects
    .childrenOf(idOf(deployment))
    .filter(({ kind }) => SET_KINDS.includes(kind)) as ReplicaSet[];
  if (sets.length > 1)
    sets.sort((a, b) => compareText(created(a), created(b)) || compareText(a.metadata.name, b.metadata.name));
  let current = sets.find((set) => sameTemplate(set.spec.template, deployment.spec.template)) ?? fresh.get(deployment);
  if (!current) {
    const isTaken = (hash: number): boolean => sets.some((set) => set.metadata.name.endsWith(`-${hash.toString(36)}`));
    current = replicaSetFor(deployment, revisionHash(deployment.spec.template, isTaken).toString(36), 0);
    fresh.set(deployment, current);
  }
  const old = those(sets, (set) => set !== current && replicasOf(set) > 0);
  return { current, old, latest: sets.includes(current) ? current : sets.at(-1) };
}

export function sizeOf(deployment: Deployment): Size {
  const desired = replicasOf(deployment);
  return { desired, max: desired + (isRecreated(deployment) ? 0 : rolloutLimits(deployment).surge) };
}

function isRecreated(deployment: Deployment): boolean {
  return deployment.spec.strategy?.type === "Recreate";
}

/** What a change of replicas does, which is all that happens while the Deployment is paused. */
function rescale(cluster: Cluster, deployment: Deployment, { current, old, latest }: Revisions): Action[] {
  const size = sizeOf(deployment);
  const active = [...old, current].filter((set) => replicasOf(set) > 0);
  const only = active[0] ?? latest;
  if (active.length <= 1) return only ? scaled(only, size.desired, size) : [];
  const ready = activePodsOf(cluster, current).filter((pod) => pod.ready).length;
  const isSaturated =
    replicasOf(current) === size.desired && ready === size.desired && !isScalingEvent([current], size);
  if (isSaturated) return old.flatMap((set) => scaled(set, 0, size));
  return isRecreated(deployment) ? [] : scaledInProportion(active, size);
}

/** Old pods that are still Terminating hold the new ones back. */
function recreate(cluster: Cluster, deployment: Deployment, current: ReplicaSet, old: readonly ReplicaSet[]): Action[] {
  const size = sizeOf(deployment);
  if (old.length > 0) return old.flatMap((set) => scaled(set, 0, size));
  const lingers = podsOfWorkload(cluster, idOf(deployment)).some(
    (pod) => !isFinished(pod) && pod.shape.ownerId !== idOf(current),
  );
  return lingers ? [] : scaled(current, size.desired, size);
}

function rollingUpdate(
  cluster: Cluster,
  deployment: Deployment,
  current: ReplicaSet,
  old: readonly ReplicaSet[],
): Action[] {
  const wanted = replicasOf(deployment);
  const size = sizeOf(deployment);
  const { surge, unavailable } = rolloutLimits(deployment);
  const total = [current, ...old].reduce((sum, set) => sum + replicasOf(set), 0);
  const grown = Math.min(wanted, replicasOf(current) + Math.max(0, wanted + surge - total));
  if (grown !== replicasOf(current)) return scaled(current, grown, size);

  const available = (set: ReplicaSet): number => activePodsOf(cluster, set).filter((pod) => pod.ready).length;
  const floor = wanted - unavailable;
  let unhealthyToDrop = total - floor - (replicasOf(current) - available(current));
  if (unhealthyToDrop <= 0) return [];
  let healthyToDrop = Math.max(0, [current, ...old].reduce((sum, set) => sum + available(set), 0) - floor);
  return old.flatMap((set) => {
    const unhealthy = Math.min(unhealthyToDrop, Math.max(0, replicasOf(set) - available(set)));
    const healthy = Math.min(healthyToDrop, replicasOf(set) - unhealthy);
    unhealthyToDrop -= unhealthy;
    healthyToDrop -= healthy;
    return scaled(set, replicasOf(set) - unhealthy - healthy, size);
  });
}

export const deploymentController: Controller<Deployment> = {
  desired: (_, deployment) => replicasOf(deployment),
  currentPods: (cluster, deployment) => activePodsOf(cluster, revisionsOf(cluster, deployment).current),
  nextOrder: (cluster, deployment) => replicaSetController.nextOrder(cluster, revisionsOf(cluster, deployment).current),
  mustSurge: (_, deployment) =>
    !deployment.spec.paused && !isRecreated(deployment) && rolloutLimits(deployment).unavailable === 0,
  podsAtRest(cluster, deployment, { children, groups }) {
    if (children?.size !== 1 || groups?.size) return undefined;
    const revision = children.values().next().value!;
    const set = revision.object as ReplicaSet;
    const desired = replicasOf(deployment);
    const isAtRest =
      set.kind === "ReplicaSet" &&
      !revision.children?.size &&
      steadyCountOf(revision) === desired &&
      isScaledTo(set, desired) &&
      sameTemplate(set.spec.template, deployment.spec.template) &&
      orphanReplicaSetsIn(cluster, deployment.metadata.namespace!).size === 0;
    return isAtRest ? desired : undefined;
  },
  sync(cluster, deployment) {
    const adoptions = adoptReplicaSets(cluster, deployment);
    if (adoptions.length > 0) return adoptions;
    const revisions = revisionsOf(cluster, deployment);
    const { current, old } = revisions;
    const size = sizeOf(deployment);
    if (deployment.spec.paused || isScalingEvent([current, ...old], size))
      return rescale(cluster, deployment, revisions);
    if (isRecreated(deployment)) return recreate(cluster, deployment, current, old);
    return old.length === 0 ? scaled(current, size.desired, size) : rollingUpdate(cluster, deployment, current, old);
  },
};
