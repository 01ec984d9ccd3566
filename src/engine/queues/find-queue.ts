// From a job to its ClusterQueue, and all that stops it before quota is counted.
import type { ClusterQueue, LocalQueue, ResourceFlavor } from "../../kube/kueue.js";
import { idOf, objectId, parseId } from "../../kube/meta.js";
import { formatSelector, selects, toSelector } from "../../kube/selector.js";
import type { Cluster } from "../cluster/cluster.js";
import type { Queue } from "./flavors.js";
import type { QueuedJob } from "./queued-job.js";
import type { QuotaNode } from "./quota-tree.js";

/** Why a job is not admitted, or why berth cannot tell. */
export interface Hold {
  outcome: "never" | "waits" | "unknown";
  /** One clause. */
  message: string;
  details?: string[];
  /** The id of the object at fault, which may not exist. */
  source?: string;
  /** It waits only for quota that is in use. */
  lacksQuota?: boolean;
  /** The outcome is unknown only because the input lacks an object. */
  lacksInput?: boolean;
}

export interface Route {
  queue?: Queue;
  hold?: Hold;
}

/** An object that the input lacks is a fault only if the input covers its kind. */
function missing(cluster: Cluster, source: string, message: string): Hold {
  const { kind, name } = parseId(source);
  return cluster.captured(kind)
    ? { outcome: "never", message, source }
    : {
        outcome: "unknown",
        message: `Kueue's ${kind} ${name} is in neither the manifests nor the input`,
        source,
        lacksInput: true,
      };
}

function stopped(object: LocalQueue | ClusterQueue): Hold | undefined {
  const { stopPolicy = "None" } = object.spec ?? {};
  const message = `${object.kind} ${object.metadata.name} admits nothing while its stopPolicy is ${stopPolicy}`;
  return stopPolicy === "None" ? undefined : { outcome: "waits", message, source: idOf(object) };
}

function namespaceHold(cluster: Cluster, object: ClusterQueue, namespace: string): Hold | undefined {
  const selector = toSelector(object.spec?.namespaceSelector);
  if (selects(selector, cluster.namespaceLabels(namespace))) return undefined;
  const title = `ClusterQueue ${object.metadata.name}`;
  const never = { outcome: "never", source: idOf(object) } as const;
  if (!selector) {
    const details = ["`namespaceSelector: {}` admits every namespace"];
    return { ...never, message: `${title} has no namespaceSelector, so it admits no namespace`, details };
  }
  if (!cluster.objects.get("Namespace", undefined, namespace))
    return {
      outcome: "unknown",
      message: `${title} selects namespaces by label, and ${namespace} is not in the input`,
      lacksInput: true,
    };
  const details = [`its namespaceSelector is ${formatSelector(selector)}`];
  return { ...never, message: `${title} does not admit the namespace ${namespace}`, details };
}

/** The ClusterQueue with its flavors, or why it is inactive. */
export function openQueue(cluster: Cluster, quotas: ReadonlyMap<string, QuotaNode>, object: ClusterQueue): Route {
  const { objects } = cluster;
  const { name } = object.metadata;
  const quota = quotas.get(name)!;
  if (quota.isInCycle) {
    const message = `ClusterQueue ${name} is inactive, because the parentName of its cohorts forms a cycle`;
    return { hold: { outcome: "never", message, source: idOf(object) } };
  }
  const flavors = new Map<string, ResourceFlavor>();
  for (const { name: flavor } of (object.spec?.resourceGroups ?? []).flatMap((group) => group.flavors ?? [])) {
    const id = objectId("ResourceFlavor", undefined, flavor);
    const found = objects.withId<ResourceFlavor>(id);
    const message = `ClusterQueue ${name} is inactive, because its ResourceFlavor ${flavor} does not exist`;
    if (!found) return { hold: missing(cluster, id, message) };
    flavors.set(flavor, found);
  }
  return { queue: { object, quota, flavors } };
}

export function clusterQueueOf(cluster: Cluster, quotas: ReadonlyMap<string, QuotaNode>, local: LocalQueue): Route {
  const { objects } = cluster;
  const name = local.spec?.clusterQueue ?? "";
  const object = objects.get<ClusterQueue>("ClusterQueue", undefined, name);
  if (!object) {
    const message = `LocalQueue ${local.metadata.name} names the ClusterQueue ${name}, which does not exist`;
    return { hold: missing(cluster, objectId("ClusterQueue", undefined, name), message) };
  }
  return openQueue(cluster, quotas, object);
}

export function findQueue(cluster: Cluster, quotas: ReadonlyMap<string, QuotaNode>, job: QueuedJob): Route {
  const { objects } = cluster;
  const localId = objectId("LocalQueue", job.namespace, job.queue.name);
  const local = objects.withId<LocalQueue>(localId);
  if (!local)
    return {
      hold: missing(cluster, localId, `there is no LocalQueue ${job.queue.name} in the namespace ${job.namespace}`),
    };
  const { queue, hold: inactive } = clusterQueueOf(cluster, quotas, local);
  if (!queue) return { hold: inactive };
  const { object } = queue;
  const { missingClass } = job;
  const noClass =
    missingClass && missing(cluster, missingClass, `there is no WorkloadPriorityClass ${parseId(missingClass).name}`);
  const hold = noClass || (namespaceHold(cluster, object, job.namespace) ?? stopped(local) ?? stopped(object));
  return { queue, hold };
}
