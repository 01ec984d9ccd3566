import type { NodeState } from "../../engine/cluster/node-state.js";
import type { PodShape } from "../../engine/cluster/pod-shape.js";
import { HOSTNAME_LABEL, labelOf, ZONE_LABEL } from "../../engine/kube/meta.js";
import { termMatches } from "../../engine/scheduler/plugins/affinity-terms.js";
import type { Report } from "../check/finding.js";
import { openNodes } from "../check/node-sets.js";
import { ownLabels } from "../check/own-selector.js";
import type { Subject } from "../check/subject.js";
import { whyNot } from "../check/why-not.js";
import { workloadRule } from "../check/workload-rule.js";
import type { Repair } from "../repair.js";
import { namesOf } from "../wording.js";

const REPLICATED = ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"];

const domainOf = (node: NodeState, key: string): string | undefined =>
  key === HOSTNAME_LABEL ? node.name : labelOf(node.labels, key);

function spreadRepair(subject: Subject, topologyKey: string): Repair {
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

function crowding(subject: Subject, shape: PodShape, key: string): Report | undefined {
  const { cluster, homes, placed } = subject;
  const wish = shape.terms.find((it) => it.anti && it.topologyKey === key && termMatches(cluster, it, shape));
  const used = new Set(homes.map((node) => domainOf(node, key)));
  // With a wish to be apart, any sharing counts while a domain stands empty. Otherwise only all in one does.
  if (used.has(undefined) || used.size >= (wish ? homes.length : 2)) return undefined;
  const isNode = key === HOSTNAME_LABEL;
  // Two replicas land in one zone by plain chance too often to be worth a word.
  if (!isNode && !wish && homes.length < 3) return undefined;
  const spare = openNodes(cluster, shape.spec).filter((node) => !used.has(domainOf(node, key) ?? [...used][0]));
  if (spare.length === 0) return undefined;

  const isLive = placed.some((pod) => !pod.simulated);
  const isAll = used.size === 1;
  const where = isNode ? `on ${namesOf(homes)}` : `in ${key}=${[...used].join(" or ")}`;
  const sharer = placed.findLast(
    (pod, at) => homes.findIndex((it) => domainOf(it, key) === domainOf(cluster.nodeOf(pod)!, key)) < at,
  )!;
  const severity = isAll && (isNode || isLive || wish) ? "warning" : "info";
  return subject.report({
    severity,
    message: `${isAll ? "all " : ""}${homes.length} replicas ${isLive ? "run" : "land"} ${where}`,
    details: [
      ...(isAll ? [`losing that ${isNode ? "node" : "zone"} takes them all down`] : []),
      wish
        ? "its podAntiAffinity is only preferred, which adds to a node's score and no more"
        : "no topologySpreadConstraints or podAntiAffinity require them to be apart",
      // It scores every node, which a remark is not worth.
      ...(severity === "warning" ? whyNot(subject, sharer, spare) : []),
    ],
    path: wish?.path,
    repairs: [spreadRepair(subject, key)],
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
    if (placed.length < 2 || homes.length < placed.length || !REPLICATED.includes(workload.kind)) return undefined;
    // These put the replicas together on purpose, or leave the choice to somebody else.
    const isDrawn = terms.some(({ anti, weight }) => !anti && (weight === undefined || !terms.some((it) => it.anti)));
    const sharesVolume = workload.template?.spec.volumes?.some((volume) => volume.persistentVolumeClaim);
    if (spec.nodeName || isDrawn || sharesVolume || subject.plan?.foreign) return undefined;
    const keys = [HOSTNAME_LABEL, ...(cluster.topology(ZONE_LABEL).values.length > 1 ? [ZONE_LABEL] : [])];
    const reports = keys.flatMap((key) => crowding(subject, shape, key) ?? []);
    return reports.find(({ severity }) => severity === "warning") ?? reports[0];
  },
);
