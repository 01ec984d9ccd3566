import type { Cluster } from "../../engine/cluster/cluster.js";
import { formatRequirement, type Requirement } from "../../kube/selector.js";
import { evidenceLines } from "./shared/cause-rule.js";
import type { Violation } from "../finding.js";
import { missesOf, nodesMeeting, selectedNodes } from "./shared/node-sets.js";
import { labelDriftsOf, type Drift } from "./shared/observed-pools.js";
import type { CheckedWorkload } from "./shared/checked-workload.js";
import { workloadRule } from "./shared/workload-rule.js";
import {
  labelRepairs,
  missedField,
  missEvidence,
  requiredEntries,
  type WrittenRequirement,
} from "../explain/causes/selector.js";
import type { LabelMiss } from "../explain/near-miss.js";
import { namesOf, namesWith } from "../wording.js";

/** Kinds of near miss that cannot be another pool with a similar name. */
function slipsOf(cluster: Cluster, requirement: Requirement): LabelMiss[] {
  const isUnused = (value: string): boolean => nodesMeeting(cluster, { ...requirement, values: [value] }).length === 0;
  return missesOf(cluster, requirement).filter(({ part, likeness, written }) =>
    part === "key"
      ? likeness === "deprecated" || (requirement.operator === "In" && likeness !== "provider")
      : likeness === "case" || (likeness === "typo" && isUnused(written)),
  );
}

/** A mistyped exclusion excludes no node. */
function emptyExclusion(subject: CheckedWorkload, written: WrittenRequirement): Violation | undefined {
  const { cluster } = subject;
  const inverse = { ...written.requirement, operator: written.requirement.operator === "NotIn" ? "In" : "Exists" };
  const misses = nodesMeeting(cluster, inverse).length === 0 ? slipsOf(cluster, inverse) : [];
  const allowed = misses[0]?.nodes.filter((node) => selectedNodes(cluster, subject.shape!.spec).includes(node));
  if (!allowed?.length) return undefined;
  return subject.report({
    severity: "warning",
    message: `${formatRequirement(written.requirement)} rules out no node, and just misses ${namesOf(allowed)}`,
    details: [
      ...evidenceLines(misses.slice(0, 2).map(missEvidence)),
      `${written.requirement.operator} is met by every node that lacks the exact label`,
    ],
    ...missedField(written, misses[0]!),
    repairs: labelRepairs(written, misses),
  });
}

function partialMatch(
  subject: CheckedWorkload,
  written: WrittenRequirement,
  all: WrittenRequirement[],
): Violation | undefined {
  const { cluster } = subject;
  const { requirement, path } = written;
  const misses = slipsOf(cluster, requirement).filter(
    ({ actual }) => !all.some((other) => other.requirement.key === actual),
  );
  const drifts = labelDriftsOf(cluster, requirement.key);
  if (misses.length + drifts.length === 0) return undefined;
  const matching = nodesMeeting(cluster, requirement);
  if (misses[0]) {
    return subject.report({
      severity: "warning",
      message: `${formatRequirement(requirement)} just misses ${namesOf(misses[0].nodes)}`,
      details: [
        ...evidenceLines(misses.slice(0, 2).map(missEvidence)),
        matching.length > 0
          ? `only ${namesWith(matching, "matches", "match")} it as written`
          : "no node matches it as written",
      ],
      ...missedField(written, misses[0]),
      // Changing the key would drop the nodes that match now.
      repairs: labelRepairs(written, misses).map((it) => ({ ...it, safe: it.safe && matching.length === 0 })),
    });
  }
  // A DaemonSet that covers most of a pool is probably meant for all of it.
  const isGap = ({ newer, holders, others }: Drift): boolean =>
    newer === "lack" || (subject.isDaemonSet && !newer && holders.length > others.length);
  const drift = drifts.find((it) => isGap(it) && it.holders.some((node) => matching.includes(node)));
  return (
    drift &&
    subject.report({
      severity: "warning",
      message: `${drift.newer ? "the newer" : "some"} nodes of pool ${drift.pool.value} lack ${formatRequirement(requirement)}`,
      details: [
        `${namesWith(drift.holders)} it; ${namesWith(drift.others, "does", "do")} not`,
        subject.isDaemonSet
          ? "the controller makes no pod there, and reports itself healthy"
          : "as the old nodes are replaced, the pods run out of places",
      ],
      path,
    })
  );
}

export default workloadRule(
  { id: "selector-misses-nodes", yieldsTo: ["pod-on-wrong-node", "daemonset-misses-nodes"] },
  (subject, { spec }, { submitted }) => {
    const all = spec.nodeName ? [] : requiredEntries(spec);
    for (const written of all) {
      const { operator, key } = written.requirement;
      const isExclusion = operator === "NotIn" || operator === "DoesNotExist";
      // Without manifests, `pool-drift` reports this once for the nodes, not once for each workload.
      const isLeftToNodes = !submitted && labelDriftsOf(subject.cluster, key).some(({ newer }) => newer === "lack");
      if (isLeftToNodes || key === "kubernetes.io/hostname") continue;
      const found = isExclusion ? emptyExclusion(subject, written) : partialMatch(subject, written, all);
      if (found) return found;
    }
    return undefined;
  },
);
