// Grows a first guess until the trials pass, then looks for cheaper nodes that pass too, one pool at a time.
import { groupBy } from "../../util/group-by.js";
import { dollars, plural } from "../wording.js";
import { isLacking, PoolLayouts, RATIOS, scoreOf, type Layout } from "./layouts.js";
import type { Model } from "./model.js";
import { nodeCountOf, weightOf, type Group, type Plan, type Pool } from "./offers.js";
import { Prover, type Work } from "./prover.js";
import { asToday } from "./sharing.js";
import { Totals } from "./totals.js";
import type { Shortage, TrialResult } from "./trial.js";

export interface Found {
  plan: Plan;
  /** Of every trial of the proof. If the last has shortages, no plan passed, and this is the last that was tried. */
  results: TrialResult[];
}

export interface Effort {
  /** How many pods may be placed in the search for cheaper nodes. Work is counted, not timed, so answers repeat. */
  placements: number;
  /** Once true, the best plan so far is proved and returned. */
  isStopped(): boolean;
}

/** A smaller difference between two searches may be chance. */
export const NOTABLE_SAVING = 0.015;
const MOST_GROWTHS = 30;
/** The share of a pool's price by which it first grows or shrinks. */
const FIRST_STEP = 0.04;
const SMALLEST_STEP = 0.01;
/** How many mixes of two types are tried before a price is given up. Every single type is tried. */
const RIVALS = 48;
/** Single types may take this many times the effort, so that a mix does not win for lack of it. */
const FOR_ONE_TYPE = 1.5;

const isMix = (groups: Plan): boolean => scoreOf(groups) > weightOf(groups);
const ofPool = (plan: Plan, pool: Pool): Plan => plan.filter(({ slot }) => slot.offer.pool === pool);
const withPool = (plan: Plan, pool: Pool, groups: Plan): Plan => [
  ...plan.filter(({ slot }) => slot.offer.pool !== pool),
  ...groups,
];
const keyOf = (plan: Plan): string =>
  plan
    .map(({ slot, count }) => `${slot.offer.pool.name} ${slot.offer.machine.name} ${slot.zone} ${count}`)
    .sort()
    .join();

export const shortagesOf = (results: readonly TrialResult[]): Shortage[] => results.at(-1)?.shortages ?? [];

export class Search {
  readonly totals: Totals;
  readonly prover: Prover;
  private readonly layouts: Map<Pool, PoolLayouts>;
  private readonly rejected = new Map<string, Shortage[]>();
  private spent = 0;

  constructor(
    private readonly model: Model,
    private readonly effort: Effort,
    private readonly title: string,
    /** Nodes that passed the proof of a harder model. Only a notably cheaper plan replaces them. */
    private readonly known?: Plan,
  ) {
    this.totals = new Totals(model);
    this.prover = new Prover(model, known !== undefined);
    this.layouts = new Map(model.problem.pools.map((pool) => [pool, new PoolLayouts(model, pool, asToday)]));
  }

  *run(): Work<Found> {
    const { known } = this;
    let plan: Plan = [...this.layouts.values()].flatMap((it) => it.likely());
    for (;;) {
      const grown = yield* this.grow(plan);
      if (shortagesOf(grown.results).length > 0) return (yield* this.provedToday(Infinity)) ?? grown;
      plan = yield* this.shrink(grown.plan);
      if (known && weightOf(plan) > (1 - NOTABLE_SAVING) * weightOf(known)) return { plan: known, results: [] };
      const results = yield* this.try(plan, true);
      if (shortagesOf(results).length === 0) return (yield* this.provedToday(weightOf(plan))) ?? { plan, results };
    }
  }

  private *try(plan: Plan, thoroughly = false): Work<TrialResult[]> {
    const shortages = this.rejected.get(keyOf(plan));
    if (shortages) return [{ shortages, waiting: [], fullest: new Map(), placements: 0 }];
    const isPriced = plan.every(({ slot }) => slot.offer.monthlyPrice !== undefined);
    const status = `${this.title} ${plural(nodeCountOf(plan), "node")}${isPriced ? ` for ${dollars(weightOf(plan))}` : ""}`;
    const results = yield* this.prover.try(plan, thoroughly, status);
    if (shortagesOf(results).length > 0) this.rejected.set(keyOf(plan), shortagesOf(results));
    return results;
  }

  /** Today's nodes, if they can be bought, weigh no more than this and pass the proof. */
  private *provedToday(weight: number): Work<Found | undefined> {
    const slots = this.model.problem.pools.flatMap(({ today, offers }) =>
      today.map(({ machine, zone }) => offers.find((it) => it.machine.name === machine)?.slots.get(zone)),
    );
    if (slots.includes(undefined)) return undefined;
    const plan = [...groupBy(slots, (slot) => slot!)].map(([slot, { length }]): Group => ({ slot, count: length }));
    if (weightOf(plan) > weight + 1e-6 || !this.totals.allow(plan)) return undefined;
    const results = yield* this.try(plan, true);
    return shortagesOf(results).length > 0 ? undefined : { plan, results };
  }

