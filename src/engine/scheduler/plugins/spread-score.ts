import type { NodeState } from "../../cluster/node-state.js";
import { NO_DOMAIN, type Topology } from "../../cluster/topology.js";
import { HOSTNAME_LABEL } from "../../kube/meta.js";
import { UNSCORED, type PluginContext, type Scorer } from "../plugin.js";
import { forEachCounted, isCounted, spreadEligibility } from "./spread-counts.js";
import { spreadRules, type SpreadRule } from "./spread-rules.js";

/** Matching pods per bucket for one soft constraint. A bucket is a domain, or for hostname the node itself. */
class SoftSpread {
  weight = 0;
  readonly topology: Topology;
  private readonly perNode: boolean;
  /** Upstream files nodes without the label under the empty value. */
  private readonly unlabelled: number;
  private readonly counts: Int32Array;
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
    this.isEligible = spreadEligibility(context, rule, requiredKeys);
    forEachCounted(context, rule, (node) => this.add(node, 1));
  }

  add(node: NodeState, delta: number): void {
    if (this.perNode || this.isEligible(node)) this.counts[this.bucketOf(node)]! += delta;
  }

  /** A pod weighs more the more buckets there are to choose from. */
  weigh(nodes: readonly NodeState[]): void {
    let buckets = 0;
    const seen = new Uint8Array(this.counts.length);
    for (const node of nodes) {
      const bucket = this.bucketOf(node);
      if (!seen[bucket]) buckets++;
      seen[bucket] = 1;
    }
    this.weight = Math.log(buckets + 2);
  }

  cost(node: NodeState): number {
    const domain = this.topology.domainOf[node.id]!;
    if (domain === NO_DOMAIN) return 0;
    return this.counts[this.perNode ? node.id : domain]! * this.weight + (this.rule.source.maxSkew - 1);
  }

  private bucketOf(node: NodeState): number {
    if (this.perNode) return node.id;
    const domain = this.topology.domainOf[node.id]!;
    return domain === NO_DOMAIN ? this.unlabelled : domain;
  }
}

export function spreadScorer(context: PluginContext): Scorer | undefined {
  const rules = spreadRules(context, "ScheduleAnyway");
  if (rules.length === 0) return undefined;
  const { cluster, pod, profile } = context;
  // The built-in defaults must work on clusters without zones, so they alone let a node lack a key.
  const lenient = profile.spread.systemDefaults && rules[0]!.path === undefined;
  const requiredKeys = lenient ? [] : rules.map(({ source }) => cluster.topology(source.topologyKey));
  const spreads = rules.map((rule) => new SoftSpread(context, rule, requiredKeys));
  const takesPart = (node: NodeState): boolean => {
    for (const { domainOf } of requiredKeys) if (domainOf[node.id] === NO_DOMAIN) return false;
    return true;
  };
  return {
    scope: "cluster",
    normalization: "fewest",
    prepare(feasible) {
      const nodes = lenient ? feasible : feasible.filter(takesPart);
      for (const spread of spreads) spread.weigh(nodes);
    },
    score(node) {
      if (!takesPart(node)) return UNSCORED;
      let cost = 0;
      for (const spread of spreads) cost += spread.cost(node);
      return Math.round(cost);
    },
    track(other, node, delta) {
      const affected = spreads.filter(({ rule }) => isCounted(rule, pod.shape.namespace, other));
      for (const spread of affected) spread.add(node, delta);
      return affected.length > 0;
    },
  };
}
