// Runs the filters and scorers as pkg/scheduler/framework/runtime/framework.go does.
import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { Pod } from "../cluster/pod.js";
import { DEFAULT_SCHEDULER, type Profile } from "../../kube/profile.js";
import { defaultProfile } from "./profiles/default-profile.js";
import { kubeletAdmission } from "./kubelet.js";
import { normalized, rangeOf } from "./normalize.js";
import {
  passesAll,
  type Constraint,
  type Observation,
  type PluginContext,
  type Scorer,
  type Tracker,
} from "./plugin.js";
import { compilePhase, type Phase } from "./stages.js";
import { compileFilters, foreignDoubts, profileDoubts, type NamedFilter } from "./profile-filters.js";

export type { NamedFilter };

export interface Blocker extends Observation {
  constraint: Constraint;
}

export interface NodeScore {
  node: NodeState;
  /** Normalised and weighted, by plugin. */
  scores: Record<string, number>;
  total: number;
}

export interface WeightedScorer {
  name: string;
  weight: number;
  scorer: Scorer;
}

const SCORING: Phase<WeightedScorer> = {
  pluginsOf: ({ scorers }) => scorers.map(({ name }) => name),
  compile(name, plugin, context) {
    const scorer = plugin.scorer?.(context);
    return scorer && { name, weight: context.profile.scorers.find((it) => it.name === name)!.weight, scorer };
  },
};

const ALWAYS_READ = ["Node", "Namespace", "Service"];

/**
 * One pod compiled against one cluster: the single place where placement is judged.
 * It caches no verdict, and is the reference that the faster `Placer` is tested against.
 * After the cluster changes, call `sync` or compile again.
 */
export class CompiledPod {
  readonly profile: Profile;
  readonly filters: readonly NamedFilter[];
  readonly constraints: readonly Constraint[];
  /** What berth could not evaluate. With any of these, a pod that passes every constraint is still `unknown`. */
  readonly doubts: readonly string[];
  /** The pod names a scheduler that berth has no profile for, so even a failing constraint proves nothing. */
  readonly foreign: boolean;
  /** The pod sets `nodeName`, so only the kubelet judges it. */
  readonly direct: boolean;
  /** The kinds of object that it depends on. */
  readonly reads: readonly string[];
  private readonly context: PluginContext;
  private compiledScorers: WeightedScorer[] | undefined;
  /** `objects.changeCount` when it was last found not to be stale. */
  private checkedAt: number;
  private readonly stamp: number;
  private readonly baseStamp: number;
  private seenMovements: number;
  /** Of the filters, and of the scorers once they are compiled. */
  private readonly trackers: Tracker[] = [];
  private supposed: Set<Pod> | undefined;

  /**
   * @param sibling A pod of the same family (see siblings.ts) for which `syncForSibling` has just returned true. This
   * one takes over its counts, so it must not be synced again.
   * @param changed The only nodes whose free volumes and devices differ from what the sibling saw, if that is known.
   */
  constructor(
    readonly cluster: Cluster,
    readonly pod: Pod,
    sibling?: CompiledPod,
    changed?: readonly NodeState[],
  ) {
    const { spec, doubts = [] } = pod.shape;
    const schedulerName = spec.schedulerName || DEFAULT_SCHEDULER;
    const served = cluster.controlPlane.profiles.find((profile) => profile.schedulerName === schedulerName);
    this.direct = Boolean(spec.nodeName);
    this.foreign = !served && !this.direct;
    this.profile = served ?? defaultProfile(cluster.controlPlane, schedulerName);
    const judged =
      changed && sibling?.doubts.length === 0
        ? { claimKeys: sibling.constraints.map(({ claimKey }) => claimKey), changed }
        : undefined;
    this.context = { cluster, pod, profile: this.profile, judged };
    this.filters = this.direct
      ? [{ name: "Kubelet", ...kubeletAdmission(this.context) }]
      : compileFilters(this.context, sibling?.filters);
    const constraints: Constraint[] = [];
    const allDoubts = [...doubts];
    let reads = ALWAYS_READ;
    if (this.foreign)
      allDoubts.push(`the pod asks for the scheduler ${schedulerName}, whose rules berth does not know`);
    if (!this.direct) allDoubts.push(...profileDoubts(this.context));
    for (const filter of this.filters) {
      for (const constraint of filter.constraints) constraints.push(constraint);
      if (filter.track) this.trackers.push(filter.track);
      if (filter.doubts) allDoubts.push(...filter.doubts);
      if (filter.reads) reads = reads.concat(filter.reads);
    }
    this.constraints = constraints;
    this.doubts = allDoubts;
    this.reads = reads;
    this.checkedAt = cluster.objects.changeCount;
    this.baseStamp = cluster.stamp(ALWAYS_READ);
    this.stamp = reads === ALWAYS_READ ? this.baseStamp : cluster.stamp(reads);
    this.seenMovements = cluster.movements.count;
    if (sibling?.compiledScorers) this.compiledScorers = this.compileScorers(sibling.compiledScorers);
  }

  get gated(): boolean {
    return this.profile.honoursGates && Boolean(this.pod.shape.spec.schedulingGates?.length);
  }

