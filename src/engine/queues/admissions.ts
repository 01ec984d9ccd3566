// What Kueue decides for every job of a cluster. Follows pkg/scheduler/scheduler.go of Kueue.
// Nothing is stored: the jobs that run hold their quota, and the others are tried in the order of the queues.
import { KUEUE_KINDS, type ClusterQueue, type KueueWorkload } from "../../kube/kueue.js";
import { compareText, idOf, objectId, timeOf, valueAt, type Condition, type KubeObject } from "../../kube/meta.js";
import { podRequests } from "../../kube/resources.js";
import { storedNameOf, WORKLOAD_KIND_TABLE } from "../../kube/workload-kinds/index.js";
import { groupBy } from "../../util/group-by.js";
import type { Cluster } from "../cluster/cluster.js";
import { ownerIdOf } from "../cluster/object-store.js";
import type { ObservedNamespace } from "../cluster/observation.js";
import { podsOfWorkload } from "../cluster/ownership.js";
import { type Pod } from "../cluster/pod.js";
import { findQueue, type Hold } from "./find-queue.js";
import { assignFlavors, type Assignment, type PodSetFlavors, type Queue, type Usage } from "./flavors.js";
import {
  Holders,
  holdingPods,
  isResizing,
  mayPreempt,
  rootOf,
  unexplainedUsage,
  usageOfPods,
  usageOfWorkloads,
  wasAdmitted,
  type Holder,
} from "./holders.js";
import { quotaHold, titleOf, titlesOf, unmodelledFeature } from "./holds.js";
import { jobOfWorkload, queuedJobOf, queuedOwnerOf, type QueuedJob, type QueuedPodSet } from "./queued-job.js";
import { quotaTree, type QuotaNode } from "./quota-tree.js";

export interface Admission {
  job: QueuedJob;
  /** Undefined if the ClusterQueue cannot be found or is inactive. */
  queue: Queue | undefined;
  /** The pods that may be created. A set has several entries if its replicas got different flavors. */
  admitted: PodSetFlavors[];
  /** The flavors that one more pod of each set is likeliest to get. */
  expected: PodSetFlavors[];
  /** Undefined if all its pods are admitted. */
  hold: Hold | undefined;
}

const JOB_KINDS = WORKLOAD_KIND_TABLE.filter(
  ({ kind, traits }) => kind !== "ReplicaSet" && !traits.bare && !traits.onDemand,
).map(storedNameOf);
const READS = [...JOB_KINDS, ...KUEUE_KINDS, "Namespace", "LimitRange", "RuntimeClass", "PriorityClass"];
const ENDINGS = ["Complete", "Completed", "Succeeded", "Failed", "Finished"];

function hasCondition(object: KubeObject, types: readonly string[], status = "True"): boolean {
  const conditions = valueAt(object, ["status", "conditions"]);
  return (
    Array.isArray(conditions) &&
    (conditions as Condition[]).some((it) => types.includes(it.type) && it.status === status)
  );
}

const countOf = (sets: readonly { count?: number }[]): number => sets.reduce((sum, { count = 1 }) => sum + count, 0);

const observedIds = ({ pods, objects }: ObservedNamespace): Set<string> =>
  new Set([...objects.keys(), ...pods.map(({ id }) => id)]);

/** By the id of their owner, or of its Deployment. */
function admittedPods({ pods, objects }: ObservedNamespace): Map<string, Pod[]> {
  return groupBy(pods.filter(wasAdmitted), ({ id, shape: { ownerId = id } }) => {
    const owner = objects.get(ownerId);
    return (owner?.kind === "ReplicaSet" && ownerIdOf(owner)) || ownerId;
  });
}

class Admissions {
  private readonly byJob = new Map<string, Admission>();
  private readonly supposed = new WeakMap<KubeObject, Admission>();
  private readonly quotas: Map<string, QuotaNode>;
  private readonly holders = new Holders();
  /** The job at the head of each StrictFIFO queue that holds up the others. */
  private readonly blockers = new Map<QuotaNode, QueuedJob>();
  private readonly workloads: Map<string, KueueWorkload[]>;

  constructor(private readonly cluster: Cluster) {
    const { objects } = cluster;
    this.quotas = quotaTree(cluster);
    const unfinished = objects.list<KueueWorkload>("Workload").filter((it) => !hasCondition(it, ["Finished"]));
    this.workloads = groupBy(unfinished, (it) => this.jobIdOf(it));
    const jobs = JOB_KINDS.flatMap((kind) => objects.list(kind)).flatMap((object) => {
      const owner = hasCondition(object, ENDINGS) ? undefined : queuedOwnerOf(cluster, object);
      return owner?.object === object ? queuedJobOf(cluster, object, owner.queue) : [];
    });
    const waiting = [
      ...jobs.filter((job) => !this.keepsQuota(job)),
      ...this.otherJobs(new Set(jobs.map(({ id }) => id))),
    ];
    for (const object of cluster.captured("Workload") ? [] : objects.list<ClusterQueue>("ClusterQueue")) {
      const quota = this.quotas.get(object.metadata.name)!;
      const usage = unexplainedUsage(object, quota, this.formerUsage(quota, waiting));
      this.hold({ id: undefined, priority: -Infinity, createdAt: 0 }, quota, usage);
    }
    this.admitInOrder(waiting);
  }

