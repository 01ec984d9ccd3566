import { checkObjectQuotas } from "../admission/object-quota.js";
import type { Problem } from "../admission/problem.js";
import { budgetState } from "../cluster/budgets.js";
import type { Change, Cluster } from "../cluster/cluster.js";
import { ownerIdOf } from "../cluster/object-store.js";
import { workloadIdOf } from "../cluster/ownership.js";
import { isActive, isFinished, type Pod } from "../cluster/pod.js";
import { inApplyOrder, planApply, type Applied, type Submission } from "../controllers/apply.js";
import { releaseClaims } from "../controllers/claims.js";
import type { Action, PodOrder, RemovalReason } from "../controllers/controller.js";
import { createPod, unlessNameTaken, unplaced } from "../controllers/create-pod.js";
import { withLastingFinalizer } from "../controllers/job.js";
import { afterLosingPod, replacesOnlyFailed } from "../controllers/job-failures.js";
import { adopted, adoptersOf, deploymentsAdopting, orphanPodsOf } from "../controllers/orphans.js";
import { controllerFor } from "../controllers/workload.js";
import { hashText } from "../../util/hash.js";
import { idOf, objectId, parseId, type KubeObject } from "../../kube/meta.js";
import { surveyOf } from "../controllers/survey.js";
import { type DaemonSet, type Job } from "../../kube/workloads.js";
import { FailedPods } from "../scheduler/failed-pods.js";
import { gangOf, type Gang } from "../scheduler/gangs/gang.js";
import { planGang } from "../scheduler/gangs/plan-gang.js";
import { BERTH_SCHEDULER } from "../../kube/profile.js";
import { Placer, type Placement } from "../scheduler/placer.js";
import { EvictionTimers } from "./eviction-timers.js";
import { failingTwin, failsItsProbe } from "./failing-pods.js";
import { LoopGuard } from "./loop-guard.js";
import { isHeldByFinalizer, isStarting, kubeletIsGone, shutdownMatters } from "./pod-life.js";
import { syncWithinLimit } from "./pod-limit.js";
import { schedulingQueue } from "./scheduling-queue.js";
import { WorkQueue } from "./work-queue.js";
import { isOffOn } from "./daemon-sets-due.js";

export type Removal = RemovalReason | "preempted" | "taint" | "node-gone" | "evicted" | "deleted" | "restarted";

export interface PodEvent {
  /** `unreachable`: its node stopped answering. */
  type: "placed" | "removed" | "unreachable";
  /** With its node, and as it was before it was removed. */
  pod: Pod;
  workloadId: string;
  /** Virtual seconds since the start. */
  time: number;
  reason?: Removal;
  /** The taint, or the id of the pod that preempted. */
  cause?: string;
  /** How many nodes were equally good. */
  ties?: number;
  /** How many nodes would have taken it without preemption. */
  feasible?: number;
}

/** Told what is being done during long work. It may throw to stop it. */
export type Progress = (status: string) => void;

const PODS_PER_REPORT = 256;

/**
 * Runs controllers, scheduler and kubelets against a cluster until nothing moves. It writes to the cluster, so run it
 * in a trial to look without changing. Simulated pods never finish, and are ready once placed unless their revision
 * crashes. A deleted pod holds its resources while the scheduler tries its replacement, and then goes.
 */
export class Simulator {
  readonly events: PodEvent[] = [];
  /** Why admission refused the last pod that a controller, or a bare pod's author, asked for. By owner id. */
  readonly refusals = new Map<string, Problem[]>();
  readonly timers: EvictionTimers;
  readonly controllers: WorkQueue;
  /** Controllers that would never come to rest. They act no more. */
  readonly looping = new Set<string>();
  /** Hooks that have run to their end, with the number of pods that each had. */
  readonly finishedHooks = new Map<string, number>();
  /** The key of a gang whose members are placed singly. Autoscalers add nodes pod by pod, knowing nothing of gangs. */
  ignoredGang: string | undefined;
  /** The controller that took each pod which had none, by the pod's id. */
  readonly adoptions = new Map<string, string>();
  /** Deleted pods that their kubelets are still stopping. */
  private readonly stopping = new Set<string>();
  private guard: LoopGuard | undefined;
  private readonly changedNodes = new Set<string>();
  /** A placement took a volume or a device that another node could have used. */
  tookSharedSupply = false;
  private readonly placer: Placer;
  private hasFreedQuota = false;
  private serial = 0;
  private changes = 0;
  private draws = 0;

