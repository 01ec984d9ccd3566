import { databaseGuardedBy } from "../../engine/controllers/operators/cloudnative-pg.js";
import { parseId } from "../../kube/meta.js";
import type { DisruptionBudget } from "../../kube/objects.js";
import { withDrainRepairs } from "./shared/blocked-drain.js";
import { unreadyCause, unscalableCause } from "./shared/budget-causes.js";
import type { Violation } from "../finding.js";
import type { CheckContext } from "./shared/context.js";
import type { Rule } from "./shared/rule.js";
import type { BlockedEviction } from "../state/results.js";
import { displayId, listOf, namesOf, plural } from "../wording.js";
import { groupBy } from "../../util/group-by.js";

const SWITCHOVER =
  "CloudNativePG moves a primary only when all instances are ready and another is on a schedulable node; add an instance, or set enablePDB: false on the Cluster";

type Blocked = BlockedEviction & { node: string; inUpgrade?: boolean };

function report({ subjects, cluster }: CheckContext, object: string, blocked: Blocked[]): Violation {
  const { reason, message, budgets } = blocked[0]!;
  const nodes = namesOf(blocked.map(({ node }) => ({ name: node })));
  const { namespace, name } = parseId(object);
  const workloads = [...new Set(blocked.map(({ workload }) => workload))];
  const shown = listOf(workloads.map((id) => displayId(id, namespace)));
  const waiting = subjects.filter(({ workload, pending }) => workloads.includes(workload.id) && pending.length > 0);
  const budget = reason === "budget" ? cluster.objects.withId<DisruptionBudget>(object) : undefined;
  const pods = blocked.flatMap(({ pod }) => cluster.pods.get(pod) ?? []);
  const cause = budget && (unscalableCause(cluster, budget) ?? unreadyCause(cluster, budget, pods));
  const causes = {
    budget: `PodDisruptionBudget ${name} allows no eviction`,
    "several-budgets": `${budgets.length} PodDisruptionBudgets cover the same pods`,
    "node-unreachable": "its pods stay Terminating",
    finalizer: "a finalizer keeps a pod Terminating",
  };
  return {
    severity: "error",
    object,
    headline: `the drain of ${nodes} never ends`,
    message: `the drain of ${nodes} never ends: ${causes[reason]}`,
    details: [
      message,
      `${plural(blocked.length, "pod")} of ${shown} ${blocked.length === 1 ? "stays" : "stay"}: ${namesOf(blocked.map(({ pod }) => parseId(pod)))}`,
      ...(cause?.details ?? []),
      ...(budget && databaseGuardedBy(budget) ? [SWITCHOVER] : []),
      ...waiting.map(
        ({ workload, pending }) =>
          `evictions never resume: ${displayId(workload.id, namespace)} has ${plural(pending.length, "Pending pod")}`,
      ),
    ],
    path: ["spec"],
    repairs: cause?.repairs,
  };
}

export default {
  id: "drain-blocked",
  *check(context) {
    const blocked = (context.change?.drains ?? []).flatMap(({ node, blocked, inUpgrade }) =>
      blocked.map((it) => ({ ...it, node, inUpgrade })),
    );
    // A node that is drained twice is stopped by the same pods twice.
    const once = [...new Map(blocked.map((it) => [`${it.pod} ${it.node}`, it])).values()];
    for (const [object, same] of groupBy(once, ({ budgets, node }) => budgets[0] ?? `Node/${node}`))
      yield withDrainRepairs(context.cluster, report(context, object, same), same[0]!, same[0]!.inUpgrade);
  },
} satisfies Rule;