  /** A job that is not in the cluster, such as a CronJob's next run, joins the end of its queue and takes nothing. */
  of(object: KubeObject, queue: QueuedJob["queue"]): Admission {
    const known = this.byJob.get(idOf(object));
    if (known?.job.object === object) return known;
    if (!this.supposed.has(object))
      this.supposed.set(object, this.decide(queuedJobOf(this.cluster, object, queue), false));
    return this.supposed.get(object)!;
  }

  /**
   * One more pod of a Deployment that is rolling out. Each pod holds its own quota until it is gone, so the rollouts
   * that share the quota count with the pods that they have, and not with those that they will have.
   */
  ofSurge(own: Admission): Admission {
    const { cluster } = this;
    const root = rootOf(own.queue!.quota);
    const others = [...this.byJob.values()].filter(
      ({ job, queue }) => job.id !== own.job.id && queue && rootOf(queue.quota) === root && isResizing(cluster, job),
    );
    const rollouts = [own, ...others];
    const ids = new Set(rollouts.map(({ job }) => job.id));
    const planned = this.holders.release(ids);
    for (const { job, queue } of rollouts) this.hold(job, queue!.quota, usageOfPods(queue!, holdingPods(cluster, job)));
    const admission = this.decide({ ...own.job, units: [{ ...own.job.units[0]!, copies: 1 }] }, false);
    this.holders.release(ids);
    for (const holder of planned) this.holders.add(holder);
    return admission;
  }

  /** What the jobs that are admitted anew held when the queue wrote its status. */
  private formerUsage(quota: QuotaNode, jobs: readonly QueuedJob[]): Usage {
    const { cluster } = this;
    const own = jobs.flatMap((job) => {
      const pods = cluster.observed().about(job.namespace, admittedPods).get(job.id);
      const queue = pods && findQueue(cluster, this.quotas, job).queue;
      return queue?.quota === quota ? { queue, pods: pods! } : [];
    });
    const pods = own.flatMap((it) => it.pods);
    return pods.length > 0 ? usageOfPods(own[0]!.queue, pods) : new Map();
  }

  /** The id of the object that a Workload stands for, which may be gone. */
  private jobIdOf(workload: KueueWorkload): string {
    const { cluster } = this;
    const [owner] = workload.metadata.ownerReferences ?? [];
    if (!owner) return idOf(workload);
    const id = objectId(owner.kind, workload.metadata.namespace, owner.name);
    const object = cluster.objects.withId(cluster.pods.get(id)?.shape.ownerId ?? id);
    const queued = object && queuedOwnerOf(cluster, object);
    return queued ? idOf(queued.object) : id;
  }

  /** Counts the quota of the Workloads that belong to none of the known jobs, and returns those that wait. */
  private otherJobs(known: ReadonlySet<string>): QueuedJob[] {
    const { cluster } = this;
    return [...this.workloads].flatMap(([id, workloads]) => {
      const owner = cluster.objects.withId(id);
      const isGone = owner
        ? hasCondition(owner, ENDINGS)
        : cluster.observed().about(workloads[0]!.metadata.namespace!, observedIds).has(id) && !cluster.pods.get(id);
      if (known.has(id) || isGone) return [];
      for (const workload of workloads) this.holdAsRecorded(id, workload);
      return workloads
        .filter(({ spec, status }) => !status?.admission && spec?.active !== false)
        .map((it) => jobOfWorkload(cluster, it));
    });
  }

  private holdAsRecorded(id: string, workload: KueueWorkload): void {
    const quota = this.quotas.get(workload.status?.admission?.clusterQueue ?? "");
    const createdAt = timeOf(workload.metadata.creationTimestamp) ?? 0;
    if (quota)
      this.hold({ id, priority: workload.spec?.priority ?? 0, createdAt }, quota, usageOfWorkloads([workload]));
  }

  private hold({ id, priority, createdAt }: Omit<Holder, "quota" | "usage">, quota: QuotaNode, usage: Usage): void {
    if (!quota.isInCycle) this.holders.add({ id, priority, createdAt, quota, usage });
  }

