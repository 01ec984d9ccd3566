import type { NodeState } from "../../engine/cluster/node-state.js";
import { workloadIdOf } from "../../engine/cluster/ownership.js";
import type { PodShape } from "../../engine/cluster/pod-shape.js";
import { HOSTNAME_LABEL, labelOf, ZONE_LABEL, type Path } from "../../kube/meta.js";
import { toSelector } from "../../kube/selector.js";
import { termMatches } from "../../engine/scheduler/plugins/affinity-terms.js";
import type { Violation } from "../finding.js";
import { openNodes } from "./shared/node-sets.js";
import { ownLabels, selectOwnPods } from "./shared/own-selector.js";
import type { CheckedWorkload } from "./shared/checked-workload.js";
import { profileFor } from "./shared/static-fit.js";
import { whyNot } from "./shared/why-not.js";
import { workloadRule } from "./shared/workload-rule.js";
import type { Repair } from "../repair.js";
import { displayId, listOf, namesOf } from "../wording.js";
import { NO_DOMAIN } from "../../engine/cluster/topology.js";

interface Wish {
  path: Path;
  words: string;
  /** It forbids two replicas in one domain while another domain is empty. */
  strict: boolean;
}

const domainOf = (node: NodeState, key: string): string | undefined =>
  key === HOSTNAME_LABEL ? node.name : labelOf(node.labels, key);

function spreadRepair(subject: CheckedWorkload, topologyKey: string): Repair {
  const value = {
    maxSkew: 1,
    topologyKey,
    whenUnsatisfiable: "DoNotSchedule",
    nodeTaintsPolicy: "Honor",
    labelSelector: { matchLabels: ownLabels(subject) },
    ...(subject.workload.kind === "Deployment" && { matchLabelKeys: ["pod-template-hash"] }),
  };
  const edits: Repair["edits"] = [{ op: "append", path: ["spec", "topologySpreadConstraints"], value }];
  return { description: `require a spread over ${topologyKey}`, safe: false, edits };
}

/** What the workload has written to keep its replicas apart over this key, and why that was not enough. */
function wishOf({ cluster, workload }: CheckedWorkload, shape: PodShape, key: string): Wish | undefined {
  const term = shape.terms.find((it) => it.anti && it.topologyKey === key && termMatches(cluster, it, shape));
  const words = "its podAntiAffinity is only preferred, which adds to a node's score and no more";
  if (term) return { path: term.path, words, strict: true };
  const index = shape.spec.topologySpreadConstraints?.findIndex(({ topologyKey }) => topologyKey === key) ?? -1;
  if (index < 0) return undefined;
  const { labelSelector, maxSkew } = shape.spec.topologySpreadConstraints![index]!;
  const path = ["spec", "topologySpreadConstraints", index];
  const counted = cluster.pods
    .shapesMatching(shape.namespace, toSelector(labelSelector))
    .map((other) => workloadIdOf(cluster, cluster.pods.ofShape(other)[0]!));
  const others = [...new Set(counted)].filter((id) => id !== workload.id).map((id) => displayId(id, shape.namespace));
  return others.length > 0
    ? {
        path: [...path, "labelSelector"],
        words: `the spread's labelSelector also counts the pods of ${listOf(others)}`,
        strict: maxSkew === 1,
      }
    : { path: [...path, "maxSkew"], words: `its spread has maxSkew ${maxSkew}`, strict: false };
}

function crowding(subject: CheckedWorkload, shape: PodShape, key: string): Violation | undefined {
  const { cluster, homes, placed } = subject;
  const { domainOf: numbers } = cluster.topology(key);
  const domains = homes.map(({ id }) => (key === HOSTNAME_LABEL ? id : numbers[id]!));
  const { size } = new Set(domains);
  if (size === homes.length || domains.includes(NO_DOMAIN)) return undefined;
  const wish = wishOf(subject, shape, key);
  const [isNode, isAll] = [key === HOSTNAME_LABEL, size === 1];
  // Two replicas share a zone by chance too often to report it.
  if (isAll ? !isNode && !wish && homes.length < 3 : !wish?.strict) return undefined;
  const used = new Set(homes.map((node) => domainOf(node, key)));
  const isSpare = (node: NodeState): boolean => domainOf(node, key) !== undefined && !used.has(domainOf(node, key));
  const open = openNodes(cluster, shape.spec);
  if (!open.some(isSpare)) return undefined;

  const isLive = placed.some((pod) => !pod.simulated);
  const sharer = placed[domains.findLastIndex((domain, at) => domains.indexOf(domain) < at)]!;
  const { lines, byChance } = whyNot(subject, sharer, open.filter(isSpare));
  // The real scheduler breaks ties at random, so a tie proves nothing.
  if (byChance && !isLive) return undefined;
  const where = isNode ? `on ${namesOf(homes)}` : `in ${key}=${[...used].join(" or ")}`;
  return subject.report({
    severity: isAll || isNode ? "warning" : "info",
    message: `${isAll ? "all " : ""}${homes.length} replicas ${isLive ? "run" : "land"} ${where}`,
    details: [
      ...(isAll ? [`losing that ${isNode ? "node" : "zone"} takes them all down`] : []),
      wish?.words ?? `no topologySpreadConstraints or podAntiAffinity part them by ${key}`,
      ...lines,
    ],
    path: wish?.path,
    repairs:
      wish?.path[1] === "topologySpreadConstraints"
        ? selectOwnPods(subject, wish.path.with(-1, "labelSelector"))
        : [spreadRepair(subject, key)],
  });
}

export default workloadRule(
  {
    id: "replicas-not-spread",
    yieldsTo: [
      "spread-selector-misses-pods",
      "spread-skewed",
      "rollout-skews-spread",
      "topology-key-missing",
      "affinity-term-matches-nothing",
      "selector-terms-ored",
      "toleration-too-broad",
    ],
  },
  (subject, shape) => {
    const { placed, homes, workload, cluster } = subject;
    const { spec, terms } = shape;
    if (placed.length < 2 || homes.length < placed.length || !workload.traits.scalable) return undefined;
    // These settings co-locate the replicas on purpose, or leave placement to something else.
    const isDrawn = terms.some(({ anti, weight }) => !anti && (weight === undefined || !terms.some((it) => it.anti)));
    const sharesVolume = workload.template?.spec.volumes?.some((volume) => volume.persistentVolumeClaim);
    if (spec.nodeName || isDrawn || sharesVolume || !profileFor(cluster, spec)) return undefined;
    const keys = [HOSTNAME_LABEL, ...(cluster.topology(ZONE_LABEL).values.length > 1 ? [ZONE_LABEL] : [])];
    // Prefer to report an unmet preference over a missing one.
    const isWished = (key: string): number =>
      Number(spec.topologySpreadConstraints?.some((it) => it.topologyKey === key) ?? 0);
    for (const key of keys.sort((a, b) => isWished(b) - isWished(a))) {
      const found = crowding(subject, shape, key);
      if (found) return found;
    }
    return undefined;
  },
);
