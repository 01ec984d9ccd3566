import type { NodeState } from "../../engine/cluster/node-state.js";
import { HOSTNAME_LABEL, labelOf, type Path } from "../../kube/meta.js";
import { counterpartsOf } from "../../kube/providers.js";
import { valueMeets, type Requirement } from "../../kube/selector.js";
import { isPassingTaint, type Taint, type Toleration } from "../../kube/taints.js";
import { editDistance } from "../../input/manifest/spelling.js";
import type { Repair } from "../repair.js";
import { memoized } from "../../util/memo.js";

/** Old keys of labels and taints, with their successors. */
export const DEPRECATED_KEYS: ReadonlyMap<string, string> = new Map([
  ["beta.kubernetes.io/arch", "kubernetes.io/arch"],
  ["beta.kubernetes.io/os", "kubernetes.io/os"],
  ["beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"],
  ["failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"],
  ["failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"],
  ["node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"],
]);

export type Likeness =
  "deprecated" | "case" | "spaces" | "prefix" | "typo" | "abbreviation" | "provider" | "node-name" | "flag";

export const LIKENESS_PHRASES: Record<Likeness, string> = {
  deprecated: "the key is deprecated",
  case: "the letter case differs",
  spaces: "it has stray spaces",
  prefix: "the prefix differs",
  typo: "likely a typo",
  abbreviation: "one is short for the other",
  provider: "another provider's key",
  "node-name": "the label differs from the node's name",
  flag: "an empty value is not the same as true",
};

/** `zone-a` and `zone-b`, or `a100` and `a10`, name two members of a series. Neither is a typo of the other. */
function areSiblings(a: string, b: string): boolean {
  const skeleton = (text: string): string => text.replace(/\d+/g, "0").replace(/(^|[-_.0])[a-z]$/, "$1");
  return skeleton(a) === skeleton(b);
}

export function wordLikeness(written: string, actual: string): Likeness | undefined {
  if (written === actual) return undefined;
  const [a, b] = [written.toLowerCase(), actual.toLowerCase()];
  if (a === b) return "case";
  if (a.trim() === b) return "spaces";
  if (a.replace(/[-_.]/g, "") === b.replace(/[-_.]/g, "")) return "typo";
  const shorter = Math.min(a.length, b.length);
  if (shorter < 3 || areSiblings(a, b) || a.match(/\d+/g)?.join() !== b.match(/\d+/g)?.join()) return undefined;
  const allowed = shorter < 8 ? 1 : 2;
  if (Math.max(a.length, b.length) > 3 && Math.abs(a.length - b.length) <= allowed && editDistance(a, b) <= allowed)
    return "typo";
  return /^[a-z]+$/.test(a + b) && (a.startsWith(b) || b.startsWith(a)) ? "abbreviation" : undefined;
}

export function keyLikeness(written: string, actual: string): Likeness | undefined {
  if (written === actual) return undefined;
  if (DEPRECATED_KEYS.get(written) === actual) return "deprecated";
  if (written.toLowerCase() === actual.toLowerCase()) return "case";
  if (written.trim() === actual) return "spaces";
  const split = (key: string): [string, string] => [
    key.slice(0, key.indexOf("/") + 1),
    key.slice(key.indexOf("/") + 1),
  ];
  const [[writtenPrefix, writtenName], [actualPrefix, actualName]] = [split(written), split(actual)];
  if (writtenName === actualName) return "prefix";
  return writtenPrefix === actualPrefix && wordLikeness(writtenName, actualName) === "typo" ? "typo" : undefined;
}

/** Whether the two can only mean the same thing. A typo is no proof: `eu-west-1` and `us-west-1` just look alike. */
export function showsIntent(likeness: Likeness | undefined): boolean {
  return likeness === "case" || likeness === "spaces" || likeness === "deprecated";
}

/** Two letters swapped, or one dropped or added. A replaced letter often makes another name: `gpu-pool`, `cpu-pool`. */
function isSlip(written: string, actual: string): boolean {
  const letters = (text: string): string[] => [...text.toLowerCase().replace(/[-_.]/g, "")].sort();
  const [a, b] = [letters(written), letters(actual)];
  return a.length === b.length ? a.join() === b.join() : editDistance(written, actual) === 1;
}

/** How far to trust the repair that writes `actual` for `written`. */
export function trustIn(
  { likeness, written, actual }: { likeness: Likeness | undefined; written: string; actual: string },
  isOnlyCandidate: boolean,
): Pick<Repair, "safe" | "correctsSlip"> {
  const looksMistyped =
    likeness === "typo"
      ? isSlip(written, actual)
      : likeness === "prefix"
        ? !written.includes("/") || !actual.includes("/")
        : likeness !== undefined && likeness !== "provider";
  return { safe: isOnlyCandidate && showsIntent(likeness), correctsSlip: isOnlyCandidate && looksMistyped };
}

