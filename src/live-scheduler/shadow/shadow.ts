import { isWaiting, podKey, type Pod } from "../../engine/cluster/pod.js";
import { messageOf } from "../../util/message-of.js";
import { Placer } from "../../engine/scheduler/placer.js";
import type { Blocker, CompiledPod } from "../../engine/scheduler/compiled-pod.js";
import type { ClusterEvent } from "../../session/watch/cluster-watch.js";
import type { WatchedCluster } from "../../session/watch/watched-cluster.js";
import { isServed } from "../scheduler-cache.js";
import { OWNER_KINDS } from "../queueing-hints.js";
import { TokenBucket } from "../writes/token-bucket.js";
import { Activity } from "./activity.js";
import { asWaiting, dependsOnOtherNodes, compile, readsClaims, betterNodeReason } from "./judge.js";

/** `feasible`: berth would allow that node too, and the scores cannot be compared. */
export const OUTCOMES = ["agreed", "feasible", "disagreed", "unknown"] as const;

export type Agreement = (typeof OUTCOMES)[number];

export interface Comparison {
  pod: string;
  /** Null if the scheduler found none. */
  node: string | null;
  outcome: Agreement;
  reason?: string;
}

export interface ShadowDelays {
  /**
   * Changes this close together may be seen out of order: bindings run concurrently, and each kind has its own watch.
   */
  reorderMs: number;
  /** How long the other scheduler gets to retry a pod. It must exceed that scheduler's longest backoff. */
  retryMs: number;
}

type Verdict = [outcome: Agreement, reason?: string];

/** A binding that berth would have refused. It may turn out valid once late watch events arrive. */
interface Suspect {
  pod: Pod;
  nodeName: string;
  /** Some changes passed without a recheck, because of the rate limit or a missing node. */
  skipped: boolean;
}

/** Compares another scheduler's decisions with berth's. It never writes to the cluster. */
export class Shadow {
  private readonly activity = new Activity();
  private readonly suspects = new Set<Suspect>();
  private readonly firstSeen = new Map<string, number>();
  private readonly refusals = new Map<string, { message: string | undefined }>();
  private readonly rechecks = new TokenBucket(500, 5000);
  private cachedPlacer: Placer | undefined;

  constructor(
    private readonly watched: WatchedCluster,
    private readonly isInformed: () => boolean,
    private readonly report: (comparison: Comparison) => void,
    private readonly delays: ShadowDelays = { reorderMs: 2000, retryMs: 15_000 },
  ) {
    watched.on("change", (event) => this.follow(event));
    watched.on("rebuilt", () => (this.cachedPlacer = undefined));
  }

  /** Call it when `isInformed` has become true. It also compares the pods that are already marked Unschedulable. */
  resume(): void {
    this.activity.reset();
    for (const pod of this.watched.cluster.pods.waiting) this.followRefusal(pod);
  }

  private get placer(): Placer {
    return (this.cachedPlacer ??= new Placer(this.watched.cluster));
  }

  private follow(event: ClusterEvent): void {
    const { change, before, object } = event;
    const { cluster } = this.watched;
    const quietSince = Math.max(this.activity.objects, this.activity.pods);
    this.activity.note(cluster, event);
    if (!before && OWNER_KINDS.includes(object.kind)) this.cachedPlacer = undefined;
    for (const suspect of this.suspects) this.recheck(suspect);
    if (object.kind !== "Pod") return;

    const [was, pod] = [before as Pod | undefined, change.type === "put-pod" ? change.pod : undefined];
    if (pod && isWaiting(pod)) {
      if (!was) this.firstSeen.set(pod.id, performance.now());
      if (this.isInformed()) this.followRefusal(pod);
    } else if (was) {
      const nodeName = pod?.nodeName;
      if (nodeName && isWaiting(was) && isServed(cluster, was))
        this.compare(was, nodeName, () => this.judgeBinding(was, nodeName, quietSince));
      this.firstSeen.delete(was.id);
      this.refusals.delete(was.id);
    }
  }

  private judgeBinding(pod: Pod, nodeName: string, quietSince: number): Verdict | undefined {
    const { cluster } = this.watched;
    const node = cluster.node(nodeName);
    if (!node) return ["unknown", "berth does not see that node"];
    // The other scheduler decided at some time after the pod appeared.
    const since = (this.firstSeen.get(pod.id) ?? -Infinity) - this.delays.reorderMs;
    return asWaiting(cluster, pod, (compiled): Verdict | undefined => {
      if (compiled.doubts[0]) return ["unknown", compiled.doubts[0]];
      const [blocker] = compiled.blockers(node);
      if (blocker) return this.suspect({ pod, nodeName, skipped: false }, compiled, blocker, since);
      if (this.placer.bestNodes(pod).includes(node)) return ["agreed"];
      const betterNode =
        quietSince < since && !pod.nominatedNode && !this.mayHaveAssumedPods(pod)
          ? betterNodeReason(compiled, nodeName)
          : undefined;
      if (!betterNode) return ["feasible"];
      const seen = performance.now();
      return this.later(pod, nodeName, this.delays.reorderMs, () =>
        Math.max(this.activity.objects, this.activity.pods) > seen ? ["feasible"] : ["disagreed", betterNode],
      );
    });
  }