  /** An object that it read has changed, so it must be compiled again. */
  get isStale(): boolean {
    const { changeCount } = this.cluster.objects;
    if (changeCount !== this.checkedAt && this.cluster.stamp(this.reads) !== this.stamp) return true;
    this.checkedAt = changeCount;
    return false;
  }

  /** A `suppose` is still in effect. Cached results do not reflect it. */
  get isSupposing(): boolean {
    return Boolean(this.supposed?.size);
  }

  /** The scorers that berth cannot run. With any of these, another node may win than the one that `rank` puts first. */
  get scoreDoubts(): string[] {
    return this.direct ? [] : foreignDoubts(this.context, "scores");
  }

  /** Compiled on first use from the cluster's current state, so call `sync` first. */
  get scorers(): readonly WeightedScorer[] {
    return (this.compiledScorers ??= this.compileScorers());
  }

  private compileScorers(ofSibling?: readonly WeightedScorer[]): WeightedScorer[] {
    const scorers = this.direct ? [] : compilePhase(SCORING, this.context, ofSibling);
    for (const { scorer } of scorers) if (scorer.track) this.trackers.push(scorer.track);
    return scorers;
  }

  /**
   * Applies the pods' movements since the last call, and calls `onMoved` with each affected node. Returns false if the
   * pod must be compiled again.
   */
  sync(onMoved?: (node: NodeState) => void): boolean {
    return !this.isStale && this.catchUp(onMoved);
  }

  /** As `sync`, but only for what a sibling can take over, so claims may have changed. */
  syncForSibling(onMoved?: (node: NodeState) => void): boolean {
    const isWaived = this.filters.some(({ supplies }) => supplies?.length);
    return !isWaived && this.cluster.stamp(ALWAYS_READ) === this.baseStamp && this.catchUp(onMoved);
  }

  private catchUp(onMoved?: (node: NodeState) => void): boolean {
    const movements = this.cluster.movements.since(this.seenMovements);
    if (!movements) return false;
    this.seenMovements += movements.length;
    const { trackers } = this;
    for (const { pod, node, delta } of movements) {
      for (const track of trackers) track(pod, node, delta, false);
      onMoved?.(node);
    }
    return true;
  }

  /** Adds or removes a pod for the filters only, like upstream's AddPod and RemovePod. The caller must undo it. */
  suppose(pod: Pod, node: NodeState, delta: 1 | -1): void {
    this.supposed ??= new Set();
    if (!this.supposed.delete(pod)) this.supposed.add(pod);
    node.account(pod, delta);
    for (const filter of this.filters) filter.track?.(pod, node, delta, true);
  }

  fits(node: NodeState): boolean {
    if (this.cluster.pods.hasNominations) return this.failures(node).length === 0;
    return passesAll(this.constraints, node);
  }

  /** Every constraint that the node fails, in the scheduler's order. */
  failures(node: NodeState): Constraint[] {
    return this.withAndWithoutNominees(node, () => this.constraints.filter((constraint) => !constraint.check(node)));
  }

  /** `failures`, each with its explanation. */
  blockers(node: NodeState): Blocker[] {
    return this.withAndWithoutNominees(node, () => {
      const blockers: Blocker[] = [];
      for (const constraint of this.constraints) {
        if (constraint.check(node)) continue;
        const { reason, unresolvable, lasting, found, message, pods, taints } = constraint.observe(node);
        blockers.push({ constraint, reason, unresolvable, lasting, found, message, pods, taints });
      }
      return blockers;
    });
  }

  feasibleNodes(): NodeState[] {
    return this.cluster.nodes.filter((node) => this.fits(node));
  }

  /** Best first; equal totals keep the order of `feasible`. */
  rank(feasible: readonly NodeState[]): NodeScore[] {
    const ranking = feasible.map((node): NodeScore => ({ node, scores: {}, total: 0 }));
    for (const { name, weight, scorer } of this.scorers) {
      scorer.prepare?.(feasible);
      const raws = feasible.map((node) => scorer.score(node));
      const range = rangeOf(scorer.normalization, raws);
      ranking.forEach((entry, at) => {
        entry.total += entry.scores[name] = weight * normalized(scorer.normalization, raws[at]!, range);
      });
    }
    return ranking.sort((a, b) => b.total - a.total);
  }

  /**
   * Mirrors RunFilterPluginsWithNominatedPods: the pod must fit both with and without the nominated pods of at least
   * its priority.
   */
  private withAndWithoutNominees<T>(node: NodeState, findFailures: () => T[]): T[] {
    if (!this.cluster.pods.hasNominations) return findFailures();
    const nominated = this.cluster.pods.nominatedTo(node.name);
    if (nominated.size === 0 || this.direct) return findFailures();
    const nominees = [...nominated].filter(
      ({ id, shape }) => id !== this.pod.id && shape.priority >= this.pod.shape.priority,
    );
    for (const nominee of nominees) this.suppose(nominee, node, 1);
    const failures = findFailures();
    for (const nominee of nominees) this.suppose(nominee, node, -1);
    return failures.length > 0 ? failures : findFailures();
  }
}
