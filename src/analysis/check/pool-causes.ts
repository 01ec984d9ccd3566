import { isTaken, offersFor } from "../../engine/scaling/offer.js";
import type { Cause } from "../explain/cause.js";
import { withPools } from "../explain/pools.js";
import type { Outcome } from "../simulate/outcome.js";

/** What is left of a workload's causes once autoscalers have done what they can. */
export function afterGrowth(outcome: Outcome, causes: readonly Cause[]): readonly Cause[] {
  if (causes.length === 0) return causes;
  const { growth, defaulted } = outcome;
  const plan = outcome.plan!;
  if (growth && growth.pods > 0 && growth.refused.length === 0) return [];
  const offers = growth?.refused.length ? growth.refused : offersFor(plan);
  return offers.some(isTaken) ? [] : withPools(plan, causes, offers, defaulted);
}