/** As `trustIn`, for a node label. A key that gained a prefix is the same label if the workload's own nodes have it. */
export function trustInLabel(
  miss: LabelMiss,
  requirement: Requirement,
  isOnlyCandidate: boolean,
): Pick<Repair, "safe" | "correctsSlip" | "ifPodsRunOn"> {
  const trust = trustIn(miss, isOnlyCandidate);
  if (!isOnlyCandidate || miss.likeness !== "prefix" || miss.written.includes("/")) return trust;
  return { ...trust, safe: true, ifPodsRunOn: { ...requirement, key: miss.actual } };
}

// Thousands of nodes have the same few values.
const likenessesTo = memoized(
  (written: string) => memoized((actual: string) => wordLikeness(written, actual), 64),
  256,
);

function valueLikeness(node: NodeState, key: string, written: string, actual: string): Likeness | undefined {
  if (key === HOSTNAME_LABEL && written === node.name) return "node-name";
  return written + actual === "true" ? "flag" : likenessesTo(written)(actual);
}

/** Repairs for a field that names an object which does not exist, when one with nearly that name does. */
export function nameRepairs(path: Path, written: string, names: readonly string[]): Repair[] {
  const near = names.filter((name) => ["case", "spaces", "typo"].includes(wordLikeness(written, name) ?? ""));
  return near.map((value) => ({
    description: `change ${path.at(-1)} to ${value}`,
    ...trustIn({ likeness: wordLikeness(written, value), written, actual: value }, near.length === 1),
    edits: [{ op: "set", path, value }],
  }));
}

export interface LabelMiss {
  likeness: Likeness;
  part: "key" | "value";
  /** What the author wrote there, and what the nodes have in its place. */
  written: string;
  actual: string;
  /** The label's key and value on the nodes that nearly match. */
  label: string;
  nodes: NodeState[];
}

/** Labels that these nodes have and that the requirement was probably meant to match. The likeliest come first. */
export function labelMisses(nodes: readonly NodeState[], requirement: Requirement): LabelMiss[] {
  const { key, operator, values = [] } = requirement;
  if (operator === "NotIn" || operator === "DoesNotExist") return [];
  const misses = new Map<string, LabelMiss>();
  const likenesses = new Map<string, Likeness | undefined>();
  // Without a value, another provider's key would match any pool or GPU.
  const counterparts = operator === "In" ? counterpartsOf(key) : [];
  const note = (node: NodeState, miss: Omit<LabelMiss, "nodes">): void => {
    const id = `${miss.part} ${miss.actual}`;
    if (!misses.has(id)) misses.set(id, { ...miss, nodes: [] });
    misses.get(id)!.nodes.push(node);
  };
  for (const node of nodes) {
    const own = labelOf(node.labels, key);
    if (valueMeets(requirement, own)) continue;
    for (const written of own === undefined || operator !== "In" ? [] : values) {
      const likeness = valueLikeness(node, key, written, own!);
      if (likeness) note(node, { likeness, part: "value", written, actual: own!, label: `${key}=${own}` });
    }
    for (const [actual, value] of own === undefined ? Object.entries(node.labels) : []) {
      if (!likenesses.has(actual))
        likenesses.set(actual, keyLikeness(key, actual) ?? (counterparts.includes(actual) ? "provider" : undefined));
      const likeness = likenesses.get(actual);
      if (!likeness || !valueMeets(requirement, value)) continue;
      note(node, {
        likeness,
        part: "key",
        written: key,
        actual,
        label: operator === "In" ? `${actual}=${value}` : actual,
      });
    }
  }
  const all = [...misses.values()].sort((a, b) => b.nodes.length - a.nodes.length);
  const current = all.filter(({ actual, likeness }) => !DEPRECATED_KEYS.has(actual) && likeness !== "provider");
  const successors = all.filter(({ likeness }) => likeness === "deprecated");
  return successors.length > 0 ? successors : current.length > 0 ? current : all;
}

export interface TolerationMiss {
  /** In the pod's `tolerations`. */
  index: number;
  toleration: Toleration;
  taint: Taint;
  part: "key" | "value" | "effect";
  /** Undefined when the toleration's part does not resemble the taint's. */
  likeness: Likeness | undefined;
}

/** A toleration that would match the taint if its key, value or effect were different. */
export function tolerationMiss(tolerations: readonly Toleration[], taint: Taint): TolerationMiss | undefined {
  if (isPassingTaint(taint)) return undefined;
  const misses = tolerations.flatMap((toleration, index): TolerationMiss[] => {
    const { key = "", value = "", effect, operator } = toleration;
    const wrong = [
      key !== taint.key && ("key" as const),
      operator !== "Exists" && value !== (taint.value ?? "") && ("value" as const),
      effect && effect !== taint.effect && ("effect" as const),
    ].filter((part) => part !== false && part !== undefined && part !== "");
    const part = wrong[0];
    if (!key || !part || wrong.length > 1) return [];
    const likeness =
      part === "key"
        ? keyLikeness(key, taint.key)
        : part === "value"
          ? wordLikeness(value, taint.value ?? "")
          : undefined;
    return part === "key" && !likeness ? [] : [{ index, toleration, taint, part, likeness }];
  });
  return misses.find(({ likeness }) => likeness) ?? misses[0];
}
