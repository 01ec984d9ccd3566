// Puts into words why a queue holds a job, and what berth does not model.
import { idOf, parseId } from "../../kube/meta.js";
import { formatMilli } from "../../kube/quantity.js";
import type { Hold } from "./find-queue.js";
import type { Assignment, Misfit, PodSetFlavors, Queue } from "./flavors.js";
import type { InTheWay } from "./holders.js";
import type { QueuedJob } from "./queued-job.js";

const TOPOLOGY_ANNOTATION = /^kueue\.x-k8s\.io\/podset-.*topology/;
const UNMODELLED_ANNOTATIONS = ["kueue.x-k8s.io/elastic-job", "kueue.x-k8s.io/admission-gated-by"];
const MOST_NAMES = 3;

export function titleOf(id: string, within: string): string {
  const { kind, namespace, name } = parseId(id);
  return `${kind} ${namespace === within ? "" : `${namespace}/`}${name}`;
}

export function titlesOf(ids: readonly string[], within: string): string {
  const titles = ids.slice(0, MOST_NAMES).map((id) => titleOf(id, within));
  return titles.join(", ") + (ids.length > MOST_NAMES ? ` and ${ids.length - MOST_NAMES} more` : "");
}

function describe({ quota }: Queue, misfit: Misfit): string {
  if (misfit.type === "not-covered")
    return `the pods request ${misfit.resource}, which is not among its coveredResources`;
  if (misfit.type === "pod-spec") return `flavor ${misfit.flavor} ${misfit.reason}`;
  const { flavor, resource } = misfit;
  const [wanted, has] = [misfit.wanted, misfit.has].map((it) => formatMilli(resource, it));
  const borrowing = quota.parent ? `, with what cohort ${quota.parent.name} can lend` : "";
  const limit = misfit.type === "in-use" ? `has ${has} unused` : `grants at most ${has}`;
  return `it needs ${wanted} ${resource}, and flavor ${flavor} ${limit}${borrowing}`;
}

export function quotaHold(queue: Queue, job: QueuedJob, { misfits, never }: Assignment, inTheWay?: InTheWay): Hold {
  const title = `ClusterQueue ${queue.object.metadata.name}`;
  const source = idOf(queue.object);
  // What no other flavor could cure comes first.
  const order = ["not-covered", "over-maximum", "pod-spec", "in-use"];
  const relevant = misfits
    .filter(({ type }) => !never || type !== "in-use")
    .sort((a, b) => order.indexOf(a.type) - order.indexOf(b.type));
  const [first = "it has no flavor", ...details] = new Set(relevant.map((it) => describe(queue, it)));
  if (never) {
    if (relevant[0]?.type === "not-covered")
      details.push("this assumes that Kueue's configuration neither excludes nor transforms that resource");
    return { outcome: "never", message: `${title} can never admit it: ${first}`, details, source };
  }
  const { ids = [], hasUnnamed } = inTheWay ?? {};
  const others = ids.includes(job.id) ? ids.filter((id) => id !== job.id) : ids;
  if (others.length > 0) details.push(`the quota is held by ${titlesOf(others, job.namespace)}`);
  if (others.length < ids.length) details.push("its own admitted pods hold quota too");
  if (hasUnnamed) details.push("a ClusterQueue's status shows quota held by jobs outside the input");
  return { outcome: "waits", message: `it waits in ${title}: ${first}`, details, source, lacksQuota: true };
}

/** What makes the queue's answer depend on more than quota. */
export function unmodelledFeature(
  queue: Queue,
  job: QueuedJob,
  assigned: readonly PodSetFlavors[],
): string | undefined {
  const flavors = assigned.flatMap((set) => set.flavors);
  const { admissionChecks = [], admissionChecksStrategy } = queue.object.spec ?? {};
  const check =
    admissionChecks[0] ??
    admissionChecksStrategy?.admissionChecks?.find(
      ({ onFlavors }) => !onFlavors?.length || flavors.some(({ metadata }) => onFlavors.includes(metadata.name)),
    )?.name;
  // A topology on any flavor changes which of them the pods can get.
  const hasTopology =
    [...queue.flavors.values()].some(({ spec }) => spec?.topologyName) ||
    job.podSets.some(({ template }) =>
      Object.keys(template.metadata?.annotations ?? {}).some((key) => TOPOLOGY_ANNOTATION.test(key)),
    );
  const annotation = UNMODELLED_ANNOTATIONS.find((key) => job.object.metadata.annotations?.[key]);
  const feature =
    (hasTopology && "topology-aware scheduling") ||
    (check && `admission check ${check}`) ||
    (annotation && `annotation ${annotation}`) ||
    (job.podSets.some(({ spec }) => spec.resourceClaims?.length) && "quota for device claims") ||
    (job.object.kind === "Pod" && "admission of pods without a controller");
  return feature ? `berth does not model Kueue's ${feature}` : undefined;
}
