import type { NodeState } from "../../../engine/cluster/node-state.js";
import { NO_DOMAIN } from "../../../engine/cluster/topology.js";
import { selects } from "../../../kube/selector.js";
import { forEachCounted, SpreadCounts } from "../../../engine/scheduler/plugins/spread-counts.js";
import type { SpreadDomain } from "../../../engine/scheduler/spread.js";
import { spreadRules } from "../../../engine/scheduler/plugins/spread-rules.js";
import type { SpreadRule } from "../../../engine/scheduler/spread.js";
import type { WorkloadState } from "../../state/workload-state.js";
import { openNodes } from "./node-sets.js";
import { profileFor } from "./static-fit.js";

/** A spread constraint of the workload's own that its placed pods exceed. */
export interface Skew {
  rule: SpreadRule;
  hard: boolean;
  /** The emptiest first. For a soft constraint, only those that are open to the pod. */
  domains: SpreadDomain[];
  amount: number;
}

export function skewsOf(outcome: WorkloadState): Skew[] {
  return outcome.once(findSkews);
}

function findSkews(outcome: WorkloadState): Skew[] {
  const { cluster, placed, pending, old } = outcome;
  if (placed.length < 2 || pending.length + old.length > 0 || outcome.workload.traits.onePerNode) return [];
  const { pod } = outcome.next;
  const profile = pod?.shape.spec.topologySpreadConstraints?.length && profileFor(cluster, pod.shape.spec);
  if (!pod || !profile || pod.shape.spec.nodeName) return [];
  const context = { cluster, pod, profile };
  const { labels, spec } = pod.shape;
  return ["DoNotSchedule", "ScheduleAnyway"].flatMap((mode) => {
    const rules = spreadRules(context, mode);
    const keys = rules.map(({ source }) => cluster.topology(source.topologyKey));
    return rules.flatMap((rule, at) => {
      const { domainOf, values } = keys[at]!;
      const tally = new Map<number, number>();
      const count = ({ id }: NodeState): unknown => tally.set(domainOf[id]!, (tally.get(domainOf[id]!) ?? 0) + 1);
      if (selects(rule.selector, labels)) forEachCounted(context, rule, count);
      tally.delete(NO_DOMAIN);
      // Counting pods rules most workloads out without a look at the nodes.
      const least = tally.size < values.length ? 0 : Math.min(...tally.values());
      if (![...tally.values()].some((pods) => pods - least > rule.source.maxSkew)) return [];

      const hard = mode === "DoNotSchedule";
      const open = hard ? undefined : new Set(openNodes(cluster, spec));
      const domains = new SpreadCounts(context, rule, keys)
        .domains()
        .filter((domain) => !open || domain.count > 0 || domain.nodes.some((node) => open.has(node)))
        .sort((a, b) => a.count - b.count);
      const amount = (domains.at(-1)?.count ?? 0) - (domains[0]?.count ?? 0);
      return amount > rule.source.maxSkew ? [{ rule, hard, domains, amount }] : [];
    });
  });
}
