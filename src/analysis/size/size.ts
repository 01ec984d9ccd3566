// `berth size`: from a session's cluster to a proved plan, and what its price is made of.
import type { Cluster } from "../../engine/cluster/cluster.js";
import type { Workload } from "../../engine/controllers/workload.js";
import type { Progress } from "../../engine/simulator/simulator.js";
import type { CheckInputs } from "../rules/shared/context.js";
import { matchesWorkload } from "../rules/shared/patterns.js";
import type { FailureKind } from "../state/results.js";
import type { CapacityChoice } from "./capacity-type.js";
import { relaxationsOf, type Relaxation } from "./cost-drivers.js";
import type { MachineChoice } from "./machines.js";
import { modelOf, type Model, type Requirements } from "./model.js";
import { nodeCountOf, weightOf, type Plan } from "./offers.js";
import { problemOf, type Problem } from "./problem.js";
import { LARGE, type Work } from "./prover.js";
import type { CostDriver, Proof } from "./results.js";
import { NOTABLE_SAVING, Search, shortagesOf, type Found } from "./search.js";
import { stageOf } from "./stage.js";
import { TrialRun } from "./trial.js";

export interface SizeQuestion extends MachineChoice, CapacityChoice {
  /** The losses to survive, one at a time. Default: one node, and what berth.yaml expects of its workloads. */
  survive?: readonly FailureKind[];
  /** The percentage of each pool's CPU and memory that must stay unrequested, also during a loss. */
  headroom?: number;
  /** Count each workload at the maximum of its HorizontalPodAutoscaler. */
  hpaMax?: boolean;
  /** False leaves out what costs most, which takes several more searches. */
  costDrivers?: boolean;
}

export interface Sized extends Found {
  model: Model;
  lowerBound: number;
  proof: Proof;
  costDrivers: CostDriver[];
}

/** In placements of pods: for the search for cheaper nodes, for each search without a requirement, and for all of those. */
const EFFORT = { search: 150_000, relaxed: 5_000, allRelaxed: 60_000 };
/** One trial of a large cluster would use up most of that. */
const EFFORT_IF_LARGE = { search: 245_000, relaxed: 17_500, allRelaxed: 210_000 };
const MOST_DRIVERS = 5;

function effortFor({ replicas }: Problem): typeof EFFORT {
  return replicas.reduce((sum, { pods }) => sum + pods.length, 0) > LARGE ? EFFORT_IF_LARGE : EFFORT;
}

function requirementsOf({ config }: CheckInputs, { survive, headroom = 0 }: SizeQuestion): Requirements {
  const all = (): boolean => true;
  const protectedBy = new Map<FailureKind, (workload: Workload) => boolean>(
    (survive ?? ["node" as const]).map((kind) => [kind, all]),
  );
  for (const kind of survive ? [] : (["zone", "spot"] as const)) {
    const patterns = (config?.expect ?? []).flatMap((it) =>
      it.survive?.includes(kind) && it.workloads ? [it.workloads] : [],
    );
    if (patterns.length > 0) protectedBy.set(kind, (workload) => patterns.some((it) => matchesWorkload(it, workload)));
  }
  return { survive: protectedBy, headroom: headroom / 100 };
}

/** The same nodes among the offers of another reading of the cluster. */
function translated(plan: Plan, { pools }: Problem): Plan | undefined {
  const groups = plan.flatMap(({ slot: { offer, zone }, count }) => {
    const offers = pools.find(({ name }) => name === offer.pool.name)?.offers;
    const slot = offers?.find(({ machine }) => machine.name === offer.machine.name)?.slots.get(zone);
    return slot ? { slot, count } : [];
  });
  return groups.length === plan.length ? groups : undefined;
}

/** What the nodes with a price save. Null if they save nothing, or if nodes without one take their place. */
function moneySaved(before: Plan, after: Plan): number | null {
  const savingOf = (isPriced: boolean): number => {
    const own = (plan: Plan): Plan => plan.filter(({ slot }) => (slot.offer.monthlyPrice !== undefined) === isPriced);
    return weightOf(own(before)) - weightOf(own(after));
  };
  return savingOf(true) >= 1 && savingOf(false) > -1e-6 ? Math.round(savingOf(true)) : null;
}

function* costDriversOf(plan: Plan, relaxations: readonly Relaxation[], isStopped: () => boolean): Work<CostDriver[]> {
  const drivers: { driver: CostDriver; saving: number }[] = [];
  let placements = 0;
  for (const { problem, requirements, ...about } of relaxations) {
    if (isStopped() || placements > effortFor(problem).allRelaxed) break;
    const search = new Search(
      modelOf(problem, requirements),
      { placements: effortFor(problem).relaxed, isStopped },
      `without ${about.description}:`,
      translated(plan, problem),
    );
    const found = yield* search.run();
    placements += search.prover.placements;
    const saving = weightOf(plan) - weightOf(found.plan);
    if (isStopped() || shortagesOf(found.results).length > 0 || saving < NOTABLE_SAVING * weightOf(plan)) continue;
    const nodes = nodeCountOf(plan) - nodeCountOf(found.plan);
    drivers.push({ driver: { ...about, monthlyCost: moneySaved(plan, found.plan), nodes }, saving });
  }
  return drivers
    .sort((a, b) => b.saving - a.saving)
    .slice(0, MOST_DRIVERS)
    .map(({ driver }) => driver);
}

/** It reads the session's cluster before it first yields, and never again. */
export function* size(
  inputs: CheckInputs,
  question: SizeQuestion,
  progress: Progress,
  isStopped: () => boolean,
): Work<Sized> {
  const explains = question.costDrivers ?? true;
  const problem = problemOf(inputs, question, progress);
  const withoutHpaMax =
    question.hpaMax && explains ? problemOf(inputs, { ...question, hpaMax: false }, progress) : undefined;
  const model = modelOf(problem, requirementsOf(inputs, question));
  const search = new Search(model, { placements: effortFor(problem).search, isStopped }, "trying");
  const found = yield* search.run();
  const isProved = shortagesOf(found.results).length === 0;
  const relaxations = isProved && explains && !isStopped() ? relaxationsOf(model, found.plan, withoutHpaMax) : [];
  const costDrivers = yield* costDriversOf(found.plan, relaxations, isStopped);
  return { ...found, model, lowerBound: search.totals.lowerBound(), proof: search.prover.proof, costDrivers };
}

/** The proposed cluster, with its pods where the proof's first plain order puts them. */
export function clusterOf({ model, plan }: Sized): Cluster {
  const stage = stageOf(model.problem, plan);
  new TrialRun(model, stage, { order: 1 }).arrive();
  const wanted = model.problem.replicas.flatMap(({ pods }) => pods);
  for (const pod of wanted) if (!stage.cluster.pods.get(pod.id)) stage.cluster.apply({ type: "put-pod", pod });
  return stage.cluster;
}
