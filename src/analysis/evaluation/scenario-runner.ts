import { findWorkload, workloadOf, type Workload } from "../../engine/controllers/workload.js";
import { compareText, type KubeObject } from "../../kube/meta.js";
import { makesPods } from "../../kube/workloads.js";
import { UsageError } from "../../util/usage-error.js";
import { InputError } from "../../util/input-error.js";
import { CheckedWorkload } from "../rules/shared/checked-workload.js";
import { historiesOf, type ChangeFacts, type History } from "../state/history.js";
import type { DrainResult, ReplicaCounts } from "../state/results.js";
import type { PodEvent } from "../../engine/simulator/pod-events.js";
import type { Simulator } from "../../engine/simulator/simulator.js";
import { runStep } from "../steps/verbs/index.js";
import type { Effect, Prepared } from "../steps/verbs/verb.js";
import type { Applied } from "../../engine/controllers/apply.js";
import { nodeNamesIn, affectedWorkloads } from "./affected-workloads.js";

export interface StepRun {
  step: Prepared;
  effect: Effect;
  /** Virtual seconds that it took. */
  seconds: number;
  histories: Map<string, History>;
  /** How the workloads that it can have affected stood before it. Undefined for a new one. */
  before: Map<string, ReplicaCounts | undefined>;
  /** Those of them that still exist. */
  subjects: CheckedWorkload[];
}

/** Runs steps one after another, and keeps every workload's replica counts up to date. */
export class ScenarioRunner {
  readonly runs: StepRun[] = [];
  /** The ids of all manifests that were applied, accepted or not. */
  readonly submittedIds = new Set<string>();
  /** The workloads that any step can have affected. */
  readonly reached = new Set<string>();
  readonly changedNodes = new Set<string>();
  readonly outages = new Map<string, PodEvent>();
  readonly drains: DrainResult[] = [];
  readonly accepted = new Map<string, Applied>();
  /** The counts that replace those of the start. Undefined for a bare pod that a controller has adopted since. */
  private readonly changed = new Map<string, ReplicaCounts | undefined>();
  /** The histories of a step that no event came before, and how many events they cover. */
  private whole: { events: number; histories: Map<string, History> } | undefined;

  constructor(
    readonly simulator: Simulator,
    readonly start: ReadonlyMap<string, ReplicaCounts>,
  ) {}

  countsOf(id: string): ReplicaCounts | undefined {
    return this.changed.has(id) ? this.changed.get(id) : this.start.get(id);
  }

  allCounts(): Map<string, ReplicaCounts> {
    const counts = new Map(this.start);
    this.changed.forEach((it, id) => (it ? counts.set(id, it) : counts.delete(id)));
    return counts;
  }

  facts(): ChangeFacts {
    const { start, simulator, outages, drains, changedNodes } = this;
    return {
      before: start,
      histories: this.whole?.events === simulator.events.length ? this.whole.histories : historiesOf(simulator.events),
      outages,
      drains,
      changedNodes: new Set([...changedNodes].filter((name) => simulator.cluster.node(name))),
      spreads: new Map(),
    };
  }

  /** Valid until the next step. */
  subjectOf(id: string): CheckedWorkload | undefined {
    const { simulator } = this;
    const applied = this.accepted.get(id);
    // A bare pod that admission refuses is nowhere in the cluster.
    const refused = applied && simulator.refusals.has(id) ? workloadIn(applied.object) : undefined;
    const workload = findWorkload(simulator.cluster, id) ?? refused;
    return workload && new CheckedWorkload(simulator, workload, applied !== undefined, applied?.live);
  }

  next(step: Prepared): StepRun {
    const { simulator } = this;
    const [firstEvent, startedAt] = [simulator.events.length, simulator.timers.now];
    const firstAdoption = simulator.adoptions.length;
    simulator.controllers.forgetTouched();
    const effect = located(step, () => runStep(simulator, step));
    const histories = historiesOf(simulator.events.slice(firstEvent));
    if (firstEvent === 0) this.whole = { events: simulator.events.length, histories };
    if (step.verb === "apply") for (const { id } of step.submitted) this.submittedIds.add(id);
    this.drains.push(...(effect.drains ?? []));
    for (const name of nodeNamesIn(simulator.controllers.touched)) this.changedNodes.add(name);
    for (const it of effect.applied ?? [])
      if (it.problems.length === 0) this.accepted.set(it.id, { ...it, live: (this.accepted.get(it.id) ?? it).live });

    const before = new Map<string, ReplicaCounts | undefined>();
    const subjects: CheckedWorkload[] = [];
    const reach = affectedWorkloads(simulator.cluster, () => this.allCounts(), {
      step,
      effect,
      histories,
      touched: simulator.controllers.touched,
    });
    for (const id of [...reach].sort(compareText)) {
      const [subject, was, history] = [this.subjectOf(id), this.countsOf(id), histories.get(id)];
      if (!subject && !was) continue;
      // A bare pod that was taken from its owner is still wanted.
      const isLost =
        id.startsWith("Pod/") && (history ? history.events.at(-1)!.reason !== "deleted" : was?.desired === 1);
      const now = subject?.counts ?? {
        desired: isLost ? 1 : 0,
        scheduled: 0,
        unknown: 0,
        needsNode: 0,
        ready: 0,
      };
      if (was?.ready && history && was.ready + history.lowestChange === 0 && now.desired > 0)
        this.outages.set(id, history.lowPoint!);
      before.set(id, was);
      this.changed.set(id, now);
      this.reached.add(id);
      if (subject) subjects.push(subject);
    }
    for (const [id] of simulator.adoptions.slice(firstAdoption)) {
      if (before.has(id)) continue;
      this.changed.set(id, undefined);
      this.reached.delete(id);
    }
    this.runs.push({ step, effect, seconds: simulator.timers.now - startedAt, histories, before, subjects });
    return this.runs.at(-1)!;
  }
}

function workloadIn(object: KubeObject): Workload | undefined {
  return makesPods(object) ? workloadOf(object) : undefined;
}

/** A mistake in a step that comes from a file names its line. */
function located<T>({ origin }: Prepared, run: () => T): T {
  try {
    return run();
  } catch (error) {
    throw error instanceof UsageError && origin ? new InputError(error.message, origin) : error;
  }
}
