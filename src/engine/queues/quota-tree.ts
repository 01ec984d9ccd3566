// The quotas of ClusterQueues and their cohorts. Mirrors pkg/cache/scheduler/resource_node.go of Kueue.
import type { ClusterQueue, Cohort, ResourceGroup, ResourceQuota } from "../../kube/kueue.js";
import { milliOf } from "../../kube/quantity.js";
import type { Cluster } from "../cluster/cluster.js";

/** `flavor resource` */
export type FlavorResource = `${string} ${string}`;

const atLeastZero = (amount: bigint): bigint => (amount > 0n ? amount : 0n);
const lesser = (a: bigint, b: bigint): bigint => (a < b ? a : b);

/** A ClusterQueue or a cohort. Amounts are in thousandths. */
export class QuotaNode {
  parent: QuotaNode | undefined;
  readonly children: QuotaNode[] = [];
  private readonly quotas = new Map<FlavorResource, ResourceQuota>();
  private readonly subtreeQuotas = new Map<FlavorResource, bigint>();
  private readonly usages = new Map<FlavorResource, bigint>();

  constructor(
    readonly name: string,
    groups: readonly ResourceGroup[] = [],
  ) {
    for (const { name: flavor, resources = [] } of groups.flatMap(({ flavors = [] }) => flavors))
      for (const quota of resources) this.quotas.set(`${flavor} ${quota.name}`, quota);
  }

  /** From its parent up. It ends where the cohorts form a cycle. */
  get ancestors(): QuotaNode[] {
    const found: QuotaNode[] = [];
    for (let node = this.parent; node && !found.includes(node); node = node.parent) found.push(node);
    return found;
  }

  /** Kueue admits nothing to such a queue, and its amounts must not be asked for. */
  get isInCycle(): boolean {
    return this.ancestors.at(-1)?.parent !== undefined;
  }

  nominal(key: FlavorResource): bigint {
    return milliOf(this.quotas.get(key)?.nominalQuota);
  }

  usage(key: FlavorResource): bigint {
    return this.usages.get(key) ?? 0n;
  }

  /** What it can get now, borrowing included. */
  available(key: FlavorResource): bigint {
    const unused = this.subtreeQuota(key) - this.usage(key);
    if (!this.parent) return unused;
    return this.withinBorrowingLimit(key, unused, this.localAvailable(key) + this.parent.available(key));
  }

  /** What it could get if nothing else ran. */
  potential(key: FlavorResource): bigint {
    if (!this.parent) return this.subtreeQuota(key);
    return this.withinBorrowingLimit(key, this.subtreeQuota(key), this.localQuota(key) + this.parent.potential(key));
  }

  /** How many cohorts up it must borrow to use this much more. Zero if it need not borrow. */
  borrowingLevel(key: FlavorResource, amount: bigint): number {
    if (!this.parent || this.usage(key) + amount <= this.subtreeQuota(key)) return 0;
    return 1 + this.parent.borrowingLevel(key, amount - this.localAvailable(key));
  }

  addUsage(key: FlavorResource, amount: bigint): void {
    const fromParent = amount - this.localAvailable(key);
    this.usages.set(key, this.usage(key) + amount);
    if (fromParent > 0n) this.parent?.addUsage(key, fromParent);
  }

  removeUsage(key: FlavorResource, amount: bigint): void {
    const fromParent = this.usage(key) - this.localQuota(key);
    this.usages.set(key, this.usage(key) - amount);
    if (fromParent > 0n) this.parent?.removeUsage(key, lesser(amount, fromParent));
  }

  private withinBorrowingLimit(key: FlavorResource, own: bigint, amount: bigint): bigint {
    const limit = this.quotas.get(key)?.borrowingLimit;
    return limit === undefined ? amount : lesser(own + milliOf(limit), amount);
  }

  /** Its own quota, and what its children lend. */
  private subtreeQuota(key: FlavorResource): bigint {
    if (!this.subtreeQuotas.has(key)) {
      const lent = this.children.reduce((sum, child) => sum + child.subtreeQuota(key) - child.localQuota(key), 0n);
      this.subtreeQuotas.set(key, this.nominal(key) + lent);
    }
    return this.subtreeQuotas.get(key)!;
  }

  /** What `lendingLimit` keeps from the cohort. */
  private localQuota(key: FlavorResource): bigint {
    const limit = this.quotas.get(key)?.lendingLimit;
    return limit === undefined ? 0n : atLeastZero(this.subtreeQuota(key) - milliOf(limit));
  }

  private localAvailable(key: FlavorResource): bigint {
    return atLeastZero(this.localQuota(key) - this.usage(key));
  }
}

/** The node of each ClusterQueue by name, with nothing in use. A cohort needs no object of its own. */
export function quotaTree({ objects }: Cluster): Map<string, QuotaNode> {
  const cohorts = new Map<string, QuotaNode>();
  const attach = (node: QuotaNode, cohortName: string | undefined): QuotaNode => {
    if (!cohortName) return node;
    if (!cohorts.has(cohortName)) {
      const { resourceGroups, parentName } = objects.get<Cohort>("Cohort", undefined, cohortName)?.spec ?? {};
      const cohort = new QuotaNode(cohortName, resourceGroups);
      cohorts.set(cohortName, cohort);
      attach(cohort, parentName);
    }
    node.parent = cohorts.get(cohortName)!;
    node.parent.children.push(node);
    return node;
  };
  const queues = objects
    .list<ClusterQueue>("ClusterQueue")
    .map(({ metadata, spec }) =>
      attach(new QuotaNode(metadata.name, spec?.resourceGroups), spec?.cohortName ?? spec?.cohort),
    );
  // A cohort without queues can still lend its own quota.
  for (const { metadata, spec } of objects.list<Cohort>("Cohort")) {
    if (cohorts.has(metadata.name)) continue;
    cohorts.set(metadata.name, new QuotaNode(metadata.name, spec?.resourceGroups));
    attach(cohorts.get(metadata.name)!, spec?.parentName);
  }
  return new Map(queues.map((node) => [node.name, node]));
}
