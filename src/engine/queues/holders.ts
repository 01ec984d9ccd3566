// Who holds quota, and whom a job could preempt.
import type { ClusterQueue, KueueWorkload } from "../../kube/kueue.js";
import { milliOf } from "../../kube/quantity.js";
import { podRequests, totalsOf } from "../../kube/resources.js";
import type { Cluster } from "../cluster/cluster.js";
import { groupsBelow, podsOfWorkload } from "../cluster/ownership.js";
import { isActive, isFinished, type Pod } from "../cluster/pod.js";
import type { ShapePods } from "../cluster/shape-pods.js";
import { assignFlavors, type Misfit, type Queue, type Usage } from "./flavors.js";
import type { QueuedJob } from "./queued-job.js";
import type { FlavorResource, QuotaNode } from "./quota-tree.js";

export interface Holder {
  /** Undefined for usage that only the ClusterQueue's status shows. */
  id: string | undefined;
  quota: QuotaNode;
  usage: Usage;
  priority: number;
  createdAt: number;
}

export const wasAdmitted = (pod: Pod): boolean => !isFinished(pod) && !pod.shape.spec.schedulingGates?.length;

export const holdingPods = (cluster: Cluster, { id }: QueuedJob): Pod[] =>
  podsOfWorkload(cluster, id).filter((pod) => isActive(pod) && wasAdmitted(pod));

/** It has pods that ask for other amounts than its next ones. Rollouts of equal pods only take turns. */
export function isResizing(cluster: Cluster, { id, queue, podSets }: QueuedJob): boolean {
  const differs = ({ shape, active }: ShapePods): boolean => {
    const [has, wants] = [podRequests(shape.spec), podSets[0]!.requests];
    return active > 0 && [...has.keys(), ...wants.keys()].some((name) => has.get(name) !== wants.get(name));
  };
  return queue.unit === "pod" && groupsBelow(cluster, id).some(differs);
}

export function usageOfWorkloads(workloads: readonly KueueWorkload[]): Usage {
  const usage: Usage = new Map();
  for (const { status } of workloads) {
    for (const { name, count = 1, flavors = {}, resourceUsage } of status?.admission?.podSetAssignments ?? []) {
      const needed = count - (status?.reclaimablePods?.find((it) => it.name === name)?.count ?? 0);
      for (const [resource, amount] of totalsOf(resourceUsage)) {
        const key: FlavorResource = `${flavors[resource]} ${resource}`;
        usage.set(key, (usage.get(key) ?? 0n) + (count > 0 ? (amount * BigInt(needed)) / BigInt(count) : 0n));
      }
    }
  }
  return usage;
}

/** What admitted pods hold. The labels of its flavor are in each pod's nodeSelector. */
export function usageOfPods(queue: Queue, pods: readonly Pod[]): Usage {
  const podSets = pods.map(({ name, shape: { spec } }) => ({
    name,
    count: 1,
    template: { spec },
    spec,
    requests: podRequests(spec),
  }));
  return assignFlavors(queue, podSets).usage;
}

/** What the ClusterQueue reports as reserved, beyond what `quota` already counts and what is `givenBack`. */
export function unexplainedUsage({ status }: ClusterQueue, quota: QuotaNode, givenBack: Usage): Usage {
  const usage: Usage = new Map();
  for (const { name: flavor, resources = [] } of status?.flavorsReservation ?? []) {
    for (const { name, total } of resources) {
      const more = milliOf(total) - quota.usage(`${flavor} ${name}`) - (givenBack.get(`${flavor} ${name}`) ?? 0n);
      if (more > 0n) usage.set(`${flavor} ${name}`, more);
    }
  }
  return usage;
}

/** The holders in a queue's cohort tree that use a quota which a job is short of. */
export interface InTheWay {
  holders: readonly Holder[];
  ids: readonly string[];
  /** Some usage has no known holder. */
  hasUnnamed: boolean;
}

export class Holders {
  private all: Holder[] = [];
  /** Thousands of jobs can wait for the same quota. */
  private readonly answers = new Map<string, InTheWay>();

  add(holder: Holder): void {
    for (const [key, amount] of holder.usage) holder.quota.addUsage(key, amount);
    this.all.push(holder);
    this.answers.clear();
  }

  /** Frees the quota of these jobs, and returns what held it. */
  release(ids: ReadonlySet<string | undefined>): Holder[] {
    const own = this.all.filter(({ id }) => ids.has(id));
    for (const { quota, usage } of own) for (const [key, amount] of usage) quota.removeUsage(key, amount);
    this.all = this.all.filter(({ id }) => !ids.has(id));
    this.answers.clear();
    return own;
  }

  inTheWay({ quota }: Queue, misfits: readonly Misfit[]): InTheWay {
    const keys = misfits.flatMap((it): FlavorResource[] =>
      it.type === "in-use" ? [`${it.flavor} ${it.resource}`] : [],
    );
    const question = [quota.name, ...keys].join();
    if (this.answers.has(question)) return this.answers.get(question)!;
    const root = rootOf(quota);
    const holders =
      keys.length === 0
        ? []
        : this.all.filter((it) => keys.some((key) => it.usage.get(key)) && rootOf(it.quota) === root);
    const answer = {
      holders,
      ids: [...new Set(holders.flatMap(({ id }) => id ?? []))],
      hasUnnamed: holders.some(({ id }) => !id),
    };
    this.answers.set(question, answer);
    return answer;
  }
}

export const rootOf = (quota: QuotaNode): QuotaNode => quota.ancestors.at(-1) ?? quota;

/** Whether the queue's policy makes the holder a candidate. Follows pkg/scheduler/preemption of Kueue. */
export function mayPreempt({ object, quota }: Queue, job: QueuedJob, holder: Holder): boolean {
  const { withinClusterQueue, reclaimWithinCohort } = object.spec?.preemption ?? {};
  const policy = holder.quota === quota ? withinClusterQueue : reclaimWithinCohort;
  if (!policy || policy === "Never" || holder.id === job.id) return false;
  // Another queue's job is a candidate only while that queue borrows.
  if (holder.quota !== quota && ![...holder.usage.keys()].some((key) => holder.quota.borrowingLevel(key, 0n) > 0))
    return false;
  const isNewerEqual = holder.priority === job.priority && holder.createdAt > job.createdAt;
  return policy === "Any" || holder.priority < job.priority || (policy === "LowerOrNewerEqualPriority" && isNewerEqual);
}
