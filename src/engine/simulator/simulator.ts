import { checkObjectQuotas } from "../admission/object-quota.js";
import type { Problem } from "../admission/problem.js";
import type { Change, Cluster } from "../cluster/cluster.js";
import { ownerIdOf } from "../cluster/object-store.js";
import { workloadIdOf } from "../cluster/ownership.js";
import type { Pod } from "../cluster/pod.js";
import { inApplyOrder, planApply, type Applied, type Submission } from "../controllers/apply.js";
import type { Action, PodOrder } from "../controllers/controller.js";
import { isGenerated, podMaker, unlessNameTaken, type PodMaker } from "../controllers/create-pod.js";
import { withLastingFinalizer } from "../controllers/job.js";
import { adopted, adoptersOf, deploymentsAdopting, orphanPodsOf } from "../controllers/orphans.js";
import { controllerFor } from "../controllers/workload.js";
import { hashText } from "../../util/hash.js";
import { idOf, objectId, parseId, type KubeObject } from "../../kube/meta.js";
import { surveyOf } from "../controllers/survey.js";
import type { DaemonSet } from "../../kube/workloads.js";
import { EvictionTimers } from "./eviction-timers.js";
import { failsItsProbe } from "./failing-pods.js";
import { LoopGuard } from "./loop-guard.js";
import { isHeldByFinalizer, isStarting, kubeletIsGone } from "./pod-life.js";
import { syncWithinLimit } from "./pod-limit.js";
import { WorkQueue } from "./work-queue.js";
import { isOffOn } from "./daemon-sets-due.js";
import { QUEUE_ADMISSION } from "../queues/queued-pod.js";
import type { PodEvent, PodWriter, Removal } from "./pod-events.js";
import { Scheduling } from "./scheduling.js";
import { Shutdowns } from "./shutdowns.js";

/** Told what is being done during long work. It may throw to stop it. */
export type Progress = (status: string) => void;

const PODS_PER_REPORT = 256;

/**
 * Runs controllers, scheduler and kubelets against a cluster until nothing moves. It writes to the cluster, so run it
 * in a trial to look without changing. Simulated pods never finish, and are ready once placed unless their revision
 * crashes. A deleted pod holds its resources while the scheduler tries its replacement, and then goes.
 */
export class Simulator implements PodWriter {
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
  /** The id of each pod that had no controller, and of the one that took it. */
  readonly adoptions: [podId: string, ownerId: string][] = [];
  changes = 0;
  private readonly shutdowns: Shutdowns = new Shutdowns(this);
  private readonly scheduling: Scheduling;
  private guard: LoopGuard | undefined;
  private readonly changedNodes = new Set<string>();
  private hasRemovedPod = false;
  private hasFreedQuota = false;
  private serial = 0;
  private draws = 0;

  /** Seed 0 gives each tie to the first node by name. Other seeds draw, as the real scheduler does. */
  constructor(
    readonly cluster: Cluster,
    private readonly seed = 0,
    readonly progress: Progress = () => {},
  ) {
    cluster.observed();
    this.timers = new EvictionTimers(cluster);
    this.controllers = new WorkQueue(cluster);
    this.scheduling = new Scheduling(this, this.timers, seed, (count) => this.draw(count));
  }

  get tookSharedSupply(): boolean {
    return this.scheduling.tookSharedSupply;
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
    this.record("removed", withLastingFinalizer(this.cluster, pod), { reason, cause });
    this.hasRemovedPod = true;
    this.shutdowns.begin(pod, reason, force);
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
      if (hasChanged) this.scheduling.run(this.ignoredGang);
      this.shutdowns.finish();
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

  record(type: PodEvent["type"], pod: Pod, { reason, cause, ties, feasible }: Partial<PodEvent> = {}): void {
    const workloadId = workloadIdOf(this.cluster, pod);
    const time = this.timers.now;
    const count = this.events.push(
      type === "placed"
        ? { type, pod, workloadId, time, ties, feasible }
        : { type, pod, workloadId, time, reason, cause },
    );
    if (count % PODS_PER_REPORT === 0) this.progress(`simulating: ${count} pod events`);
  }

  private nodeChanged(name: string): void {
    const node = this.cluster.node(name);
    this.changedNodes.add(name);
    if (node) this.timers.review(node);
    if (kubeletIsGone(node)) return;
    for (const pod of this.cluster.boundTo(name))
      if (!node || (pod.terminating && !this.shutdowns.isStopping(pod))) this.removePod(pod, "node-gone", name);
  }

  private wakeDaemonSets(): void {
    if (this.changedNodes.size === 0) return;
    const isOff = isOffOn(this.cluster, this.changedNodes);
    for (const set of this.cluster.objects.list<DaemonSet>("DaemonSet"))
      if (this.refusals.has(idOf(set)) || isOff(set)) this.controllers.wake(idOf(set));
    this.changedNodes.clear();
  }

  /** A pod that waits in Kueue does not back off: it gets freed quota before any pod that is created later. */
  private nextTurn(): string[] {
    const waits = ([, [problem]]: [string, Problem[]]): boolean =>
      problem?.by === QUEUE_ADMISSION && Boolean(problem.passing);
    const first = this.hasRemovedPod ? [...this.refusals].find(waits)?.[0] : undefined;
    this.hasRemovedPod = false;
    return this.controllers.take(this.refusals, first);
  }

  private runControllers(): void {
    this.wakeDaemonSets();
    for (let ids; (ids = this.nextTurn()).length > 0;) {
      for (const id of ids) {
        const object = this.cluster.objects.withId(id);
        const controller = object && !object.metadata.deletionTimestamp && controllerFor(object.kind);
        if (!controller || this.looping.has(id)) continue;
        this.refusals.delete(id);
        for (const pod of orphanPodsOf(this.cluster, object)) {
          this.adoptions.push([pod.id, id]);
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
    let last: { action: Action; make: PodMaker } | undefined;
    for (const action of actions) {
      if (action !== last?.action) last = undefined;
      if (action.type === "put" && this.refusesRevision(action.object)) return;
      if (action.type === "remove-pod") this.removePod(action.pod, action.reason);
      else if (action.type === "finish-pod") this.shutdowns.reap(action.pod);
      else if (action.type !== "create-pod") this.apply(action);
      else if (!refused) {
        last ??= { action, make: podMaker(this.cluster, action.order) };
        refused = !this.create(action.order, last.make);
      }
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

  private create(order: PodOrder, make: PodMaker): boolean {
    const { namespace, owner } = order.request;
    const generated = isGenerated(order);
    let creation = make(++this.serial);
    // An earlier simulation on the same cluster may have used the name.
    while (generated && creation.pod && this.cluster.pods.get(creation.pod.id)) {
      creation = make((this.serial += this.cluster.pods.size));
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
}