  /** Another pending pod may be assumed on a node while its volume is provisioned. Only its scheduler knows that. */
  private mayHaveAssumedPods(but: Pod): boolean {
    return this.watched.cluster.pods.waiting.some(
      ({ id, nominatedNode, shape }) =>
        id !== but.id && (nominatedNode || shape.spec.volumes?.some((it) => it.persistentVolumeClaim ?? it.ephemeral)),
    );
  }

  private suspect(suspect: Suspect, compiled: CompiledPod, { constraint, message }: Blocker, since: number): undefined {
    const { activity } = this;
    const { pod, nodeName } = suspect;
    const isLocal = constraint.scope !== "cluster" && !readsClaims(compiled);
    this.suspects.add(suspect);
    return this.later(pod, nodeName, this.delays.reorderMs, () => {
      if (!this.suspects.delete(suspect)) return ["feasible"];
      const changed = Math.max(
        isLocal ? activity.ofNode(nodeName) : activity.objects,
        constraint.scope === "node" ? -Infinity : activity.externalPods,
      );
      return changed > since || (suspect.skipped && constraint.scope !== "node")
        ? ["unknown", `${message}; but the cluster was changing`]
        : ["disagreed", message];
    });
  }

  private recheck(suspect: Suspect): void {
    const { cluster } = this.watched;
    const node = cluster.node(suspect.nodeName);
    if (!node || !this.rechecks.take()) suspect.skipped = true;
    else if (asWaiting(cluster, suspect.pod, (compiled) => compiled.fits(node))) this.suspects.delete(suspect);
  }

  private followRefusal(pod: Pod): void {
    const condition = pod.status?.conditions?.find(({ reason }) => reason === "Unschedulable");
    const known = this.refusals.get(pod.id);
    // A nominated pod is about to be bound, and that binding will be compared.
    if (!condition || pod.nominatedNode) return void this.refusals.delete(pod.id);
    if (!isServed(this.watched.cluster, pod) || (known && known.message === condition.message)) return;
    const refusal = { message: condition.message };
    this.refusals.set(pod.id, refusal);
    this.compare(pod, null, () => this.judgeRefusal(pod, () => this.refusals.get(pod.id) === refusal));
  }

  private judgeRefusal(pod: Pod, stands: () => boolean): Verdict | undefined {
    const { activity } = this;
    const placement = this.placer.place(pod);
    if (!placement) return ["agreed"];
    if (placement.doubt) return ["unknown", placement.doubt];
    const { name } = placement.node;
    const compiled = compile(this.watched.cluster, pod);
    const isLocal = !readsClaims(compiled) && !dependsOnOtherNodes(compiled);
    const reason = placement.victims.length > 0 ? `preemption would make room on ${name}` : `it fits on ${name}`;
    const seen = performance.now();
    return this.later(pod, null, this.delays.retryMs, () => {
      if (!stands() || this.watched.cluster.pods.get(pod.id)?.shape !== pod.shape) return undefined;
      // The refusal was seen before the bindings that caused it.
      if (!this.placer.place(pod)) return ["agreed"];
      const changed = isLocal ? activity.onNode(name) : Math.max(activity.objects, activity.pods);
      const isUnsure = changed > seen || this.mayHaveAssumedPods(pod);
      return isUnsure ? ["unknown", `${reason}; but the cluster was changing`] : ["disagreed", reason];
    });
  }

  private later(pod: Pod, node: string | null, delayMs: number, judge: () => Verdict | undefined): undefined {
    setTimeout(() => this.compare(pod, node, judge), delayMs).unref();
    return undefined;
  }

  private compare(pod: Pod, node: string | null, judge: () => Verdict | undefined): void {
    let verdict: Verdict | undefined;
    try {
      verdict = judge();
    } catch (error) {
      this.cachedPlacer = undefined;
      verdict = ["unknown", messageOf(error)];
    }
    if (!verdict) return;
    const [outcome, reason]: Verdict = this.isInformed() ? verdict : ["unknown", "berth's view was out of date"];
    this.report({ pod: podKey(pod), node, outcome, reason });
  }
}