  /** Seed 0 gives each tie to the first node by name. Other seeds draw, as the real scheduler does. */
  constructor(
    readonly cluster: Cluster,
    private readonly seed = 0,
    readonly progress: Progress = () => {},
  ) {
    cluster.observed();
    const tieBreak = (count: number): number => this.draw(count);
    this.placer = new Placer(cluster, tieBreak, (budget) => budgetState(cluster, budget).allowed);
    this.timers = new EvictionTimers(cluster);
    this.controllers = new WorkQueue(cluster);
  }

  /** One of `count` equally likely cases. Always the first with seed 0. */
  draw(count: number): number {
    return this.seed === 0 ? 0 : hashText(`${this.draws++} draws`, this.seed) % count;
  }

  /** A simulation of its own on the same cluster, for use within a trial. */
  branch(seed = this.seed): Simulator {
    const branch = new Simulator(this.cluster, seed, this.progress);
    branch.serial = this.serial;
    for (const [id, problems] of this.refusals) branch.refusals.set(id, problems);
    for (const id of this.looping) branch.looping.add(id);
    return branch;
  }

  /**
   * Wakes every controller that may have work and finishes what the snapshot caught half done. Follow with `settle`.
   * `restless` spares the others, where an earlier run from the same state has shown which have anything to do.
   */
  resume(restless?: readonly string[]): void {
    const { cluster } = this;
    for (const id of restless ?? surveyOf(cluster).others.map(({ id }) => id)) this.controllers.add(id);
    for (const pod of cluster.pods.unsettled()) {
      if (isHeldByFinalizer(pod) || (pod.ready && !pod.terminating)) continue;
      const node = cluster.nodeOf(pod);
      if (pod.terminating && !kubeletIsGone(node)) this.apply({ type: "delete-pod", id: pod.id });
      else if (node?.ready && isStarting(pod))
        this.apply({ type: "put-pod", pod: { ...pod, phase: "Running", ready: !failsItsProbe(cluster, pod) } });
    }
    for (const node of cluster.nodes) this.timers.review(node);
  }

  /** As `kubectl apply`. Follow with `settle`. */
  applyManifests(submissions: readonly Submission[]): Applied[] {
    return inApplyOrder(submissions).map((submission) => {
      const applied = planApply(this.cluster, submission);
      this.perform(applied.actions);
      for (const adopter of deploymentsAdopting(this.cluster, applied.object)) this.controllers.wake(idOf(adopter));
      return applied;
    });
  }

  /** Applies a change and wakes whoever would notice it. */
  apply(change: Change): void {
    const { cluster } = this;
    this.changes++;
    this.guard?.see(change);
    if (change.type === "put-pod" || change.type === "delete-pod") {
      const pod = change.type === "put-pod" ? change.pod : cluster.pods.get(change.id);
      cluster.apply(change);
      if (pod) this.controllers.wakeOwner(pod.shape.ownerId ?? pod.id);
      // Its quota may now admit a pod that was refused.
      if (change.type === "delete-pod" && this.refusals.size > 0) this.hasFreedQuota = true;
      return;
    }
    const id = change.type === "put" ? idOf(change.object) : change.id;
    // Waking comes first too, since a deleted object no longer names its owner.
    this.controllers.wake(id);
    cluster.apply(change);
    this.controllers.wake(id);
    const { kind, namespace, name } = parseId(id);
    if (kind === "Node") this.nodeChanged(name);
    else if (kind === "Service")
      for (const rollout of cluster.objects.list("Rollout", namespace)) this.controllers.add(idOf(rollout));
    if (kind !== "Node" && !controllerFor(kind))
      for (const refused of this.refusals.keys()) this.controllers.wake(refused);
  }

  /** The pod's node has stopped answering. */
  loseContact(pod: Pod): void {
    if (!pod.ready) return;
    this.record("unreachable", pod);
    this.apply({ type: "put-pod", pod: { ...pod, ready: false } });
  }

  /**
   * Takes a pod away. Its controller replaces it; one that berth does not model is assumed to do the same.
   * `force` does not wait for the kubelet.
   */
  removePod(pod: Pod, reason: Removal, cause?: string, force = reason === "preempted"): void {
    const { cluster } = this;
    const { owner, ownerId } = pod.shape;
    this.record("removed", withLastingFinalizer(cluster, pod), { reason, cause });
    if (isHeldByFinalizer(pod) && reason !== "preempted") return;
    const node = cluster.nodeOf(pod);
    const isStuck = !force && kubeletIsGone(node);
    if (owner?.kind === "Job" && !["scaled-down", "deleted"].includes(reason)) this.chargeJob(pod, reason, isStuck);
    const unmodelled =
      owner && owner.kind !== "Node" && !(controllerFor(owner.kind) && cluster.objects.withId(ownerId!));
    const comesBack =
      unmodelled && reason !== "deleted" && isActive(pod) && (!pod.pinnedTo || cluster.node(pod.pinnedTo));
    if (comesBack) {
      this.apply({ type: "delete-pod", id: pod.id });
      return this.apply({ type: "put-pod", pod: { ...unplaced(pod), simulated: true, status: undefined } });
    }
    const isSlow = node && !force && !pod.terminating && reason !== "deleted" && shutdownMatters(cluster, pod);
    if (!isStuck && !isSlow) return this.reap(pod);
    if (!isStuck) this.stopping.add(pod.id);
    // Its finalizers are assumed to be removed, and the event keeps their names.
    this.apply({ type: "put-pod", pod: { ...pod, ready: false, terminating: true, finalizers: undefined } });
  }

