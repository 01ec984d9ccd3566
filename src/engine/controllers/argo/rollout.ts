// Argo Rollouts' controller. Steps, pauses and analyses count as passed. Mirrors rollout/ in argoproj/argo-rollouts.
import type { Cluster } from "../../cluster/cluster.js";
import { keepsStableWhole, type Rollout } from "../../../kube/argo-rollout.js";
import { valueAt, withValueAt } from "../../../kube/meta.js";
import { ROLLOUT_HASH_LABEL, type Deployment, type ReplicaSet } from "../../../kube/workloads.js";
import { activePodsOf, type Action, type Controller } from "../controller.js";
import { scaled } from "../deployment-scaling.js";
import { deploymentController, revisionsOf, sizeOf } from "../deployment.js";
import { replicasOf } from "../replica-set.js";
import { asDeployment, hashOf } from "./as-deployment.js";
import { referenceOf } from "./workload-ref.js";

const readyIn = (cluster: Cluster, set: ReplicaSet): number =>
  activePodsOf(cluster, set).filter((pod) => pod.ready).length;

function scaleReplicaSets(cluster: Cluster, rollout: Rollout, view: Deployment): Action[] {
  const { current, old } = revisionsOf(cluster, view);
  const size = sizeOf(view);
  const { stableRS, abort } = rollout.status ?? {};
  const stable = old.find((set) => stableRS === undefined || hashOf(set) === stableRS);
  if (!stable || view.spec.paused || !(abort || keepsStableWhole(rollout)))
    return deploymentController.sync(cluster, view);
  const isPromoted = !abort && readyIn(cluster, current) >= size.desired;
  return [
    ...scaled(current, abort ? 0 : size.desired, size),
    ...old.flatMap((set) => scaled(set, set === stable && !isPromoted ? size.desired : 0, size)),
  ];
}

/** The controller adds a revision's hash to the selector of each Service that the strategy names. */
function pointServices(cluster: Cluster, { metadata, spec }: Rollout, current: string, stable?: string): Action[] {
  const { blueGreen, canary } = spec.strategy ?? {};
  const targets = [
    ...[blueGreen?.activeService, canary?.stableService].map((name) => ({ name, hash: stable })),
    ...[blueGreen?.previewService, canary?.canaryService].map((name) => ({ name, hash: current })),
    // The two take turns, and which is next makes no difference to placement.
    ...[canary?.pingPong?.pingService, canary?.pingPong?.pongService].map((name) => ({ name, hash: stable })),
  ];
  const path = ["spec", "selector", ROLLOUT_HASH_LABEL];
  return targets.flatMap(({ name, hash }): Action[] => {
    const service = name && hash && cluster.objects.get("Service", metadata.namespace, name);
    return service && valueAt(service, path) !== hash
      ? [{ type: "put", object: withValueAt(service, path, hash) }]
      : [];
  });
}

/** During its first revision, a Rollout can scale down the Deployment that it takes over from. */
function takeOver(cluster: Cluster, rollout: Rollout, missing: number): Action[] {
  const source = cluster.objects.withId<Deployment>(referenceOf(rollout) ?? "");
  const mode = rollout.spec.workloadRef?.scaleDown;
  const isDue = mode === "progressively" || (mode === "onsuccess" && missing === 0);
  if (!source || !isDue || rollout.status?.stableRS || replicasOf(source) <= missing) return [];
  return [{ type: "put", object: withValueAt(source, ["spec", "replicas"], missing) }];
}

function promote(cluster: Cluster, rollout: Rollout, view: Deployment): Action[] {
  const { current, latest } = revisionsOf(cluster, view);
  const currentPodHash = hashOf(current);
  if (current !== latest || !currentPodHash || rollout.status?.abort) return [];
  const missing = Math.max(0, replicasOf(view) - readyIn(cluster, current));
  const stableRS = missing === 0 ? currentPodHash : rollout.status?.stableRS;
  const isNoted = rollout.status?.currentPodHash === currentPodHash && rollout.status.stableRS === stableRS;
  const noted: Rollout = { ...rollout, status: { ...rollout.status, currentPodHash, stableRS } };
  return [
    ...(isNoted ? [] : [{ type: "put", object: noted } as const]),
    ...pointServices(cluster, rollout, currentPodHash, stableRS),
    ...takeOver(cluster, rollout, missing),
  ];
}

export const rolloutController: Controller<Rollout> = {
  desired: (cluster, rollout) => replicasOf(asDeployment(cluster, rollout)),
  currentPods: (cluster, rollout) => deploymentController.currentPods(cluster, asDeployment(cluster, rollout)),
  nextOrder: (cluster, rollout) => deploymentController.nextOrder(cluster, asDeployment(cluster, rollout)),
  mustSurge: (cluster, rollout) =>
    keepsStableWhole(rollout)
      ? !rollout.spec.paused
      : deploymentController.mustSurge!(cluster, asDeployment(cluster, rollout)),
  sync(cluster, rollout) {
    const view = asDeployment(cluster, rollout);
    return [...scaleReplicaSets(cluster, rollout, view), ...promote(cluster, rollout, view)];
  },
};
