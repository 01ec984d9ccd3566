import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import type { AffinityTerm, PodShape } from "../../cluster/pod-shape.js";
import type { Pod } from "../../cluster/pod.js";
import { DomainTally } from "../../cluster/topology.js";
import { formatSelector, selects } from "../../../kube/selector.js";

export function termMatches(cluster: Cluster, term: AffinityTerm, shape: PodShape): boolean {
  const isListed = term.namespaces.includes(shape.namespace);
  if ((!isListed && !term.namespaceSelector) || !selects(term.selector, shape.labels)) return false;
  return isListed || selects(term.namespaceSelector, cluster.namespaceLabels(shape.namespace));
}

/** The terms of the pod that is being scheduled, as the scheduler reads them. */
export function incomingTerms(cluster: Cluster, { terms }: PodShape): readonly AffinityTerm[] {
  if (!cluster.controlPlane.namespaceSelectorAlsoTriesNoLabels) return terms;
  return terms.map((term) =>
    term.namespaceSelector?.length && selects(term.namespaceSelector, {}) ? { ...term, namespaceSelector: [] } : term,
  );
}

export function shapesMatchingTerm(cluster: Cluster, term: AffinityTerm): PodShape[] {
  const namespaces = term.namespaceSelector ? [...cluster.pods.namespaces()] : [...new Set(term.namespaces)];
  return namespaces
    .flatMap((namespace) => cluster.pods.shapesMatching(namespace, term.selector))
    .filter((shape) => termMatches(cluster, term, shape));
}

export function forEachPlaced(
  cluster: Cluster,
  shapes: Iterable<PodShape>,
  visit: (pod: Pod, node: NodeState) => void,
): void {
  for (const shape of shapes) cluster.pods.groupOf(shape)?.forEachPlaced(visit);
}

/** Without the Namespace objects, only the label that every namespace has can be matched. */
export function namespaceDoubts(cluster: Cluster, terms: readonly AffinityTerm[]): string[] {
  const needsLabels = terms.some(({ namespaceSelector }) =>
    namespaceSelector?.some(({ key }) => key !== "kubernetes.io/metadata.name"),
  );
  return needsLabels && !cluster.captured("Namespace")
    ? ["a pod affinity term selects namespaces by label, and the snapshot has no Namespaces"]
    : [];
}

export function describeTarget(term: AffinityTerm): string {
  const places = [...term.namespaces];
  if (term.namespaceSelector) {
    places.push(
      term.namespaceSelector.length > 0 ? `namespaces ${formatSelector(term.namespaceSelector)}` : "any namespace",
    );
  }
  return `${formatSelector(term.selector)} in ${places.join(", ")}`;
}

/** One tally for each topology key, created on first use. */
export class TalliesByKey {
  readonly tallies: DomainTally[] = [];

  constructor(private readonly cluster: Cluster) {}

  add(key: string, node: NodeState, amount: number): void {
    let tally = this.tallies.find(({ topology }) => topology.key === key);
    if (!tally) this.tallies.push((tally = new DomainTally(this.cluster.topology(key))));
    tally.add(node, amount);
  }

  sumAt(node: NodeState): number {
    let sum = 0;
    for (const tally of this.tallies) sum += tally.at(node);
    return sum;
  }
}
