import type { Cluster } from "../cluster/cluster.js";
import { hashText } from "../kube/hash.js";
import { compareText, idOf } from "../kube/meta.js";
import { scaledCount } from "../kube/objects.js";
import { sameTemplate, templateIdentity } from "../kube/template-identity.js";
import { TEMPLATE_HASH_LABEL, type Deployment, type ReplicaSet } from "../kube/workloads.js";
import { activePodsOf, type Action, type Controller } from "./controller.js";
import { replicaSetController, replicasOf } from "./replica-set.js";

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
  const labels = { ...spec.template.metadata?.labels, [TEMPLATE_HASH_LABEL]: hash };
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
      selector: { ...spec.selector, matchLabels: { ...spec.selector?.matchLabels, [TEMPLATE_HASH_LABEL]: hash } },
      template: { ...spec.template, metadata: { ...spec.template.metadata, labels } },
    },
  };
}

const fresh = new WeakMap<Deployment, ReplicaSet>();

/** The ReplicaSet of the current template, which may not exist yet, and the others that still want pods. */
function revisionsOf(cluster: Cluster, deployment: Deployment): { current: ReplicaSet; old: ReplicaSet[] } {
  const created = (set: ReplicaSet): string => set.metadata.creationTimestamp ?? "now";
  const sets = cluster.objects
    .ownedBy<ReplicaSet>(idOf(deployment), "ReplicaSet")
    .sort((a, b) => compareText(created(a), created(b)) || compareText(a.metadata.name, b.metadata.name));
  let current = sets.find((set) => sameTemplate(set.spec.template, deployment.spec.template)) ?? fresh.get(deployment);
  if (!current) {
    current = replicaSetFor(deployment, hashText(templateIdentity(deployment.spec.template)).toString(36), 0);
    fresh.set(deployment, current);
  }
  return { current, old: sets.filter((set) => set !== current && replicasOf(set) > 0) };
}

function scaled(set: ReplicaSet, replicas: number): Action[] {
  return replicas === replicasOf(set)
    ? []
    : [{ type: "put", object: { ...set, spec: { ...set.spec, replicas } } as ReplicaSet }];
}

function rollingUpdate(cluster: Cluster, deployment: Deployment, current: ReplicaSet, old: ReplicaSet[]): Action[] {
  const wanted = replicasOf(deployment);
  const { surge, unavailable } = rolloutLimits(deployment);
  const total = [current, ...old].reduce((sum, set) => sum + replicasOf(set), 0);
  const grown = Math.min(wanted, replicasOf(current) + Math.max(0, wanted + surge - total));
  if (grown !== replicasOf(current)) return scaled(current, grown);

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
    return scaled(set, replicasOf(set) - unhealthy - healthy);
  });
}

export const deploymentController: Controller<Deployment> = {
  desired: (_, deployment) => replicasOf(deployment),
  currentPods: (cluster, deployment) => activePodsOf(cluster, revisionsOf(cluster, deployment).current),
  nextOrder: (cluster, deployment) => replicaSetController.nextOrder(cluster, revisionsOf(cluster, deployment).current),
  sync(cluster, deployment) {
    const { current, old } = revisionsOf(cluster, deployment);
    const wanted = replicasOf(deployment);
    // While paused, only a change of replicas has any effect.
    const active = [current, ...old].filter((set) => replicasOf(set) > 0);
    if (deployment.spec.paused) return active.length === 1 ? scaled(active[0]!, wanted) : [];
    if (old.length === 0) return scaled(current, wanted);
    if (deployment.spec.strategy?.type === "Recreate") return old.flatMap((set) => scaled(set, 0));
    return rollingUpdate(cluster, deployment, current, old);
  },
};
