// Mirrors pkg/scheduler/framework/plugins/interpodaffinity/filtering.go.
import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import type { AffinityTerm, PodShape } from "../../cluster/pod-shape.js";
import type { Pod } from "../../cluster/pod.js";
import { DomainTally, NO_DOMAIN } from "../../cluster/topology.js";
import type { Constraint, Plugin, PluginContext, Tracker } from "../plugin.js";
import { domainPhrase, podsPhrase, podsRun, shortKey } from "../wording.js";
import { affinityScorer } from "./affinity-score.js";
import {
  describeTarget,
  forEachPlaced,
  incomingTerms,
  namespaceDoubts,
  shapesMatchingTerm,
  TalliesByKey,
  termMatches,
} from "./affinity-terms.js";
import { memoized } from "../../../util/memo.js";

const NAME = "InterPodAffinity";

interface Tracked {
  constraint: Constraint;
  track: Tracker;
}

function nodesByDomain(cluster: Cluster, key: string): (node: NodeState) => readonly NodeState[] {
  const { domainOf, sizes } = cluster.topology(key);
  return (node) => {
    const domain = domainOf[node.id]!;
    if (domain === NO_DOMAIN) return [];
    return sizes[domain] === 1 ? [node] : cluster.nodes.filter((other) => domainOf[other.id] === domain);
  };
}

/** Finds the matching pods in a node's domain. The result is cached per domain until a pod moves. */
function neighbourFinder(
  cluster: Cluster,
  key: string,
  matches: (shape: PodShape) => boolean,
): (node: NodeState) => Pod[] {
  const nodesAround = nodesByDomain(cluster, key);
  const found = new Map<number, Pod[]>();
  let asOf = -1;
  return (node) => {
    if (asOf !== cluster.movements.count) found.clear();
    asOf = cluster.movements.count;
    const domain = cluster.topology(key).domainOf[node.id]!;
    if (!found.has(domain)) {
      found.set(
        domain,
        nodesAround(node).flatMap((other) => other.pods.filter((pod) => matches(pod.shape))),
      );
    }
    return found.get(domain)!;
  };
}

/** Required pod affinity. Only a pod that matches all the terms counts. */
function affinityConstraint({ cluster, pod }: PluginContext, terms: AffinityTerm[]): Tracked {
  const matches = memoized((shape: PodShape) => terms.every((term) => termMatches(cluster, term, shape)));
  const tallies = terms.map((term) => new DomainTally(cluster.topology(term.topologyKey)));
  const matchesItself = matches(pod.shape);
  const target = [...new Set(terms.map(describeTarget))].join(" and ");
  let matched = 0;
  const track: Tracker = (other, node, delta) => {
    if (!matches(other.shape)) return;
    for (const tally of tallies) {
      if (tally.covers(node)) matched += delta;
      tally.add(node, delta);
    }
  };
  forEachPlaced(cluster, shapesMatchingTerm(cluster, terms[0]!), (other, node) => track(other, node, 1, false));
  const constraint: Constraint = {
    plugin: NAME,
    code: "pod-affinity",
    scope: "cluster",
    title: "NEAR",
    wanted: `a place beside a pod with ${target}`,
    path: terms.length === 1 ? terms[0]!.path : terms[0]!.path.slice(0, -1),
    subject: { type: "pods", terms },
    tallies,
    affectedBy: ({ shape }) => matches(shape),
    seesLabels: terms.map(({ topologyKey }) => topologyKey),
    check(node) {
      // A pod that matches its own terms may go anywhere while no other pod matches, or the first replica could never
      // start.
      const isFirst = matched === 0 && matchesItself;
      for (const tally of tallies) if (!tally.covers(node) || (tally.at(node) <= 0 && !isFirst)) return false;
      return true;
    },
    observe(node) {
      const missing = tallies.find((tally) => !tally.covers(node));
      const { key } = (missing ?? tallies.find((tally) => tally.at(node) <= 0)!).topology;
      const found = missing ? `node has no ${key} label` : `none runs ${domainPhrase(node, key)}`;
      return {
        reason: "node(s) didn't match pod affinity rules",
        unresolvable: true,
        lasting: missing !== undefined || !matchesItself,
        found: missing ? "no label" : "none there",
        message: `pod wants a pod with ${target}; ${found}`,
      };
    },
  };
  return { constraint, track };
}