  /** A job that the cluster has admitted stays so, whatever its queue says now, unless it has grown since. */
  private keepsQuota(job: QueuedJob): boolean {
    const records = (this.workloads.get(job.id) ?? []).filter(({ status }) => status?.admission);
    const granted = records.flatMap(({ status }) => status!.admission!.podSetAssignments ?? []);
    const pods =
      records.length > 0
        ? []
        : podsOfWorkload(this.cluster, job.id).filter((pod) => wasAdmitted(pod) && !pod.simulated);
    if (records.length + pods.length === 0) return false;
    const count = countOf(granted) + pods.length;
    const wanted = job.podSets.filter(({ isAlone }) => !isAlone);
    if (count < countOf(wanted)) return false;
    const { queue } = findQueue(this.cluster, this.quotas, job);
    const recorded = [...usageOfWorkloads(records)].map(([key, amount]) => [key.split(" ")[1]!, amount] as const);
    const has = [...recorded, ...pods.flatMap(({ shape }) => [...podRequests(shape.spec)])];
    const covered = queue?.object.spec?.resourceGroups?.flatMap(({ coveredResources = [] }) => coveredResources) ?? [];
    const hasGrown = (resource: string): boolean =>
      wanted.reduce((sum, set) => sum + (set.requests.get(resource) ?? 0n) * BigInt(set.count), 0n) >
      has.reduce((sum, [name, amount]) => (name === resource ? sum + amount : sum), 0n);
    if (covered.some(hasGrown)) return false;

    const guess = queue && assignFlavors(queue, job.podSets);
    for (const record of records) this.holdAsRecorded(job.id, record);
    if (guess && records.length === 0) this.hold(job, queue.quota, guess.usage);
    const admitted = job.podSets.map(({ name, count }, at): PodSetFlavors => {
      const names = (granted.find((it) => it.name === name) ?? granted[at])?.flavors;
      const flavors = [...new Set(Object.values(names ?? {}))].flatMap((it) => queue?.flavors.get(it) ?? []);
      return { name, count, flavors: names ? flavors : (guess?.podSets[at]?.flavors ?? []) };
    });
    this.byJob.set(job.id, { job, queue, admitted, expected: admitted, hold: undefined });
    return true;
  }

  private admitInOrder(jobs: QueuedJob[]): void {
    // A job whose pods an earlier step of the simulation created was admitted before the others came.
    const started = new Set(jobs.filter((job) => podsOfWorkload(this.cluster, job.id).some(wasAdmitted)));
    jobs.sort(
      (a, b) =>
        Number(started.has(b)) - Number(started.has(a)) ||
        b.priority - a.priority ||
        a.createdAt - b.createdAt ||
        compareText(a.id, b.id),
    );
    // Among queues, Kueue serves first those that need not borrow.
    const borrowing = new Set<QuotaNode | undefined>();
    const later = jobs.filter((job) => {
      const { queue } = findQueue(this.cluster, this.quotas, job);
      if (queue?.quota.parent && !started.has(job) && assignFlavors(queue, job.podSets).borrows)
        borrowing.add(queue.quota);
      if (borrowing.has(queue?.quota)) return true;
      this.byJob.set(job.id, this.decide(job, true));
      return false;
    });
    for (const job of later) this.byJob.set(job.id, this.decide(job, true));
  }

  private decide(job: QueuedJob, takesQuota: boolean): Admission {
    const { queue, hold: early } = findQueue(this.cluster, this.quotas, job);
    if (!queue) return { job, queue, admitted: [], expected: [], hold: early };
    const firsts = job.units.map(({ podSets }) => assignFlavors(queue, podSets));
    const admission: Admission = {
      job,
      queue,
      admitted: [],
      expected: firsts.flatMap((it) => it.podSets),
      hold: early,
    };
    const impossible = firsts.find(({ never }) => never && !job.minCount);
    if (impossible && early?.outcome !== "never") admission.hold = quotaHold(queue, job, impossible);
    admission.hold ??= this.deactivation(job) ?? this.blockedBy(queue, job);
    for (const { podSets, copies } of admission.hold ? [] : job.units)
      for (let copy = 0; copy < copies && !admission.hold; copy++)
        this.admitUnit(admission, queue, podSets, takesQuota);

    const isStrict = queue.object.spec?.queueingStrategy === "StrictFIFO";
    const isStuck = admission.hold && admission.hold.outcome !== "unknown" && !early && !this.deactivation(job);
    if (isStrict && isStuck && takesQuota && !job.minCount && !this.blockers.has(queue.quota))
      this.blockers.set(queue.quota, job);
    const doubt = admission.hold
      ? undefined
      : (unmodelledFeature(queue, job, admission.admitted) ?? this.contradiction(queue, job));
    return doubt ? { ...admission, hold: { outcome: "unknown", message: doubt } } : admission;
  }

