// Mirrors pkg/scheduler/framework/plugins/nodeaffinity/node_affinity.go.
import { type Labels, labelOf, type Path } from "../../../kube/meta.js";
import {
  expressionTest,
  fieldTest,
  formatNodeSelector,
  isParseable,
  NODE_NAME_FIELD,
  nodeSelectorTest,
  termTest,
  type NodeSelector,
  type NodeSelectorTerm,
} from "../../../kube/node-selector.js";
import { PREFERRED, REQUIRED, type PodSpec } from "../../../kube/pod-spec.js";
import { formatRequirement, requirementsOfLabels, type Requirement } from "../../../kube/selector.js";
import type { Constraint, Observation, Plugin } from "../plugin.js";
import { shortKey } from "../wording.js";
import { Memo, memoized } from "../../../util/memo.js";

const NAME = "NodeAffinity";
const POD_REASON = "node(s) didn't match Pod's node affinity/selector";
export const TERMS_PATH: Path = ["spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms"];

function mismatch(reason: string, found: string, message: string): Observation {
  return { reason, unresolvable: true, lasting: true, found, message };
}

function labelPhrase(key: string, value: string | undefined): string {
  return value === undefined ? `no ${key} label` : `${key}=${value}`;
}

function labelConstraint(requirement: Requirement, code: string, path: Path): Constraint {
  const wanted = formatRequirement(requirement);
  const observed = memoized((value: string | undefined) => {
    const found = value === undefined ? "no label" : value || '""';
    return mismatch(POD_REASON, found, `pod wants ${wanted}; node has ${labelPhrase(requirement.key, value)}`);
  });
  return {
    plugin: NAME,
    code,
    scope: "node",
    key: JSON.stringify(requirement),
    title: formatRequirement({ ...requirement, key: shortKey(requirement.key) }),
    wanted,
    path,
    subject: { type: "label", requirement },
    seesLabels: [requirement.key],
    check: expressionTest(requirement),
    observe: (node) => observed(labelOf(node.labels, requirement.key)),
  };
}

function fieldConstraint(requirement: Requirement, path: Path): Constraint {
  const wanted = formatRequirement(requirement);
  return {
    plugin: NAME,
    code: "node-affinity-field",
    scope: "node",
    title: "NAME",
    wanted,
    path,
    seesLabels: [],
    check: fieldTest(requirement),
    observe: () => mismatch(POD_REASON, "other node", `pod wants ${wanted}`),
  };
}

/** Terms are ORed, so no part of them can be tested alone. */
function termsConstraint(selector: NodeSelector, origin: "pod" | "profile"): Constraint {
  const terms = selector.nodeSelectorTerms ?? [];
  const wanted = formatNodeSelector(selector);
  const keys = [...new Set(terms.flatMap((term) => term.matchExpressions ?? []).map(({ key }) => key))];
  const fromPod = origin === "pod";
  return {
    plugin: NAME,
    code: fromPod ? "node-affinity" : "added-affinity",
    scope: "node",
    key: JSON.stringify(selector),
    title: fromPod ? "AFFINITY" : "PROFILE",
    wanted,
    path: fromPod ? TERMS_PATH : undefined,
    subject: { type: "terms", terms },
    seesLabels: keys,
    check: nodeSelectorTest(selector),
    observe: (node) =>
      mismatch(
        fromPod ? POD_REASON : "node(s) didn't match scheduler-enforced node affinity",
        "no term",
        `${fromPod ? "pod" : "the scheduler profile"} wants ${wanted}; node has ${
          keys.map((key) => labelPhrase(key, labelOf(node.labels, key))).join(", ") || "no match"
        }`,
      ),
  };
}

/** Thousands of workloads have the same few. */
const compiledBefore = new Memo<string, Constraint[]>(256);

/** The pod's `nodeSelector` and required node affinity. */
export function nodeAffinityConstraints({ nodeSelector, affinity }: PodSpec): readonly Constraint[] {
  const required = affinity?.nodeAffinity?.[REQUIRED];
  if (!nodeSelector && !required) return [];
  return compiledBefore.get(JSON.stringify([nodeSelector, required]), () => compileRequired(nodeSelector, required));
}

function compileRequired(nodeSelector: Labels | undefined, required: NodeSelector | undefined): Constraint[] {
  const selected = requirementsOfLabels(nodeSelector).map((requirement) =>
    labelConstraint(requirement, "node-selector", ["spec", "nodeSelector", requirement.key]),
  );
  if (!required) return selected;
  const { matchExpressions = [], matchFields = [] } = required.nodeSelectorTerms?.[0] ?? {};
  if (required.nodeSelectorTerms?.length !== 1 || matchExpressions.length + matchFields.length === 0) {
    return [...selected, termsConstraint(required, "pod")];
  }
  return [
    ...selected,
    ...matchExpressions.map((it, index) =>
      labelConstraint(it, "node-affinity", [...TERMS_PATH, 0, "matchExpressions", index]),
    ),
    ...matchFields.map((it, index) => fieldConstraint(it, [...TERMS_PATH, 0, "matchFields", index])),
  ];
}

/** PreFilter's node list: if every term selects `metadata.name`, only those nodes are tried. */
function namedNodes(terms: readonly NodeSelectorTerm[]): Set<string> | undefined {
  const names = new Set<string>();
  for (const { matchFields = [] } of terms) {
    const lists = matchFields
      .filter((it) => it.key === NODE_NAME_FIELD && it.operator === "In")
      .map((it) => it.values ?? []);
    if (lists.length === 0) return undefined;
    for (const name of lists[0]!) if (lists.every((list) => list.includes(name))) names.add(name);
  }
  return terms.length > 0 ? names : undefined;
}

export const nodeAffinity: Plugin = {
  name: NAME,
  readsOnlyNeeds: true,
  filter({ pod, profile }) {
    const { spec } = pod.shape;
    const added = profile.addedAffinity?.[REQUIRED];
    const constraints = [...(added ? [termsConstraint(added, "profile")] : []), ...nodeAffinityConstraints(spec)];
    const onlyNodes = namedNodes(spec.affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms ?? []);
    const preferences = spec.affinity?.nodeAffinity?.[PREFERRED] ?? [];
    const unparseable = preferences
      .flatMap((it) => it.preference?.matchExpressions ?? [])
      .find((it) => !isParseable(it));
    const doubts = unparseable && [
      `the scheduler cannot parse the preference ${formatRequirement(unparseable)}, and fails whenever it has to score`,
    ];
    if (onlyNodes?.size === 0) return { constraints, refusal: "pod affinity terms conflict" };
    return { constraints, onlyNodes, doubts };
  },
  scorer({ pod, profile }) {
    if (!profile.addedAffinity && !pod.shape.spec.affinity?.nodeAffinity?.[PREFERRED]) return undefined;
    const terms = [profile.addedAffinity, pod.shape.spec.affinity?.nodeAffinity]
      .flatMap((affinity) => affinity?.[PREFERRED] ?? [])
      .map(({ weight, preference }) => ({ weight, preference, test: termTest(preference) }));
    if (terms.length === 0) return undefined;
    return {
      scope: "node",
      key: JSON.stringify(terms),
      normalization: "share-of-max",
      score: (node) => terms.reduce((sum, { weight, test }) => (test(node) ? sum + weight : sum), 0),
    };
  },
};
