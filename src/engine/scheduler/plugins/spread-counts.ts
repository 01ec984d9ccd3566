import type { NodeState } from "../../cluster/node-state.js";
import type { Pod } from "../../cluster/pod.js";
import { DomainTally, NO_DOMAIN, type Topology } from "../../cluster/topology.js";
import { selects } from "../../kube/selector.js";
import type { PluginContext } from "../plugin.js";
import { nodeAffinityConstraints } from "./node-affinity.js";
import type { SpreadRule } from "./spread-rules.js";
import { taintConstraint } from "./taint-toleration.js";

/** Whether a node's pods and domain take part in a rule: it has every one of `keys` and passes the rule's policies. */
export function spreadEligibility(
  { pod: { shape }, cluster }: PluginContext,
  { source }: SpreadRule,
  keys: readonly Topology[],
): (node: NodeState) => boolean {
  const hasPolicies = cluster.behaviour.gates.NodeInclusionPolicyInPodTopologySpread;
  const tests = [
    ...(hasPolicies && source.nodeAffinityPolicy === "Ignore" ? [] : nodeAffinityConstraints(shape.spec)),
    ...(hasPolicies && source.nodeTaintsPolicy === "Honor"
      ? [taintConstraint(shape.spec.tolerations, cluster.behaviour)]
      : []),
  ];
  return (node) => {
    for (const { domainOf } of keys) if (domainOf[node.id] === NO_DOMAIN) return false;
    for (const test of tests) if (!test.check(node)) return false;
    return true;
  };
}

/** An empty selector counts nobody, and neither does a pod on its way out. */
export function isCounted({ selector }: SpreadRule, namespace: string, pod: Pod): boolean {
  return (
    !pod.terminating &&
    Boolean(selector?.length) &&
    pod.shape.namespace === namespace &&
    selects(selector, pod.shape.labels)
  );
}

export function forEachCounted(
  { cluster, pod }: PluginContext,
  rule: SpreadRule,
  visit: (node: NodeState) => void,
): void {
  if (!rule.selector?.length) return;
  for (const other of cluster.pods.matching(pod.shape.namespace, rule.selector)) {
    const node = cluster.nodeOf(other);
    if (node && !other.terminating) visit(node);
  }
}

export interface SpreadDomain {
  value: string;
  count: number;
  /** The nodes that make the domain count. */
  nodes: NodeState[];
}

/** Matching pods per domain for one hard constraint, with the least count kept current. */
export class SpreadCounts {
  readonly tally: DomainTally;
  /** 1 if the pod matches its own selector. */
  readonly self: number;
  private readonly eligible: Uint8Array;
  private readonly counted: number[];
  private least = 0;
  private domainsAtLeast = 0;

  constructor(
    private readonly context: PluginContext,
    readonly rule: SpreadRule,
    allKeys: readonly Topology[],
  ) {
    const { cluster, pod } = context;
    const isEligible = spreadEligibility(context, rule, allKeys);
    this.tally = new DomainTally(cluster.topology(rule.source.topologyKey));
    this.self = selects(rule.selector, pod.shape.labels) ? 1 : 0;
    this.eligible = new Uint8Array(cluster.nodeSlots);
    const seen = new Uint8Array(this.tally.counts.length);
    this.counted = [];
    for (const node of cluster.nodes) {
      if (!isEligible(node)) continue;
      this.eligible[node.id] = 1;
      const domain = this.tally.topology.domainOf[node.id]!;
      if (!seen[domain]) this.counted.push(domain);
      seen[domain] = 1;
    }
    forEachCounted(context, rule, (node) => this.eligible[node.id] && this.tally.add(node, 1));
    this.findLeast();
  }

  get tooFewDomains(): boolean {
    return this.counted.length < (this.rule.source.minDomains ?? 1);
  }

  /** The count that skew is measured from. */
  get floor(): number {
    return this.tooFewDomains ? 0 : this.least;
  }

  /** The skew if the pod went to this node. */
  skewWith(node: NodeState): number {
    return this.tally.at(node) + this.self - this.floor;
  }

  domains(): SpreadDomain[] {
    const { topology, counts } = this.tally;
    const domains = new Map(
      this.counted.map((at): [number, SpreadDomain] => [
        at,
        { value: topology.values[at]!, count: counts[at]!, nodes: [] },
      ]),
    );
    for (const node of this.context.cluster.nodes) {
      if (this.eligible[node.id]) domains.get(topology.domainOf[node.id]!)!.nodes.push(node);
    }
    return [...domains.values()];
  }

  track(pod: Pod, node: NodeState, delta: 1 | -1, supposed: boolean): void {
    const { namespace } = this.context.pod.shape;
    // Within a cycle, upstream adjusts its counts even for pods that it never counted.
    const matches = supposed
      ? pod.shape.namespace === namespace && selects(this.rule.selector, pod.shape.labels)
      : isCounted(this.rule, namespace, pod);
    if (!matches || !this.eligible[node.id]) return;
    const before = this.tally.at(node);
    this.tally.add(node, delta);
    if (before + delta < this.least) [this.least, this.domainsAtLeast] = [before + delta, 1];
    else if (before + delta === this.least) this.domainsAtLeast++;
    else if (before === this.least && --this.domainsAtLeast === 0) this.findLeast();
  }

  private findLeast(): void {
    this.least = Infinity;
    for (const domain of this.counted) {
      const count = this.tally.counts[domain]!;
      if (count < this.least) this.domainsAtLeast = 0;
      this.least = Math.min(this.least, count);
      if (count === this.least) this.domainsAtLeast++;
    }
  }
}
