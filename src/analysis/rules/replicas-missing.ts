import { podsOfWorkload } from "../../engine/cluster/ownership.js";
import type { Violation } from "../finding.js";
import { shortfallReasons } from "../state/shortfall.js";
import { plural } from "../wording.js";
import type { CheckedWorkload } from "./shared/checked-workload.js";
import type { CheckContext } from "./shared/context.js";
import type { Rule } from "./shared/rule.js";

type Loss = Pick<Violation, "severity" | "message">;

/** Pods that have no node. A manifest asks for pods of its own template; for a live workload, older ones count too. */
function unplaced(subject: CheckedWorkload, { change }: CheckContext): Loss | undefined {
  const { workload, desired, scheduled, unknown, needsNode, old, pending, cluster, fromManifest } = subject;
  // A dump without Pods says nothing about the workloads that no step has touched.
  if (!fromManifest && !change && !cluster.captured("Pod")) return undefined;
  const isRollingOut = old.length > 0 && (fromManifest || pending.length > 0);
  const present = scheduled + (isRollingOut ? 0 : old.filter(({ nodeName }) => nodeName).length);
  if (present + unknown + needsNode >= desired) return undefined;
  const counts = `${present} of ${plural(desired, "pod")}`;
  return {
    severity: workload.traits.runsToCompletion && present > 0 ? "warning" : "error",
    message: isRollingOut
      ? `its rollout stops at ${counts}`
      : `${counts} ${present === 1 || desired === 1 ? "gets" : "get"} a node`,
  };
}

/** Pods that have a node, but are no longer ready because of the steps. */
function unready(subject: CheckedWorkload, { change }: CheckContext): Loss | undefined {
  const { workload, desired, unknown, needsNode, ready, placed, cluster } = subject;
  if (!change || unknown + needsNode > 0) return undefined;
  // An orphan is a new workload of old pods. What was wrong with those is not the doing of the steps.
  const inherited = subject.unready.filter((pod) => !pod.simulated).length;
  const before = change.before.get(workload.id) ?? { desired: inherited, ready: 0 };
  // Do not count a DaemonSet's pod on a node that is down as missing.
  const idle = workload.traits.onePerNode ? placed.filter((pod) => cluster.nodeOf(pod)?.ready === false).length : 0;
  if (desired - ready.length - idle <= Math.max(0, before.desired - before.ready)) return undefined;
  return {
    severity: ready.length === 0 ? "error" : "warning",
    message: `${ready.length} of ${plural(desired, "pod")} ${ready.length === 1 ? "ends" : "end"} up ready`,
  };
}

function sharedOf({ cluster, workload }: CheckedWorkload): Violation["data"] {
  const pods = workload.traits.stableIdentity ? podsOfWorkload(cluster, workload.id) : [];
  return pods.some((pod) => pod.terminating && cluster.nodeOf(pod)?.ready === false)
    ? {
        sharedCause:
          "their pods stay Terminating on nodes that are not ready, and are not replaced until they are gone",
      }
    : {};
}

/** The last resort: no workload ends short without a finding. It gives way to any rule that names the cause. */
export default {
  id: "replicas-missing",
  role: "symptom",
  bySubject: true,
  *check(context) {
    for (const subject of context.subjects) {
      const loss = unplaced(subject, context) ?? unready(subject, context);
      if (loss) yield subject.report({ ...loss, details: shortfallReasons(subject), data: sharedOf(subject) });
    }
  },
} satisfies Rule;