function antiAffinityConstraint({ cluster }: PluginContext, term: AffinityTerm): Tracked {
  const matches = (shape: PodShape): boolean => termMatches(cluster, term, shape);
  const tally = new DomainTally(cluster.topology(term.topologyKey));
  let finder: ((node: NodeState) => Pod[]) | undefined;
  const neighbours = (node: NodeState): Pod[] => (finder ??= neighbourFinder(cluster, term.topologyKey, matches))(node);
  forEachPlaced(cluster, shapesMatchingTerm(cluster, term), (_, node) => tally.add(node, 1));
  const constraint: Constraint = {
    plugin: NAME,
    code: "pod-anti-affinity",
    scope: "cluster",
    title: `APART ${shortKey(term.topologyKey)}`,
    wanted: `a ${term.topologyKey} without a pod with ${describeTarget(term)}`,
    path: term.path,
    subject: { type: "pods", terms: [term] },
    tallies: [tally],
    perDomain: true,
    affectedBy: ({ shape }) => matches(shape),
    namespaces: term.namespaceSelector ? undefined : term.namespaces,
    seesLabels: [term.topologyKey],
    check: (node) => tally.at(node) <= 0,
    observe: (node) => ({
      reason: "node(s) didn't match pod anti-affinity rules",
      unresolvable: false,
      lasting: false,
      found: `${tally.at(node)} there`,
      message: `pod avoids ${describeTarget(term)}; ${podsRun(neighbours(node))} ${domainPhrase(node, term.topologyKey)}`,
      pods: neighbours(node),
    }),
  };
  return { constraint, track: (other, node, delta) => matches(other.shape) && tally.add(node, delta) };
}

/** The required anti-affinity of existing pods also applies to the incoming pod. */
function existingAntiAffinityConstraint({ cluster, pod }: PluginContext, hasOwnTerms: boolean): Tracked {
  const repelling = memoized((shape: PodShape) =>
    shape.terms.filter((term) => term.anti && term.weight === undefined && termMatches(cluster, term, pod.shape)),
  );
  const tallies = new TalliesByKey(cluster);
  const finderFor = memoized((key: string) =>
    neighbourFinder(cluster, key, (shape) => repelling(shape).some((term) => term.topologyKey === key)),
  );
  let placedRepellers = 0;
  const track: Tracker = (other, node, delta, supposed) => {
    // Upstream skips this filter if no term involves a placed pod, and so ignores a nominated pod's terms.
    const wasSkipped = !hasOwnTerms && placedRepellers === 0;
    if (other.shape.terms.length === 0 || (supposed && wasSkipped)) return;
    for (const { topologyKey: key } of repelling(other.shape)) {
      if (!supposed && cluster.topology(key).domainOf[node.id] !== NO_DOMAIN) placedRepellers += delta;
      tallies.add(key, node, delta);
    }
  };
  const shapes = cluster.pods
    .shapesAimingAt(pod.shape.labels)
    .filter((shape) => shape.terms.some((term) => term.anti && termMatches(cluster, term, pod.shape)));
  forEachPlaced(cluster, shapes, (other, node) => track(other, node, 1, false));
  const constraint: Constraint = {
    plugin: NAME,
    code: "repelled-by-pod",
    scope: "cluster",
    title: "REPELLED",
    wanted: "a place that no other pod's anti-affinity closes to it",
    tallies: tallies.tallies,
    perDomain: true,
    affectedBy: ({ shape }) => shape.terms.length > 0 && repelling(shape).length > 0,
    check: (node) => tallies.sumAt(node) <= 0,
    observe(node) {
      const pods = [...new Set(tallies.tallies.flatMap(({ topology }) => finderFor(topology.key)(node)))];
      const term = pods[0] && repelling(pods[0].shape)[0];
      const detail = term ? ` ${describeTarget(term)} out of its ${term.topologyKey}` : " this pod away";
      return {
        reason: "node(s) didn't satisfy existing pods anti-affinity rules",
        unresolvable: false,
        lasting: false,
        found: `by ${tallies.sumAt(node)}`,
        message: `the anti-affinity of ${podsPhrase(pods)} keeps${detail}`,
        pods,
      };
    },
  };
  return { constraint, track };
}

export const interPodAffinity: Plugin = {
  name: NAME,
  filter(context) {
    const required = incomingTerms(context.cluster, context.pod.shape).filter((term) => term.weight === undefined);
    const attracting = required.filter((term) => !term.anti);
    const parts = [
      ...(attracting.length > 0 ? [affinityConstraint(context, attracting)] : []),
      ...required.filter((term) => term.anti).map((term) => antiAffinityConstraint(context, term)),
      existingAntiAffinityConstraint(context, required.length > 0),
    ];
    return {
      constraints: parts.map(({ constraint }) => constraint),
      doubts: namespaceDoubts(context.cluster, required),
      track: (pod, node, delta, supposed) => parts.forEach((part) => part.track(pod, node, delta, supposed)),
    };
  },
  scorer: affinityScorer,
};
