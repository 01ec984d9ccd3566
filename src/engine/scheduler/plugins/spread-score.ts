import type { NodeState } from "../../cluster/node-state.js";
import { NO_DOMAIN, type Topology } from "../../cluster/topology.js";
import { HOSTNAME_LABEL } from "../../kube/meta.js";
import { UNSCORED, type PluginContext, type Scorer } from "../plugin.js";
import { forEachCounted, isCounted, spreadEligibility } from "./spread-counts.js";
import { spreadRules, type SpreadRule } from "./spread-rules.js";

/** Matching pods per bucket for one soft constraint. A bucket is a domain, or for hostname the node itself. */
class SoftSpread {
  private weight = 0;
  private readonly topology: Topology;
  private readonly perNode: boolean;
  /** Upstream files nodes without the label under the empty value. */
  private readonly unlabelled: number;
  private readonly counts: Int32Array;
  private readonly slack: number;
  private readonly isEligible: (node: NodeState) => boolean;

  constructor(
    context: PluginContext,
    readonly rule: SpreadRule,
    requiredKeys: readonly Topology[],
  ) {
    const { values } = (this.topology = context.cluster.topology(rule.source.topologyKey));
    this.perNode = rule.source.topologyKey === HOSTNAME_LABEL;
    this.unlabelled = !this.perNode && values.includes("") ? values.indexOf("") : values.length;
    this.counts = new Int32Array(this.perNode ? context.cluster.nodeSlots : values.length + 1);
    this.slack = rule.source.maxSkew - 1;
    this.isEligible = this.perNode ? () => true : spreadEligibility(context, rule, requiredKeys);
    forEachCounted(context, rule, (node) => this.add(node, 1));
  }

  add(node: NodeState, delta: number): void {
    if (this.isEligible(node)) this.counts[this.bucketOf(node.id)]! += delta;
  }

  /** A pod weighs more the more buckets there are to choose from. */
  weigh(ids: Int32Array): void {
    const { values, complete } = this.topology;
    const most = values.length + (complete ? 0 : 1);
    const seen = new Set<number>();
    for (let at = 0; !this.perNode && at < ids.length && seen.size < most; at++) seen.add(this.bucketOf(ids[at]!));
    this.weight = Math.log((this.perNode ? ids.length : seen.size) + 2);
  }

  addCosts(ids: Int32Array, count: number, costs: Float64Array): void {
    const { counts, weight, slack, perNode } = this;
    const { domainOf } = this.topology;
    for (let at = 0; at < count; at++) {
      const id = ids[at]!;
      const domain = domainOf[id]!;
      if (domain !== NO_DOMAIN) costs[at]! += counts[perNode ? id : domain]! * weight + slack;
    }
  }

  private bucketOf(id: number): number {
    if (this.perNode) return id;
    const domain = this.topology.domainOf[id]!;
    return domain === NO_DOMAIN ? this.unlabelled : domain;
  }
}

let scratch = new Float64Array(1);

export function spreadScorer(context: PluginContext): Scorer | undefined {
  const rules = spreadRules(context, "ScheduleAnyway");
  if (rules.length === 0) return undefined;
  const { cluster, pod, profile } = context;
  // The built-in defaults must work on clusters without zones, so they alone let a node lack a key.
  const lenient = profile.spread.systemDefaults && rules[0]!.path === undefined;
  const requiredKeys = lenient
    ? []
    : rules.map(({ source }) => cluster.topology(source.topologyKey)).filter((it) => !it.complete);
  const spreads = rules.map((rule) => new SoftSpread(context, rule, requiredKeys));
  const takesPart = (node: number): boolean => requiredKeys.every(({ domainOf }) => domainOf[node] !== NO_DOMAIN);
  const scoreAll = (ids: Int32Array, count: number, raws: Int32Array): void => {
    if (scratch.length < count) scratch = new Float64Array(count);
    const costs = scratch.fill(0, 0, count);
    for (const spread of spreads) spread.addCosts(ids, count, costs);
    // Costs are never negative, so this rounds as Go does, and the store drops the fraction.
    for (let at = 0; at < count; at++) raws[at] = costs[at]! + 0.5;
    for (let at = 0; requiredKeys.length > 0 && at < count; at++) if (!takesPart(ids[at]!)) raws[at] = UNSCORED;
  };
  const [id, raw] = [new Int32Array(1), new Int32Array(1)];
  return {
    scope: "cluster",
    normalization: "fewest",
    prepare(feasibleIds) {
      const ids = requiredKeys.length > 0 ? feasibleIds.filter(takesPart) : feasibleIds;
      for (const spread of spreads) spread.weigh(ids);
    },
    score(node) {
      scoreAll(id.fill(node.id), 1, raw);
      return raw[0]!;
    },
    scoreAll,
    track(other, node, delta) {
      const affected = spreads.filter(({ rule }) => isCounted(rule, pod.shape.namespace, other));
      for (const spread of affected) spread.add(node, delta);
      return affected.length > 0;
    },
  };
}