  private admitUnit(admission: Admission, queue: Queue, podSets: QueuedPodSet[], takesQuota: boolean): void {
    const { job, admitted } = admission;
    const whole = assignFlavors(queue, podSets);
    const inTheWay = this.holders.inTheWay(queue, whole.misfits.length > 0 ? whole.misfits : whole.passedOver);
    const victims = whole.never ? [] : inTheWay.holders.filter((holder) => mayPreempt(queue, job, holder));
    if (victims.length > 0) {
      const whom = titlesOf([...new Set(victims.flatMap(({ id }) => id ?? []))], job.namespace) || "other jobs";
      admission.hold = { outcome: "unknown", message: `Kueue may preempt ${whom} for it, which berth does not model` };
      return;
    }
    const fit = whole.misfits.length === 0 ? whole : largestPart(queue, job);
    if (!fit)
      admission.hold = quotaHold(
        queue,
        job,
        job.minCount ? assignFlavors(queue, withCount(job, job.minCount)) : whole,
        inTheWay,
      );
    if (!fit) return;
    if (fit !== whole) {
      const { message, details = [], source } = quotaHold(queue, job, whole, inTheWay);
      const part = `Kueue admits it with a parallelism of ${countOf(fit.podSets)}, not ${countOf(podSets)}`;
      admission.hold = {
        outcome: "waits",
        message: part,
        details: [`at its full size, ${message}`, ...details],
        source,
      };
    }
    if (takesQuota) this.hold(job, queue.quota, fit.usage);
    for (const set of fit.podSets) {
      const last = admitted.findLast(({ name }) => name === set.name);
      if (last?.flavors.every((flavor, at) => flavor === set.flavors[at])) last.count += set.count;
      else admitted.push({ ...set });
    }
  }

  private deactivation({ id }: QueuedJob): Hold | undefined {
    const workload = this.workloads.get(id)?.find(({ spec }) => spec?.active === false);
    const message = `Kueue does not queue it while its Workload ${workload?.metadata.name} has active: false`;
    return workload && { outcome: "waits", message, source: idOf(workload) };
  }

  private blockedBy({ object, quota }: Queue, job: QueuedJob): Hold | undefined {
    const head = this.blockers.get(quota);
    if (!head || head.priority < job.priority) return undefined;
    const title = titleOf(head.id, job.namespace);
    return {
      outcome: "waits",
      message: `it waits in ClusterQueue ${object.metadata.name} behind ${title}`,
      details: ["under StrictFIFO no job overtakes another", `for ${title}: ${this.byJob.get(head.id)!.hold!.message}`],
      source: idOf(object),
    };
  }

  /** The cluster's own word outranks the model, until a change alters the queue. */
  private contradiction({ object, quota, flavors }: Queue, { id }: QueuedJob): string | undefined {
    const { objects } = this.cluster;
    const cohorts = quota.ancestors.flatMap(({ name }) => objects.get("Cohort", undefined, name) ?? []);
    if (![object, ...flavors.values(), ...cohorts].every((it) => this.cluster.observed().has(it))) return undefined;
    return this.workloads.get(id)?.some((it) => hasCondition(it, ["QuotaReserved"], "False"))
      ? "its quota looks free, but Kueue last reported that it had reserved none"
      : undefined;
  }
}

const withCount = ({ podSets }: QueuedJob, count: number): QueuedPodSet[] => podSets.map((set) => ({ ...set, count }));

/** Partial admission finds the highest parallelism that fits, by bisection as Kueue does. */
function largestPart(queue: Queue, job: QueuedJob): Assignment | undefined {
  let best: Assignment | undefined;
  for (let low = job.minCount ?? Infinity, high = countOf(job.podSets) - 1; low <= high && low > 0;) {
    const count = Math.floor((low + high) / 2);
    const part = assignFlavors(queue, withCount(job, count));
    if (part.misfits.length > 0) high = count - 1;
    else [best, low] = [part, count + 1];
  }
  return best;
}

const newAdmissions = (cluster: Cluster): Admissions => new Admissions(cluster);

/** What Kueue decides for the object, or for its owner. Undefined if it is under no queue. */
export function admissionOf(cluster: Cluster, object: KubeObject): Admission | undefined {
  const owner = queuedOwnerOf(cluster, object);
  if (!owner || hasCondition(owner.object, ENDINGS)) return undefined;
  return cluster.derived(newAdmissions, READS).of(owner.object, owner.queue);
}

/** What Kueue decides for a ReplicaSet's next pod while pods of other revisions run. Undefined at any other time. */
export function surgeAdmissionOf(cluster: Cluster, admission: Admission, set: KubeObject): Admission | undefined {
  const { job, queue, hold } = admission;
  if (set.kind !== "ReplicaSet" || job.queue.unit !== "pod" || !queue || hold) return undefined;
  const id = idOf(set);
  const hasOthers = holdingPods(cluster, job).some(({ shape }) => shape.ownerId !== id);
  return hasOthers ? cluster.derived(newAdmissions, READS).ofSurge(admission) : undefined;
}