  private chargeJob(pod: Pod, reason: Removal, isStuck: boolean): void {
    const job = this.cluster.objects.withId<Job>(pod.shape.ownerId!);
    if (!job || isFinished(pod) || this.stopping.has(pod.id)) return;
    if (replacesOnlyFailed(job) ? !isStuck : !pod.terminating)
      this.apply({ type: "put", object: afterLosingPod(job, pod, reason !== "restarted") });
  }

  /** The pod is gone from the API. */
  private reap(pod: Pod): void {
    this.stopping.delete(pod.id);
    for (const change of releaseClaims(this.cluster, pod)) this.apply(change);
    this.apply({ type: "delete-pod", id: pod.id });
  }

  private finishShutdowns(): void {
    for (const id of this.stopping) {
      const pod = this.cluster.pods.get(id);
      if (pod?.terminating) this.reap(pod);
    }
    this.stopping.clear();
  }

  /** Runs until nothing moves. With `skipTime`, also until every `tolerationSeconds` has run out. */
  settle({ skipTime = true } = {}): void {
    this.guard = new LoopGuard(this.cluster);
    for (let before = -1, scheduledAt = -1; before !== this.changes;) {
      before = this.changes;
      for (const { pod, taint } of this.timers.takeDue(false)) this.removePod(pod, "taint", taint);
      this.runControllers();
      const hasChanged = scheduledAt !== this.changes;
      scheduledAt = this.changes;
      if (hasChanged) this.schedule();
      this.finishShutdowns();
      this.endRound();
      if (before === this.changes && this.hasFreedQuota) this.retryRefused();
      if (before !== this.changes || !skipTime) continue;
      for (const { pod, taint } of this.timers.takeDue(true)) this.removePod(pod, "taint", taint);
    }
    this.guard = undefined;
  }

  /** A controller that was refused backs off, so a rollout that frees quota gets to use it again first. */
  private retryRefused(): void {
    this.hasFreedQuota = false;
    for (const id of this.refusals.keys()) this.controllers.wake(id);
    this.runControllers();
  }

  private endRound(): void {
    for (const id of this.guard!.endRound()) this.looping.add(id);
  }

  private record(type: PodEvent["type"], pod: Pod, { reason, cause, ties, feasible }: Partial<PodEvent> = {}): void {
    const workloadId = workloadIdOf(this.cluster, pod);
    const count = this.events.push({ type, pod, workloadId, time: this.timers.now, reason, cause, ties, feasible });
    if (count % PODS_PER_REPORT === 0) this.progress(`simulating: ${count} pod events`);
  }

  private nodeChanged(name: string): void {
    const node = this.cluster.node(name);
    this.changedNodes.add(name);
    if (node) this.timers.review(node);
    if (kubeletIsGone(node)) return;
    for (const pod of this.cluster.boundTo(name))
      if (!node || (pod.terminating && !this.stopping.has(pod.id))) this.removePod(pod, "node-gone", name);
  }

  private wakeDaemonSets(): void {
    if (this.changedNodes.size === 0) return;
    const isOff = isOffOn(this.cluster, this.changedNodes);
    for (const set of this.cluster.objects.list<DaemonSet>("DaemonSet"))
      if (this.refusals.has(idOf(set)) || isOff(set)) this.controllers.wake(idOf(set));
    this.changedNodes.clear();
  }

  private runControllers(): void {
    this.wakeDaemonSets();
    for (let ids; (ids = this.controllers.take(this.refusals)).length > 0;) {
      for (const id of ids) {
        const object = this.cluster.objects.withId(id);
        const controller = object && !object.metadata.deletionTimestamp && controllerFor(object.kind);
        if (!controller || this.looping.has(id)) continue;
        this.refusals.delete(id);
        for (const pod of orphanPodsOf(this.cluster, object)) {
          this.adoptions.set(pod.id, id);
          this.apply({ type: "put-pod", pod: adopted(this.cluster, pod, object) });
        }
        const { actions = [], problem } = syncWithinLimit(this.cluster, controller, object);
        if (problem) this.refusals.set(id, [problem]);
        this.perform(actions);
      }
      this.endRound();
    }
  }