  private *grow(start: Plan): Work<Found> {
    const { known } = this;
    let plan = start;
    const growths = new Map<Pool, number>();
    for (let round = 0; ; round++) {
      if (known && weightOf(plan) >= weightOf(known)) return { plan: known, results: [] };
      const results = yield* this.try(plan);
      if (shortagesOf(results).length === 0 || round === MOST_GROWTHS) return { plan, results };
      for (const [pool, hosts] of this.poolsToGrow(plan, shortagesOf(results), round)) {
        const [layouts, own, times] = [this.layouts.get(pool)!, ofPool(plan, pool), growths.get(pool) ?? 0];
        growths.set(pool, times + 1);
        if (hosts > 0) layouts.minNodes = nodeCountOf(own) + hosts;
        const step = Math.min(0.3, (FIRST_STEP / 2) * 1.5 ** times);
        plan = withPool(plan, pool, hosts > 0 ? layouts.likely() : layouts.larger(own, step));
      }
    }
  }

  /** For each pool that should grow, how many nodes it lacks for pods that cannot share one. */
  private poolsToGrow(plan: Plan, shortages: readonly Shortage[], round: number): Map<Pool, number> {
    const chosen = new Map<Pool, number>();
    for (const { pools, hosts } of [...shortages].sort((a, b) => a.pools.length - b.pools.length)) {
      const bySize = [...pools].sort((a, b) => nodeCountOf(ofPool(plan, b)) - nodeCountOf(ofPool(plan, a)));
      // The largest pool grows in the finest steps. If that does not help, the others get their turn.
      const pool = pools.find((it) => chosen.has(it)) ?? bySize[Math.floor(round / 6) % bySize.length]!;
      chosen.set(pool, Math.max(chosen.get(pool) ?? 0, hosts));
    }
    return chosen;
  }

  private hasEffortLeft(times = 1): boolean {
    return this.spent < times * this.effort.placements && !this.effort.isStopped();
  }

  private *shrink(start: Plan): Work<Plan> {
    let plan = start;
    const pools = [...this.layouts.keys()].sort((a, b) => weightOf(ofPool(plan, b)) - weightOf(ofPool(plan, a)));
    for (const pool of pools) plan = yield* this.shrinkInSteps(plan, pool, FIRST_STEP);
    for (const pool of pools)
      for (let rival; (rival = yield* this.firstToPass(plan, pool, this.rivalsOf(plan, pool)));)
        plan = yield* this.shrinkInSteps(rival, pool, SMALLEST_STEP);
    return plan;
  }

  private *shrinkInSteps(start: Plan, pool: Pool, firstStep: number): Work<Plan> {
    let [plan, factor] = [start, 2];
    for (let step = firstStep; step >= SMALLEST_STEP && this.hasEffortLeft();) {
      const [likeliest] = this.candidates(plan, pool, scoreOf(ofPool(plan, pool)) * (1 - step));
      const cheaper = likeliest && (yield* this.firstToPass(plan, pool, [likeliest]));
      if (!cheaper) factor = 0.5;
      [plan, step] = [cheaper ?? plan, Math.min(0.5, step * factor)];
    }
    return plan;
  }

  private candidates(plan: Plan, pool: Pool, budget: number, ratios?: number): Layout[] {
    const layouts = this.layouts.get(pool)!.within(budget, ratios);
    const mayPass = (whole: Plan): boolean => !this.rejected.has(keyOf(whole)) && this.totals.allow(whole);
    return [...layouts.filter((it) => !isLacking(it)), { groups: [], load: Infinity }].filter(
      ({ groups }) => budget > 0 && mayPass(withPool(plan, pool, groups)),
    );
  }

  private rivalsOf(plan: Plan, pool: Pool): Layout[] {
    if (!this.hasEffortLeft(FOR_ONE_TYPE)) return [];
    const score = scoreOf(ofPool(plan, pool));
    const mixes = this.candidates(plan, pool, score * (1 - SMALLEST_STEP / 2), RATIOS.fine).filter(({ groups }) =>
      isMix(groups),
    );
    return [
      ...this.candidates(plan, pool, score - 1e-6, RATIOS.none).filter(({ groups }) => !isMix(groups)),
      ...mixes.slice(0, RIVALS),
    ].sort((a, b) => a.load - b.load);
  }

  private *firstToPass(plan: Plan, pool: Pool, layouts: readonly Layout[]): Work<Plan | undefined> {
    for (const { groups } of layouts) {
      if (!this.hasEffortLeft(isMix(groups) ? 1 : FOR_ONE_TYPE)) continue;
      const [whole, before] = [withPool(plan, pool, groups), this.prover.placements];
      const results = yield* this.try(whole);
      this.spent += this.prover.placements - before;
      if (shortagesOf(results).length === 0) return whole;
    }
    return undefined;
  }
}
