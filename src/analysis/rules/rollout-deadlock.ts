import { checkQuotas } from "../../engine/admission/quota.js";
import { rolloutLimits } from "../../engine/controllers/deployment.js";
import { restarted } from "../../engine/controllers/revisions.js";
import { findWorkload } from "../../engine/controllers/workload.js";
import type { Deployment } from "../../engine/kube/workloads.js";
import { isDeadlocked } from "../check/deadlock.js";
import type { Report } from "../check/finding.js";
import type { Rule } from "../check/rule.js";
import { Subject } from "../check/subject.js";
import type { Repair } from "../repair.js";
import { Simulation } from "../simulate/simulation.js";
import { plural } from "../wording.js";

const IN_THE_WAY: Record<string, string> = {
  "anti-affinity-blocks": "anti-affinity leaves it no node beside the old pods",
  "host-port-taken": "the old pods hold its host port",
};

function obstacle(stuck: Subject): string {
  const cause = stuck.causes[0];
  return cause
    ? (IN_THE_WAY[cause.kind] ?? cause.summary)
    : (stuck.refusal[0]?.message ?? "the old pods are in the way");
}

/** `stuck` is the workload at the moment that its rollout stops. */
function report(stuck: Subject, when: "now" | "next"): Report {
  const { id, object } = stuck.workload;
  const path = ["spec", stuck.isDaemonSet ? "updateStrategy" : "strategy", "rollingUpdate"];
  const written = (object as Deployment).spec.strategy?.rollingUpdate?.maxUnavailable ?? "25%";
  const limit = stuck.isDaemonSet ? 0 : rolloutLimits(object as Deployment).unavailable;
  const rounding =
    typeof written === "string" && !stuck.isDaemonSet ? ` (${written} of ${stuck.desired}, rounded down)` : "";
  const repair: Repair = {
    description: "set maxUnavailable: 1 and maxSurge: 0, so that an old pod makes way first",
    safe: false,
    edits: Object.entries({ maxUnavailable: 1, maxSurge: 0 }).map(([key, value]) => ({
      op: "set",
      path: [...path, key],
      value,
    })),
  };
  return {
    severity: when === "now" ? "error" : "warning",
    object: id,
    message: `${when === "now" ? "the rollout" : "the next rollout"} will deadlock: the new pod waits for an old one to go, and none may`,
    details: [
      `maxUnavailable is ${limit}${rounding}, so a new pod must start first`,
      `the new pod cannot: ${obstacle(stuck)}`,
      `it stops at ${stuck.placed.length} of ${stuck.desired}, with ${plural(stuck.old.length, "old pod")} still running`,
    ],
    path: written === "25%" && !stuck.isDaemonSet ? ["spec", "replicas"] : [...path, "maxUnavailable"],
    repairs: [repair],
  };
}

/** Only a rollout that must surge can deadlock, and only where the extra pod has little choice. */
function isAtRisk(subject: Subject): boolean {
  const { workload, placed, desired, cluster } = subject;
  const deployment = workload.object as Deployment | undefined;
  if (
    workload.kind !== "Deployment" ||
    !deployment ||
    desired === 0 ||
    placed.length < desired ||
    subject.causes.length > 0
  )
    return false;
  if (
    deployment.spec.paused ||
    deployment.spec.strategy?.type === "Recreate" ||
    rolloutLimits(deployment).unavailable > 0
  )
    return false;
  const { plan } = subject;
  if (!plan || plan.foreign || plan.doubts.length > 0) return false;
  const spreads = plan.constraints.some(({ code }) => code === "topology-spread");
  return spreads || !cluster.nodes.some((node) => plan.fits(node)) || checkQuotas(cluster, plan.pod.shape).length > 0;
}

function rehearse({ cluster, workload }: Subject): Report | undefined {
  return cluster.trial(() => {
    const simulation = new Simulation(cluster);
    simulation.apply({ type: "put", object: restarted(workload.object as Deployment) });
    simulation.settle();
    const after = new Subject(simulation, findWorkload(cluster, workload.id)!, false, undefined);
    return isDeadlocked(after) ? report(after, "next") : undefined;
  });
}

export default {
  id: "rollout-deadlock",
  *check({ subjects }) {
    for (const subject of subjects) {
      const found = isDeadlocked(subject) ? report(subject, "now") : isAtRisk(subject) && rehearse(subject);
      if (found) yield found;
    }
  },
} satisfies Rule;
