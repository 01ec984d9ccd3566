// Mirrors pkg/scheduler/framework/plugins/podtopologyspread/filtering.go.
import type { Constraint, Plugin } from "../plugin.js";
import { domainPhrase, shortKey } from "../wording.js";
import { SpreadCounts } from "./spread-counts.js";
import { spreadRules } from "./spread-rules.js";
import { spreadScorer } from "./spread-score.js";

const NAME = "PodTopologySpread";
const REASON = "node(s) didn't match pod topology spread constraints";

function spreadConstraint(counts: SpreadCounts, namespace: string): Constraint {
  const { topologyKey, maxSkew, minDomains } = counts.rule.source;
  return {
    plugin: NAME,
    code: "topology-spread",
    scope: "cluster",
    title: `SPREAD ${shortKey(topologyKey)}`,
    wanted: `a spread over ${topologyKey} with maxSkew ${maxSkew}`,
    path: counts.rule.path,
    subject: { type: "spread", counts },
    tallies: [counts.tally],
    affectedBy: (pod) => counts.selects(pod),
    namespaces: [namespace],
    seesLabels: [topologyKey],
    check: (node) => counts.tally.covers(node) && counts.skewWith(node) <= maxSkew,
    observe(node) {
      if (!counts.tally.covers(node)) {
        return {
          reason: `${REASON} (missing required label)`,
          unresolvable: true,
          lasting: true,
          found: "no label",
          message: `pod spreads over ${topologyKey}; node has no such label`,
        };
      }
      const skew = counts.skewWith(node);
      const floor = counts.tooFewDomains
        ? `0, as there are fewer than minDomains ${minDomains ?? 1}`
        : `${counts.floor} in the emptiest domain`;
      return {
        reason: REASON,
        unresolvable: false,
        lasting: false,
        found: `skew ${skew}`,
        message: `pod allows a skew of ${maxSkew}; it would make ${counts.tally.at(node) + counts.self} ${domainPhrase(node, topologyKey)} against ${floor}`,
      };
    },
  };
}

export const podTopologySpread: Plugin = {
  name: NAME,
  filter(context) {
    const rules = spreadRules(context, "DoNotSchedule");
    if (rules.length === 0) return undefined;
    const keys = rules.map(({ source }) => context.cluster.topology(source.topologyKey));
    const all = rules.map((rule) => new SpreadCounts(context, rule, keys));
    return {
      constraints: all.map((counts) => spreadConstraint(counts, context.pod.shape.namespace)),
      track: (pod, node, delta, supposed) => all.forEach((counts) => counts.track(pod, node, delta, supposed)),
    };
  },
  scorer: spreadScorer,
};
