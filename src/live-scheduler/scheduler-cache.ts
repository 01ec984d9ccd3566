// Plays the part of pkg/scheduler/backend/cache/cache.go and pkg/scheduler/util/assumecache/assume_cache.go.
import { EventEmitter } from "node:events";
import type { Cluster } from "../engine/cluster/cluster.js";
import { isWaiting, type Pod } from "../engine/cluster/pod.js";
import { idOf, parseId, type KubeObject } from "../kube/meta.js";
import type { PodObject } from "../kube/pod-spec.js";
import { DEFAULT_SCHEDULER } from "../kube/profile.js";
import type { ClusterEvent } from "../session/watch/cluster-watch.js";
import type { WatchedCluster } from "../session/watch/watched-cluster.js";

/** A pending pod of this scheduler. A later pod with the same name gets a new QueuedPod. */
export interface QueuedPod {
  readonly id: string;
  /** As the watch last showed it. */
  pod: Pod;
  object: PodObject;
  /** The node that the pod is assumed on, from the decision until the watch shows the binding's result. */
  assumedNode?: string;
  /** The node that preemption is clearing for the pod. It overrides the watched status, which lags behind. */
  nominatedNode?: string;
  /** The pod is no longer pending: it was bound or deleted. */
  closed: boolean;
}

/** Applies a write that is in flight to an object. It must be idempotent. */
export type Amendment<T extends KubeObject = KubeObject> = (object: T) => T;

interface Events {
  opened: [QueuedPod];
  updated: [QueuedPod, before: Pod];
  closed: [QueuedPod];
  /** A pod changed, through the watch or through an assumption. */
  pod: [before: Pod | undefined, after: Pod | undefined];
  object: [kind: string, isNew: boolean];
}

export const schedulerOf = ({ shape }: Pod): string => shape.spec.schedulerName || DEFAULT_SCHEDULER;

export function isServed({ controlPlane }: Cluster, pod: Pod): boolean {
  const name = schedulerOf(pod);
  return controlPlane.profiles.some(({ schedulerName }) => schedulerName === name);
}

/** The watched cluster, plus this scheduler's own decisions until the watch shows them. */
export class SchedulerCache extends EventEmitter<Events> {
  /** Increases on every change that could alter the verdict on an unschedulable pod. */
  epoch = 0;
  private readonly queuedPods = new Map<string, QueuedPod>();
  private readonly uids = new Map<string, string | undefined>();
  private readonly externalChanges = new Map<string, number>();
  private readonly amended = new Map<string, { actual: KubeObject | undefined; amendments: Set<Amendment> }>();
  private readonly waiters = new Map<string, Set<() => void>>();

  /** Construct it before the watch starts. All waits end when the signal aborts. */
  constructor(
    private readonly watched: WatchedCluster,
    private readonly signal: AbortSignal,
  ) {
    super();
    watched.on("change", (event) => this.follow(event));
    signal.addEventListener("abort", () => [...this.waiters.keys()].forEach((id) => this.notify(id)));
  }

  get cluster(): Cluster {
    return this.watched.cluster;
  }

  queued(id: string): QueuedPod | undefined {
    return this.queuedPods.get(id);
  }

  uidOf(podId: string): string | undefined {
    return this.uids.get(podId);
  }

  /** Counts the watch events in which a pod arrived on this node or changed there, other than as assumed. */
  externalChangesOn(nodeName: string): number {
    return this.externalChanges.get(nodeName) ?? 0;
  }

  /** The pod without its assumed node, and with its current nomination. */
  unplaced({ pod, nominatedNode }: QueuedPod): Pod {
    return pod.nominatedNode === nominatedNode ? pod : { ...pod, nominatedNode };
  }

  /** Assumes the pod on a node. Pass undefined to forget the assumption. */
  assume(queued: QueuedPod, nodeName: string | undefined): void {
    queued.assumedNode = nodeName;
    if (nodeName !== undefined) queued.nominatedNode = undefined;
    this.applyPod(queued);
  }

  nominate(queued: QueuedPod, nodeName: string | undefined): void {
    queued.nominatedNode = nodeName;
    this.applyPod(queued);
  }

  /** An object as the watch shows it, without amendments. Not for pods. */
  actual<T extends KubeObject>(id: string): T | undefined {
    const entry = this.amended.get(id);
    return entry ? (entry.actual as T | undefined) : this.cluster.objects.withId<T>(id);
  }

