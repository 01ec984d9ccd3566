// Nearly all workloads of a cluster have nothing to do. One pass finds them, so that no dry run asks each of them.
import { templatedKind } from "../../kube/workload-kinds/index.js";
import type { Cluster } from "../cluster/cluster.js";
import type { OwnerEntry } from "../cluster/owner-graph.js";
import { operatorNamedBy } from "../cluster/ownership.js";
import { MAX_REPLICAS } from "./controller.js";
import { controllerFor } from "./workload.js";
import { templatePathOf, type Deployment } from "../../kube/workloads.js";
import type { KubeObject } from "../../kube/meta.js";

export interface Survey {
  /** The number of pods of each workload that has just those that it wants, all ready and up to date. By id. */
  atRest: ReadonlyMap<string, number>;
  /** All objects with a pod template, but for those workloads and their revisions. */
  others: readonly { id: string; object: KubeObject }[];
  /** The ids of the owners of pods that have no pod template, or are not in the cluster. */
  otherOwners: readonly string[];
}

function podsAtRest(cluster: Cluster, entry: OwnerEntry): number | undefined {
  const object = entry.object as Deployment;
  const namespace = object.metadata.namespace!;
  if (entry.owner || cluster.pods.hasOrphansIn(namespace)) return undefined;
  const pods = controllerFor(object.kind)?.podsAtRest?.(cluster, object, entry);
  if (pods === undefined || pods > MAX_REPLICAS) return undefined;
  return operatorNamedBy(cluster, namespace, object.spec.template.metadata?.labels) ? undefined : pods;
}

function survey(cluster: Cluster): Survey {
  const atRest = new Map<string, number>();
  const rest: OwnerEntry[] = [];
  const otherOwners: string[] = [];
  for (const entry of cluster.owners.all()) {
    if (entry.groups?.size && !(entry.object && templatePathOf(entry.object))) otherOwners.push(entry.id);
    if (!entry.object || !templatedKind(entry.object.kind)) continue;
    const pods = podsAtRest(cluster, entry);
    if (pods === undefined) rest.push(entry);
    else atRest.set(entry.id, pods);
  }
  const others = rest.filter(({ owner }) => !owner || !atRest.has(owner.id));
  // The survey outlasts a trial, which may leave other entries behind.
  return { atRest, otherOwners, others: others.map(({ id, object }) => ({ id, object: object! })) };
}

export function surveyOf(cluster: Cluster): Survey {
  return cluster.remembered(survey);
}