  perform(actions: readonly Action[]): void {
    let refused = false;
    for (const action of actions) {
      if (action.type === "put" && this.refusesRevision(action.object)) return;
      if (action.type === "remove-pod") this.removePod(action.pod, action.reason);
      else if (action.type === "finish-pod") this.reap(action.pod);
      else if (action.type !== "create-pod") this.apply(action);
      else refused ||= !this.create(action.order);
    }
  }

  /** A Deployment whose new ReplicaSet is over a quota does nothing more. */
  private refusesRevision(object: KubeObject): boolean {
    const owner = object.kind === "ReplicaSet" && !this.cluster.objects.withId(idOf(object)) && ownerIdOf(object);
    const problems = owner ? checkObjectQuotas(this.cluster, object, undefined).problems : [];
    if (owner && problems.length > 0)
      this.refusals.set(
        owner,
        problems.map((it) => ({ ...it, path: [] })),
      );
    return problems.length > 0;
  }

  private create(order: PodOrder): boolean {
    const { namespace, owner } = order.request;
    const generated = order.name.endsWith("-");
    let creation = createPod(this.cluster, order, ++this.serial);
    // An earlier simulation on the same cluster may have used the name.
    while (generated && creation.pod && this.cluster.pods.get(creation.pod.id)) {
      creation = createPod(this.cluster, order, (this.serial += this.cluster.pods.size));
    }
    const { pod, problems, changes } = owner && !generated ? unlessNameTaken(this.cluster, creation) : creation;
    if (!pod) this.refusals.set(objectId(owner?.kind ?? "Pod", namespace, owner?.name ?? order.name), problems);
    else {
      for (const change of changes) this.apply(change);
      this.apply({ type: "put-pod", pod });
      if (!owner) for (const adopter of adoptersOf(this.cluster, pod)) this.controllers.wake(idOf(adopter));
    }
    return pod !== undefined;
  }

  private schedule(): void {
    const failed = new FailedPods(this.cluster);
    let failedAt = this.changes;
    const triedGangs = new Set<string>();
    for (const pod of schedulingQueue(this.cluster, this.seed)) {
      const gang = gangOf(this.cluster, pod);
      if (gang && gang.key !== this.ignoredGang) {
        if (!triedGangs.has(gang.key)) this.scheduleGang(gang, pod);
        triedGangs.add(gang.key);
        continue;
      }
      if (failedAt !== this.changes) failed.clear();
      failedAt = this.changes;
      if (failed.hasOneLike(pod)) continue;
      const placement = this.placer.place(pod);
      if (placement) this.commit(pod, placement);
      else failed.add(pod);
    }
  }

  private scheduleGang(gang: Gang, { shape }: Pod): void {
    const { placed, obstacle, reordered } = planGang(this.cluster, this.placer, gang, shape.namespace);
    if (obstacle) return;
    // Only `berth schedule` is known to try that order.
    const isLuck = reordered && shape.spec.schedulerName !== BERTH_SCHEDULER;
    const doubt = isLuck ? `${gang.title} fits only if the scheduler places its largest pods first` : undefined;
    for (const { pod, placement } of placed) this.commit(pod, { ...placement, doubt: placement.doubt ?? doubt });
  }

  private commit(pod: Pod, placement: Placement): void {
    for (const victim of placement.victims) this.removePod(victim, "preempted", pod.id);
    const reserved = placement.reserve();
    if (reserved.length > 0) this.tookSharedSupply ||= !placement.reservesLocally();
    for (const change of reserved) this.apply(change);
    this.bind(pod, placement);
  }

  private bind(waiting: Pod, { node, ties, feasible, doubt }: Placement): void {
    const twin = node.ready ? failingTwin(this.cluster, waiting, node) : undefined;
    const ready = node.ready && !twin && !failsItsProbe(this.cluster, waiting);
    const pod: Pod = {
      ...waiting,
      nodeName: node.name,
      nominatedNode: undefined,
      phase: twin?.phase ?? (node.ready ? "Running" : "Pending"),
      status: twin ? { ...twin.status, resourceClaimStatuses: waiting.status?.resourceClaimStatuses } : waiting.status,
      ready,
      doubt,
    };
    this.apply({ type: "put-pod", pod });
    this.record("placed", pod, { ties, feasible });
    this.timers.watch(pod, node);
  }
}
