// How near `berth size` comes to the bound from the totals of requests alone. One cluster is sized by default.
// SIZE_CLUSTERS=20 sizes all and prints their figures, which takes ten minutes of CPU time.
import { describe, expect, it } from "vitest";
import { PoolLayouts, RATIOS, SECOND_TYPE } from "../src/analysis/size/layouts.js";
import { modelOf } from "../src/analysis/size/model.js";
import { weightOf } from "../src/analysis/size/offers.js";
import { problemOf } from "../src/analysis/size/problem.js";
import { Prover } from "../src/analysis/size/prover.js";
import { shortagesOf } from "../src/analysis/size/search.js";
import { asToday } from "../src/analysis/size/sharing.js";
import { Totals } from "../src/analysis/size/totals.js";
import { openSession } from "../src/session/open-session.js";
import { CONFIG, SEEDED, seededCluster } from "./support/clusters-to-size.js";

const LIMIT = 1.2;
const COUNT = Number(process.env.SIZE_CLUSTERS ?? 0);
const SLOW = { timeout: 1_800_000 };

/**
 * The clusters whose large pods forbid the limit, by their pods, with the price that must not be lost. The scheduler
 * leaves about the same gap on every node, and a pod of 2 CPUs and up to 24 GiB that comes last needs one of its size.
 */
const FORBIDDEN = new Map([
  [200, 10_642],
  [226, 12_525],
  [255, 11_995],
  [288, 12_242],
  [325, 13_944],
  [527, 29_507],
]);

async function sized(objects) {
  const session = await openSession({ snapshots: [{ objects }], config: CONFIG });
  const { proposed, unplaceable } = await session.size({ survive: ["zone"], costDrivers: false });
  expect(unplaceable).toEqual([]);
  expect(proposed.monthlyCost).toBeGreaterThanOrEqual(proposed.lowerBound);
  return { session, cost: proposed.monthlyCost, bound: proposed.lowerBound };
}

/** Puts sets of nodes to the proof, without the search. */
function judgeOf({ state }) {
  const problem = problemOf(state, {}, () => {});
  const model = modelOf(problem, { survive: new Map([["zone", () => true]]), headroom: 0 });
  const [totals, prover] = [new Totals(model), new Prover(model, false)];
  const layouts = new PoolLayouts(model, problem.pools[0], asToday);
  const survives = (plan, thoroughly) => {
    const work = prover.try(plan, thoroughly, "");
    for (let step = work.next(); ; step = work.next()) if (step.done) return shortagesOf(step.value).length === 0;
  };
  return {
    bound: totals.lowerBound(),
    /** The most nodes that the money buys and the totals allow, the cheapest first. */
    plansFor: (money, ratios) =>
      layouts
        .within(money, ratios)
        .map(({ groups }) => groups)
        .filter((plan) => totals.allow(plan))
        .sort((a, b) => weightOf(a) - weightOf(b)),
    passes: (plan) => survives(plan, false) && survives(plan, true),
  };
}

/** Tries every type at prices that rise in steps of 1.5%, one of which is just under `cost`. */
function bestOfOneType({ plansFor, passes }, cost) {
  const tried = new Set();
  for (let step = -25; step < 25; step++)
    for (const plan of plansFor((cost - 1) * 1.015 ** step, RATIOS.none)) {
      const key = `${plan[0].slot.offer.machine.name} ${weightOf(plan)}`;
      if (!tried.has(key) && passes(plan)) return Math.round(weightOf(plan));
      tried.add(key);
    }
  throw new Error("no single type passes");
}

const report = (...figures) => COUNT > 0 && process.stdout.write(`${figures.join(" ")}\n`);

describe.each(COUNT > 0 ? SEEDED.slice(0, COUNT) : [SEEDED[6]])("$pods pods that survive a zone", ({ seed, pods }) => {
  it(`cost at most ${LIMIT} times the bound unless that is forbidden, and no more than on one type`, SLOW, async () => {
    const { session, cost, bound } = await sized(seededCluster(seed, pods));
    const single = bestOfOneType(judgeOf(session), cost);
    report(pods, `pods: $${cost},`, (cost / bound).toFixed(3), "× bound,", (cost / single).toFixed(3), "× one type");
    expect(cost).toBeLessThanOrEqual(FORBIDDEN.get(pods) ?? LIMIT * bound);
    expect(cost).toBeLessThanOrEqual(single);
  });

  if (FORBIDDEN.has(pods))
    it("are within the limit on no mix of two types, until the same totals come in smaller pods", SLOW, async () => {
      const { cost, bound } = await sized(seededCluster(seed, pods, { largestCpu: 500 }));
      const session = await openSession({ snapshots: [{ objects: seededCluster(seed, pods) }], config: CONFIG });
      const judge = judgeOf(session);
      // Every count of the larger type, for every two types, and without the search's penalty for a second type.
      const mixes = judge.plansFor(LIMIT * bound * (1 + SECOND_TYPE), 1_000);
      const plans = mixes.filter((plan) => weightOf(plan) <= LIMIT * bound);
      report(pods, "pods, cut to 500m:", (cost / bound).toFixed(3), "× bound; uncut,", plans.length, "sets are tried");
      expect(Math.floor(judge.bound)).toBe(bound);
      expect(cost).toBeLessThanOrEqual(LIMIT * bound);
      expect(plans.length).toBeGreaterThan(50);
      expect(plans.filter(judge.passes).map(weightOf)).toEqual([]);
    });
});
