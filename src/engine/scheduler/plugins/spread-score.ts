// Mirrors pkg/scheduler/framework/plugins/podtopologyspread/scoring.go.
import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import { DomainTally, NO_DOMAIN, type Topology } from "../../cluster/topology.js";
import { HOSTNAME_LABEL } from "../../../kube/meta.js";
import { UNSCORED, type PluginContext, type Scorer } from "../plugin.js";
import { forEachCounted, eligibleNodesOf, isCounted } from "./spread-counts.js";
import { spreadRules } from "./spread-rules.js";
import type { SpreadRule } from "../spread.js";
import { groupBy } from "../../../util/group-by.js";

/** Scoring counts per node for the hostname key, even where two nodes carry the same hostname. */
function hostTopology(cluster: Cluster): Topology {
  const topology = cluster.topology(HOSTNAME_LABEL);
  if (topology.perNode) return topology;
  const domainOf = topology.domainOf.map((domain, id) => (domain === NO_DOMAIN ? domain : id));
  const values = cluster.nodesById.map(({ name }) => name);
  return { ...topology, domainOf, values, sizes: values.map(() => 1), perNode: true };
}

/** Matching pods per domain for one ScheduleAnyway constraint. */
class SoftSpread {
  readonly tally: DomainTally;
  private weight = 0;
  private round = 0;
  /** By domain, from `NO_DOMAIN` on: the last call of `weigh` that counted it. */
  private readonly seenIn: number[] = [];
  private readonly byHost: boolean;
  /** Upstream files nodes without the label under the empty value. */
  private readonly unlabelled: number;
  /** By node id. Undefined if all are. */
  private readonly eligible: Uint8Array | undefined;

  constructor(
    context: PluginContext,
    readonly rule: SpreadRule,
    requiredKeys: readonly Topology[],
  ) {
    const { cluster } = context;
    this.byHost = rule.source.topologyKey === HOSTNAME_LABEL;
    this.tally = new DomainTally(this.byHost ? hostTopology(cluster) : cluster.topology(rule.source.topologyKey));
    const { perNode, values } = this.tally.topology;
    this.unlabelled = perNode ? NO_DOMAIN : values.indexOf("");
    this.eligible = this.byHost ? undefined : eligibleNodesOf(context, rule, requiredKeys).eligible;
  }

  add(node: NodeState, delta: number): void {
    if (this.eligible?.[node.id] === 0) return;
    if (this.tally.covers(node)) this.tally.add(node, delta);
    else this.tally.addIn(this.unlabelled, delta);
  }

  /** Upstream's topologyNormalizingWeight: each matching pod costs more when there are more domains. */
  weigh(
    nodes: readonly NodeState[],
    sizes: readonly number[] | undefined,
    takesPart: (node: NodeState) => boolean,
  ): void {
    const { perNode, domainOf } = this.tally.topology;
    const round = ++this.round;
    let domains = 0;
    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at]!;
      if (!takesPart(node)) continue;
      const domain = domainOf[node.id]!;
      const shared = domain === NO_DOMAIN ? this.unlabelled : domain;
      if (this.byHost || (perNode && domain !== NO_DOMAIN)) domains += sizes?.[at] ?? 1;
      else if (this.seenIn[shared - NO_DOMAIN] !== round) {
        this.seenIn[shared - NO_DOMAIN] = round;
        domains++;
      }
    }
    this.weight = Math.log(domains + 2);
  }

  cost(node: NodeState): number {
    return this.tally.covers(node) ? this.tally.at(node) * this.weight + (this.rule.source.maxSkew - 1) : 0;
  }
}

export function spreadScorer(context: PluginContext): Scorer | undefined {
  const rules = spreadRules(context, "ScheduleAnyway");
  if (rules.length === 0) return undefined;
  const { cluster, pod, profile } = context;
  // Only the system defaults score a node that lacks a topology key, because they must work on clusters without zones.
  const lenient = profile.spread.systemDefaults && rules[0]!.path === undefined;
  const requiredKeys = lenient ? [] : rules.map(({ source }) => cluster.topology(source.topologyKey));
  const spreads = rules.map((rule) => new SoftSpread(context, rule, requiredKeys));
  // The default constraints share one selector, so one pass counts for all.
  for (const alike of groupBy(spreads, ({ rule }) => rule.selector).values())
    forEachCounted(context, alike[0]!.rule, (node) => alike.forEach((it) => it.add(node, 1)));
  const takesPart = (node: NodeState): boolean => lenient || spreads.every(({ tally }) => tally.covers(node));
  return {
    scope: "cluster",
    normalization: "fewest",
    tallies: spreads.map(({ tally }) => tally),
    prepare(nodes, sizes) {
      for (const spread of spreads) spread.weigh(nodes, sizes, takesPart);
    },
    score(node) {
      if (!takesPart(node)) return UNSCORED;
      let cost = 0;
      for (const spread of spreads) cost += spread.cost(node);
      return Math.round(cost);
    },
    track(other, node, delta) {
      for (const spread of spreads) if (isCounted(spread.rule, pod.shape.namespace, other)) spread.add(node, delta);
    },
  };
}
