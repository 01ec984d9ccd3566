import type { NodeState } from "../../engine/cluster/node-state.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { unplaced } from "../../engine/controllers/create-pod.js";
import { formatTerm, termTest } from "../../engine/kube/node-selector.js";
import { PREFERRED } from "../../engine/kube/pod-spec.js";
import { Plan } from "../../engine/scheduler/plan.js";
import { evidenceLines } from "../check/cause-rule.js";
import type { Report } from "../check/finding.js";
import type { Rule } from "../check/rule.js";
import type { Subject } from "../check/subject.js";
import { labelRepairs, missedField, missEvidence } from "../explain/causes/selector.js";
import { rowsOf } from "../explain/matrix.js";
import { labelMisses } from "../explain/near-miss.js";
import { describeLeads } from "../explain/ranking.js";
import { groupBy, namesOf, plural } from "../wording.js";

const PATH = ["spec", "affinity", "nodeAffinity", PREFERRED];

/** Why this pod is not on one of the `wanted` nodes: asks where it would go if it were placed again. */
function whyNot({ cluster }: Subject, pod: Pod, wanted: readonly NodeState[]): string[] {
  return cluster.trial(() => {
    cluster.apply({ type: "delete-pod", id: pod.id });
    const plan = new Plan(cluster, unplaced(pod));
    const ranking = plan.rank(plan.feasibleNodes());
    const best = ranking.find(({ node }) => wanted.includes(node));
    if (best?.total === ranking[0]?.total && best)
      return [`${best.node.name} would take it now, but nothing moves a running pod`];
    if (best)
      return [
        `${best.node.name} has room, but ${ranking[0]!.node.name} outscores it: ${describeLeads(ranking[0]!, best)}`,
      ];
    const rows = rowsOf(plan, wanted).sort((a, b) => Number(a.blockers[0]!.lasting) - Number(b.blockers[0]!.lasting));
    return [...groupBy(rows, ({ blockers }) => blockers[0]!.message)]
      .slice(0, 3)
      .map(([message, same]) => `${namesOf(same.map(({ node }) => node))}: ${message}`);
  });
}

function* check(subject: Subject): Iterable<Report> {
  const { cluster, placed } = subject;
  const preferences = (placed[0]?.shape.spec.affinity?.nodeAffinity?.[PREFERRED] ?? []).map(
    ({ weight, preference }, index) => ({
      weight,
      preference,
      path: [...PATH, index, "preference"],
      test: termTest(preference),
    }),
  );
  if (preferences.length === 0 || subject.isDaemonSet || subject.causes.length > 0 || subject.plan?.direct !== false)
    return;

  for (const { preference, path } of preferences.filter((it) => !cluster.nodes.some(it.test))) {
    const written = (preference?.matchExpressions ?? []).map((requirement, index) => ({
      requirement,
      path: [...path, "matchExpressions", index],
    }));
    const near = written
      .filter(({ requirement }) => !cluster.nodes.some(termTest({ matchExpressions: [requirement] })))
      .map((it) => ({ it, misses: labelMisses(cluster.nodes, it.requirement) }))
      .find(({ misses }) => misses.length > 0);
    yield subject.report({
      // Charts often prefer labels that only some clusters have.
      severity: near ? "warning" : "info",
      message: `no node meets the preference for ${formatTerm(preference)}`,
      details: [
        ...evidenceLines(near?.misses.slice(0, 2).map(missEvidence) ?? []),
        "it has no effect on where the pods go",
      ],
      ...(near ? missedField(near.it, near.misses[0]!) : { path }),
      repairs: near && labelRepairs(near.it, near.misses),
    });
  }

  // Preferences may be tiers that exclude each other, so a pod is judged by the heaviest that any node meets.
  const attainable = preferences.filter(({ test }) => cluster.nodes.some(test));
  const heaviest = attainable.filter(({ weight }) => attainable.every((other) => other.weight <= weight));
  const isWanted = (node: NodeState | undefined): boolean => !node || heaviest.some(({ test }) => test(node));
  const missed = placed.filter((pod) => !isWanted(cluster.node(pod.nodeName)));
  if (heaviest.length === 0 || missed.length === 0) return;
  const wanted = heaviest.map(({ preference }) => formatTerm(preference)).join(" or ");
  yield subject.report({
    severity: "warning",
    message: `${placed.length - missed.length} of ${plural(placed.length, "replica")} got the preferred ${wanted}`,
    details: [
      `${missed.length} went to ${namesOf(missed.map((pod) => ({ name: pod.nodeName! })))} instead`,
      ...whyNot(subject, missed.at(-1)!, cluster.nodes.filter(isWanted)),
    ],
    path: heaviest[0]!.path,
  });
}

export default {
  id: "preference-not-met",
  check: ({ subjects }) => subjects.flatMap((subject) => [...check(subject)]),
} satisfies Rule;
