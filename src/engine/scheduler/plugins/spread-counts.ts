// Mirrors calPreFilterState in pkg/scheduler/framework/plugins/podtopologyspread/filtering.go.
import type { NodeState } from "../../cluster/node-state.js";
import type { Pod } from "../../cluster/pod.js";
import { DomainTally, NO_DOMAIN, type Topology } from "../../cluster/topology.js";
import { selects } from "../../../kube/selector.js";
import { passesAll, type Constraint, type PluginContext } from "../plugin.js";
import { nodeRulesOf } from "./node-rules.js";
import type { SpreadDomain, SpreadRule, SpreadState } from "../spread.js";
import { Memo } from "../../../util/memo.js";

/** The tests of nodeAffinityPolicy and nodeTaintsPolicy. A node that fails them is not counted. */
function policyTests({ pod: { shape }, cluster }: PluginContext, { source }: SpreadRule): Constraint[] {
  const hasPolicies = cluster.controlPlane.gates.NodeInclusionPolicyInPodTopologySpread;
  const { selection, taints } = nodeRulesOf(cluster, shape);
  return [
    ...(hasPolicies && source.nodeAffinityPolicy === "Ignore" ? [] : selection),
    ...(hasPolicies && source.nodeTaintsPolicy === "Honor" ? [taints] : []),
  ];
}

/** Whether a node is counted: it has every one of `keys` and passes the rule's policies. */
function spreadEligibility(
  context: PluginContext,
  rule: SpreadRule,
  keys: readonly Topology[],
): (node: NodeState) => boolean {
  const tests = policyTests(context, rule);
  return (node) => {
    for (const { domainOf } of keys) if (domainOf[node.id] === NO_DOMAIN) return false;
    return passesAll(tests, node);
  };
}

interface EligibleNodes {
  /** By node id. */
  eligible: Uint8Array;
  /** The eligible nodes of each domain that has any. */
  counted: ReadonlyMap<number, readonly NodeState[]>;
}

const newEligibleNodes = (): Memo<string, EligibleNodes> => new Memo(256);

/**
 * The nodes and domains that are counted. Workloads with the same node selector share the result until a node changes.
 */
export function eligibleNodesOf(context: PluginContext, rule: SpreadRule, keys: readonly Topology[]): EligibleNodes {
  const { cluster } = context;
  const { domainOf, key } = cluster.topology(rule.source.topologyKey);
  const known = cluster.derived(newEligibleNodes, ["Node"]);
  let name = key;
  for (const it of keys) name += ` ${it.key}`;
  for (const it of policyTests(context, rule)) name += `\n${it.key ?? it.wanted}`;
  return known.get(name, () => {
    const nodes = cluster.nodes.filter(spreadEligibility(context, rule, keys));
    const eligible = new Uint8Array(cluster.nodeSlots);
    const counted = new Map<number, NodeState[]>();
    for (const node of nodes) {
      eligible[node.id] = 1;
      const domain = domainOf[node.id]!;
      if (!counted.get(domain)?.push(node)) counted.set(domain, [node]);
    }
    return { eligible, counted };
  });
}

/** An empty selector matches no pod here, and terminating pods are not counted. */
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
  for (const shape of cluster.pods.shapesMatching(pod.shape.namespace, rule.selector)) {
    const group = cluster.pods.groupOf(shape)!;
    group.forEachPlaced((other, node) => (group.unsteady === 0 || !other.terminating) && visit(node));
  }
}

/** Matching pods per domain for one DoNotSchedule constraint, with the global minimum kept current. */
export class SpreadCounts implements SpreadState {
  readonly tally: DomainTally;
  readonly self: number;
  private readonly eligible: Uint8Array;
  private readonly counted: EligibleNodes["counted"];
  private least = 0;
  private domainsAtLeast = 0;

  constructor(
    private readonly context: PluginContext,
    readonly rule: SpreadRule,
    allKeys: readonly Topology[],
  ) {
    const { cluster, pod } = context;
    this.tally = new DomainTally(cluster.topology(rule.source.topologyKey));
    this.self = selects(rule.selector, pod.shape.labels) ? 1 : 0;
    ({ eligible: this.eligible, counted: this.counted } = eligibleNodesOf(context, rule, allKeys));
    forEachCounted(context, rule, (node) => this.eligible[node.id] && this.tally.add(node, 1));
    this.findLeast();
  }

  get tooFewDomains(): boolean {
    return this.counted.size < (this.rule.source.minDomains ?? 1);
  }

  get floor(): number {
    return this.tooFewDomains ? 0 : this.least;
  }

  /** The skew if the pod went to this node. */
  skewWith(node: NodeState): number {
    return this.tally.at(node) + this.self - this.floor;
  }

  takesPart(node: NodeState): boolean {
    return this.eligible[node.id] === 1;
  }

  domains(): SpreadDomain[] {
    const { values } = this.tally.topology;
    return Array.from(this.counted, ([at, nodes]) => ({ value: values[at]!, count: this.tally.in(at), nodes }));
  }

  /** Whether the rule's selector matches the pod, even a terminating one. */
  selects({ shape }: Pod): boolean {
    return shape.namespace === this.context.pod.shape.namespace && selects(this.rule.selector, shape.labels);
  }

  track(pod: Pod, node: NodeState, delta: 1 | -1, supposed: boolean): void {
    // For victims and nominated pods, upstream adjusts its counts even if it never counted the pod.
    const matches = supposed ? this.selects(pod) : isCounted(this.rule, this.context.pod.shape.namespace, pod);
    if (!matches || !this.eligible[node.id]) return;
    const before = this.tally.at(node);
    this.tally.add(node, delta);
    if (before + delta < this.least) [this.least, this.domainsAtLeast] = [before + delta, 1];
    else if (before + delta === this.least) this.domainsAtLeast++;
    else if (before === this.least && --this.domainsAtLeast === 0) this.findLeast();
  }

  private findLeast(): void {
    this.least = Infinity;
    for (const domain of this.counted.keys()) {
      const count = this.tally.in(domain);
      if (count < this.least) this.domainsAtLeast = 0;
      this.least = Math.min(this.least, count);
      if (count === this.least) this.domainsAtLeast++;
    }
  }
}
