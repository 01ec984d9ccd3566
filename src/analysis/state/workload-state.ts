import type { Defaulted, Problem } from "../../engine/admission/problem.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { nextPod, type Creation } from "../../engine/controllers/create-pod.js";
import {
  type Replicas,
  controllersOf,
  findWorkload,
  partsOf,
  replicasOfWorkload,
  type Workload,
} from "../../engine/controllers/workload.js";
import { idOf } from "../../kube/meta.js";
import { isUncertain } from "../../engine/scheduler/decide.js";
import { CompiledPod } from "../../engine/scheduler/compiled-pod.js";
import { NONE, those } from "../../util/those.js";
import { scaleUpOf, type ScaleUp } from "./scale-up.js";
import type { ReplicaCounts } from "./results.js";
import type { Simulator } from "../../engine/simulator/simulator.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import { restlessWorkloadIds } from "../../engine/controllers/list-workloads.js";
import { surveyOf } from "../../engine/controllers/survey.js";

/** The ids of all that may ask for the workload's pods. */
function ownersOf(cluster: Cluster, workload: Workload): string[] {
  const makers = controllersOf(cluster, workload).map(idOf);
  const children = makers.flatMap((id) => ["ReplicaSet", "Job"].flatMap((kind) => cluster.objects.ownedBy(id, kind)));
  return [...new Set([workload.id, ...makers, ...children.map(idOf)])];
}

/** A workload has a few of these, and there are thousands of workloads, so they form a list and not a Map. */
interface Answer {
  question: unknown;
  value: unknown;
  next: Answer | undefined;
}

/** A workload's state once the simulation has settled. Valid until the cluster changes; costly parts are lazy. */
export class WorkloadState {
  readonly cluster: Cluster;
  readonly desired: number;
  /** Pods of the current template that have a node. */
  readonly placed: readonly Pod[];
  /** Pods of the current template that have none. */
  readonly pending: readonly Pod[];
  /** Pods of earlier templates. */
  readonly old: readonly Pod[];
  /** Its controller looped and the simulator stopped it, so its counts mean nothing. */
  readonly neverSettles: boolean;
  /** Why admission refused the last pod that was asked for. */
  readonly refusal: readonly Problem[];
  private readonly steady: Replicas["steady"];
  private readonly surelyPlaced: number;
  private knownParts: readonly WorkloadState[] | undefined;
  private knownHomes: readonly NodeState[] | undefined;
  private readyPods: readonly Pod[] | undefined;
  private creation: Creation | undefined;
  private knownCompiled: CompiledPod | null | undefined;
  private knownScaleUp: ScaleUp | null | undefined;
  private answers: Answer | undefined;

  constructor(
    protected readonly simulator: Simulator,
    readonly workload: Workload,
  ) {
    const { cluster, refusals, looping } = simulator;
    const { desired, current, old, steady } = replicasOfWorkload(cluster, workload);
    this.cluster = cluster;
    this.desired = desired;
    this.placed = steady ? current : those(current, (pod) => pod.nodeName !== undefined);
    this.pending = steady ? NONE : those(current, (pod) => pod.nodeName === undefined);
    this.old = old;
    this.surelyPlaced = steady ? current.length : this.placed.filter((pod) => !pod.doubt).length;
    this.steady = steady;
    if (steady) this.readyPods = current;
    const owners = refusals.size + looping.size > 0 ? ownersOf(cluster, workload) : NONE;
    this.refusal = owners.length > 0 ? owners.flatMap((id) => refusals.get(id) ?? []) : NONE;
    this.neverSettles = owners.some((id) => looping.has(id));
  }

  /** The same for each of its pod sets; for most workloads, itself alone. */
  get parts(): readonly this[] {
    if (!this.workload.podSet) return [this];
    this.knownParts ??= partsOf(this.cluster, this.workload).map((it) =>
      it === this.workload ? this : this.about(it),
    );
    return this.knownParts as this[];
  }

  /** What `derive` gives, worked out once. Pass the same function each time. */
  once<T, More extends unknown[]>(derive: (state: WorkloadState, ...more: More) => T, ...more: More): T {
    for (let it = this.answers; it; it = it.next) if (it.question === derive) return it.value as T;
    const value = derive(this, ...more);
    this.answers = { question: derive, value, next: this.answers };
    return value;
  }

  /** Lets go of what is large and can be worked out again. A workload with waiting pods will be asked again. */
  shrink(): void {
    if (this.pending.length === 0) this.knownCompiled = this.knownHomes = this.creation = undefined;
  }

  protected about(part: Workload): WorkloadState {
    return new WorkloadState(this.simulator, part);
  }

