import type { NodeState } from "../../engine/cluster/node-state.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { unplaced } from "../../engine/controllers/create-pod.js";
import { Plan } from "../../engine/scheduler/plan.js";
import { rowsOf } from "../explain/matrix.js";
import { describeLeads } from "../explain/ranking.js";
import { groupBy, namesOf } from "../wording.js";
import type { Subject } from "./subject.js";

/** Why this pod is not on one of the `wanted` nodes: asks where it would go if it were placed again. */
export function whyNot({ cluster }: Subject, pod: Pod, wanted: readonly NodeState[]): string[] {
  return cluster.trial(() => {
    cluster.apply({ type: "delete-pod", id: pod.id });
    const plan = new Plan(cluster, unplaced(pod));
    const roomy = new Set(wanted.filter((node) => plan.fits(node)));
    if (roomy.size === 0) {
      const rows = rowsOf(plan, wanted).sort((a, b) => Number(a.blockers[0]!.lasting) - Number(b.blockers[0]!.lasting));
      return [...groupBy(rows, ({ blockers }) => blockers[0]!.message)]
        .slice(0, 3)
        .map(([message, same]) => `${namesOf(same.map(({ node }) => node))}: ${message}`);
    }
    const ranking = plan.rank(plan.feasibleNodes());
    const [winner, best] = [ranking[0]!, ranking.find(({ node }) => roomy.has(node))!];
    if (best.total < winner.total)
      return [`${best.node.name} has room, but ${winner.node.name} outscores it: ${describeLeads(winner, best)}`];
    return [`${best.node.name} would take it now, but nothing moves a pod once it has a node`];
  });
}