  /** Applies the amendment to this and every later version of the object, until the returned function is called. */
  amend(id: string, amendment: Amendment): () => void {
    const entry = this.amended.get(id) ?? { actual: this.actual(id), amendments: new Set() };
    this.amended.set(id, entry);
    entry.amendments.add(amendment);
    this.applyAmendments(id);
    return () => {
      if (!entry.amendments.delete(amendment)) return;
      this.applyAmendments(id);
      if (entry.amendments.size === 0) this.amended.delete(id);
      if (entry.actual) this.emit("object", entry.actual.kind, false);
    };
  }

  /**
   * Waits until `test` is true, running it now and after each change to these ids or kinds. Resolves to false on
   * timeout, and rejects if `test` throws.
   */
  until(ids: readonly string[], test: () => boolean, timeoutMs: number): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const end = (): void => {
        clearTimeout(timer);
        for (const id of ids) {
          const waiters = this.waiters.get(id);
          if (waiters?.delete(ask) && waiters.size === 0) this.waiters.delete(id);
        }
      };
      const settle = (result: boolean): void => {
        end();
        resolve(result);
      };
      const ask = (): void => {
        try {
          this.signal.throwIfAborted();
          if (test()) settle(true);
        } catch (error) {
          end();
          reject(error);
        }
      };
      const timer = setTimeout(() => settle(false), timeoutMs);
      for (const id of ids) this.waiters.set(id, (this.waiters.get(id) ?? new Set()).add(ask));
      ask();
    });
  }

  /** Runs the tests of `until` that wait on this id again. */
  notify(id: string): void {
    for (const ask of this.waiters.get(id) ?? []) ask();
  }

  private follow({ change, before, object }: ClusterEvent): void {
    if (change.type === "put-pod") this.followPod(change.pod.id, before as Pod, change.pod, object as PodObject);
    else if (change.type === "delete-pod") this.followPod(change.id, before as Pod, undefined, object as PodObject);
    else if (change.type === "put") this.followObject(idOf(change.object), object.kind, change.object, !before);
    else this.followObject(change.id, object.kind, undefined, false);
  }

  private followObject(id: string, kind: string, actual: KubeObject | undefined, isNew: boolean): void {
    const entry = this.amended.get(id);
    if (entry) entry.actual = actual;
    if (kind === "Node" && !actual) this.externalChanges.delete(parseId(id).name);
    this.applyAmendments(id);
    this.emit("object", kind, isNew);
    this.notify(id);
    this.notify(kind);
  }

  private followPod(id: string, before: Pod | undefined, pod: Pod | undefined, object: PodObject): void {
    if (pod) this.uids.set(id, object.metadata.uid);
    else this.uids.delete(id);
    if (pod?.nodeName && (before?.nodeName !== pod.nodeName || before.shape !== pod.shape))
      if (this.cluster.node(pod.nodeName))
        this.externalChanges.set(pod.nodeName, this.externalChangesOn(pod.nodeName) + 1);

    let queued = this.queuedPods.get(id);
    if (pod && isWaiting(pod) && isServed(this.cluster, pod)) {
      const earlier = queued?.pod;
      queued = Object.assign(queued ?? { id, nominatedNode: pod.nominatedNode, closed: false }, { pod, object });
      this.queuedPods.set(id, queued);
      this.applyPod(queued, before);
      if (earlier) this.emit("updated", queued, earlier);
      else this.emit("opened", queued);
    } else {
      if (queued) this.close(queued, pod, object);
      this.emitPodChange(before, pod);
    }
    this.notify(id);
  }

  private close(queued: QueuedPod, pod: Pod | undefined, object: PodObject): void {
    // A pod that was bound and then deleted may be seen only as deleted.
    queued.pod = pod ?? { ...queued.pod, nodeName: object.spec?.nodeName };
    queued.closed = true;
    this.queuedPods.delete(queued.id);
    this.emit("closed", queued);
  }

  private applyPod(queued: QueuedPod, before = this.cluster.pods.get(queued.id)): void {
    if (queued.closed) return;
    const { assumedNode } = queued;
    const pod = assumedNode
      ? { ...queued.pod, nodeName: assumedNode, nominatedNode: undefined }
      : this.unplaced(queued);
    this.cluster.apply({ type: "put-pod", pod });
    this.emitPodChange(before, pod);
  }

  private emitPodChange(before: Pod | undefined, after: Pod | undefined): void {
    if ([before, after].some((pod) => pod?.nodeName ?? pod?.nominatedNode)) this.epoch++;
    this.emit("pod", before, after);
  }

  private applyAmendments(id: string): void {
    this.epoch++;
    const { actual, amendments = [] } = this.amended.get(id) ?? {};
    if (actual) this.cluster.apply({ type: "put", object: [...amendments].reduce((it, amend) => amend(it), actual) });
  }
}