  protected get judgesQuota(): boolean {
    return false;
  }

  /** The pod that it would create next, as a rule without regard to quota. */
  get next(): Creation {
    return (this.creation ??= nextPod(this.cluster, this.workload, { quotas: this.judgesQuota }));
  }

  get defaulted(): readonly Defaulted[] {
    return this.next.defaulted;
  }

  /** For a pod that waits, or else for the next one. A DaemonSet's is not pinned. Undefined if admission refuses it. */
  get compiled(): CompiledPod | undefined {
    if (this.knownCompiled === undefined) {
      const pod = this.pending[0] ?? this.next.pod;
      this.knownCompiled = pod ? new CompiledPod(this.cluster, pod) : null;
    }
    return this.knownCompiled ?? undefined;
  }

  /** What autoscalers would do for the pods that wait. */
  get scaleUp(): ScaleUp | undefined {
    if (this.knownScaleUp === undefined)
      this.knownScaleUp =
        (this.pending.length > 0 && this.unknown === 0 && scaleUpOf(this.simulator, this.workload.id)) || null;
    return this.knownScaleUp ?? undefined;
  }

  /** Pods that get a node once a pool has grown. They are not in `scheduled`. */
  get needsNode(): number {
    const pods = this.scaleUp?.pods ?? 0;
    // A scale-up is counted for the whole workload.
    return this.workload.partOf ? Math.min(pods, this.desired - this.placed.length) : pods;
  }

  /** The node of each placed pod. */
  get homes(): readonly NodeState[] {
    return (this.knownHomes ??= this.findHomes());
  }

  private findHomes(): readonly NodeState[] {
    const { cluster, placed, steady = [] } = this;
    const homes: NodeState[] = [];
    for (const group of steady) group.forEachPlaced((pod, node) => pod === placed[homes.length] && homes.push(node));
    // A trial that has been undone may have left the pods in another group, or another order.
    if (homes.length === placed.length) return homes.slice();
    return those(
      placed.map(({ nodeName }) => cluster.node(nodeName)!),
      Boolean,
    );
  }

  /** Ready pods, of old and current templates. */
  get ready(): readonly Pod[] {
    return (this.readyPods ??= those(
      this.old.length > 0 ? [...this.placed, ...this.old] : this.placed,
      (pod) => pod.ready,
    ));
  }

  /** Those of `placed` that are not ready. */
  get unready(): readonly Pod[] {
    return this.steady ? NONE : this.placed.filter((pod) => !pod.ready);
  }

  /** How many of the pods that it asks for are not both up to date and ready, and will not be. */
  get missing(): number {
    const working = this.steady ? this.placed.length : this.placed.filter(({ ready, doubt }) => ready && !doubt).length;
    return Math.max(0, this.desired - working - this.unknown - this.needsNode);
  }

  get counts(): ReplicaCounts {
    const ran = this.simulator.finishedHooks.get(this.workload.id);
    if (ran) return { desired: ran, scheduled: ran, unknown: 0, needsNode: 0, ready: 0 };
    const { desired, scheduled, unknown, needsNode } = this;
    return { desired, scheduled, unknown, needsNode, ready: this.ready.length };
  }

  get scheduled(): number {
    return this.neverSettles ? 0 : this.surelyPlaced;
  }

  /** The number of pods whose placement berth cannot be sure of. */
  get unknown(): number {
    if (this.neverSettles) return Math.max(this.desired, this.placed.length);
    if (this.workload.podSet && this.parts.length > 1) return this.parts.reduce((sum, part) => sum + part.unknown, 0);
    const unsure = this.pending.length > 0 && !this.compiled!.gated && isUncertain(this.compiled!);
    return (unsure ? Math.max(this.desired, this.placed.length) : this.placed.length) - this.scheduled;
  }
}

/** Every workload's counts, in no order. */
export function countsOfAll(simulator: Simulator): Map<string, ReplicaCounts> {
  const { cluster, looping } = simulator;
  const { atRest } = surveyOf(cluster);
  const counts = new Map<string, ReplicaCounts>();
  atRest.forEach((pods, id) =>
    counts.set(id, { desired: pods, scheduled: pods, unknown: 0, needsNode: 0, ready: pods }),
  );
  // A controller that was stopped in a loop may only look as if it were at rest.
  for (const id of [...restlessWorkloadIds(cluster), ...(looping.size > 0 ? atRest.keys() : [])]) {
    const workload = findWorkload(cluster, id);
    if (workload) counts.set(workload.id, new WorkloadState(simulator, workload).counts);
  }
  return counts;
}
