import { keepsStableWhole, type Rollout } from "../../kube/argo-rollout.js";
import { REQUIRED } from "../../kube/pod-spec.js";
import { valueAt, type Path } from "../../kube/meta.js";
import { evidenceLines } from "./shared/cause-rule.js";
import { isDeadlocked } from "./shared/deadlock.js";
import type { Violation } from "../finding.js";
import { afterRestart, mayDeadlock, mayRollOut, UNSEEN_CHANGE } from "./shared/next-rollout.js";
import type { Rule } from "./shared/rule.js";
import type { CheckedWorkload } from "./shared/checked-workload.js";
import type { Repair } from "../repair.js";
import { listOf, plural } from "../wording.js";

type Explanation = Pick<Violation, "details" | "path" | "repairs">;

function obstacle(stuck: CheckedWorkload): string[] {
  const cause = stuck.causes[0];
  const cannot = (why: string): string => `the new pod cannot: ${why}`;
  if (!cause) return [cannot(stuck.refusal[0]?.message ?? "the old pods are in the way")];
  if (cause.kind === "anti-affinity-blocks") return [cannot("podAntiAffinity leaves it no node beside the old pods")];
  if (cause.kind !== "host-port-taken")
    return [cannot(cause.summary), ...evidenceLines(cause.evidence.slice(0, 1)), ...cause.notes];
  const ports = listOf(stuck.compiled!.pod.shape.hostPorts.map(({ port }) => String(port)));
  const implied = stuck.compiled!.pod.shape.spec.hostNetwork ? ", which hostNetwork implies" : "";
  return [cannot(`the old pods hold its hostPort ${ports}${implied}`)];
}

/** Argo Rollouts has its own reasons to keep old pods, and its own fields to change that. */
function ofRollout(stuck: CheckedWorkload): Explanation {
  const rollout = stuck.workload.object as Rollout;
  const { blueGreen, canary } = rollout.spec.strategy ?? {};
  const base = ["spec", "strategy", blueGreen ? "blueGreen" : "canary"];
  const keeper = keepsStableWhole(rollout);
  const isRepelled =
    stuck.causes[0]?.kind === "anti-affinity-blocks" && (blueGreen ?? canary)?.antiAffinity?.[REQUIRED];
  return {
    details: [
      keeper
        ? `with ${keeper}, every stable pod stays until all new ones are ready`
        : "a new pod must be ready before a stable one may go",
      ...(isRepelled
        ? ["the new pod cannot: the strategy adds a required pod anti-affinity against every node with a stable pod"]
        : obstacle(stuck)),
      progressOf(stuck),
    ],
    path: isRepelled ? [...base, "antiAffinity"] : keeper === "trafficRouting" ? [...base, keeper] : base,
    repairs: [],
  };
}

function progressOf({ placed, desired, old }: CheckedWorkload): string {
  return `it stops at ${placed.length} of ${desired}, with ${plural(old.length, "old pod")} still running`;
}

/** Where a kind sets its pace, and its default for maxUnavailable. */
const PACES: Record<string, { path: Path; otherwise: string | number }> = {
  Deployment: { path: ["spec", "strategy", "rollingUpdate"], otherwise: "25%" },
  DeploymentConfig: { path: ["spec", "strategy", "rollingParams"], otherwise: "25%" },
  DaemonSet: { path: ["spec", "updateStrategy", "rollingUpdate"], otherwise: 0 },
  CloneSet: { path: ["spec", "updateStrategy"], otherwise: "20%" },
};

function ofPace(stuck: CheckedWorkload, { path: base, otherwise }: (typeof PACES)[string]): Explanation {
  const { object } = stuck.workload;
  // A CloneSet of v1beta1 has it one level deeper.
  const path = valueAt(object, [...base, "rollingUpdate"]) ? [...base, "rollingUpdate"] : base;
  const written = valueAt(object, [...path, "maxUnavailable"]) ?? otherwise;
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
    details: [
      `maxUnavailable is 0${rounding}, so the extra pod of maxSurge must start first`,
      ...obstacle(stuck),
      progressOf(stuck),
    ],
    path: stuck.isDaemonSet
      ? [...path, "maxSurge"]
      : written === otherwise
        ? ["spec", "replicas"]
        : [...path, "maxUnavailable"],
    repairs: [repair],
  };
}

/** An operator sets the pace itself, so no field of its resource changes it. */
function ofOperator(stuck: CheckedWorkload): Explanation {
  return {
    details: ["its operator starts a new pod before an old one goes", ...obstacle(stuck), progressOf(stuck)],
    path: stuck.workload.templatePath,
  };
}

/** `stuck` is the workload at the moment that its rollout stops. */
function report(stuck: CheckedWorkload, when: "now" | "next"): Violation {
  const { id, kind } = stuck.workload;
  const [cause] = stuck.causes;
  return {
    severity: when === "now" ? "error" : "warning",
    object: id,
    message: `${when === "now" ? "the rollout" : "the next rollout"} will deadlock: the new pod waits for an old one to go, and none may`,
    data: cause?.general
      ? { sharedCause: `${when === "now" ? "their" : "their next"} rollouts will deadlock: ${cause.general}` }
      : {},
    ...(kind === "Rollout" ? ofRollout(stuck) : PACES[kind] ? ofPace(stuck, PACES[kind]) : ofOperator(stuck)),
  };
}

export default {
  id: "rollout-deadlock",
  role: "cause",
  bySubject: true,
  *check({ subjects }) {
    for (const subject of subjects) {
      const found = isDeadlocked(subject)
        ? report(subject, "now")
        : mayDeadlock(subject) && afterRestart(subject, (after) => isDeadlocked(after) && report(after, "next"));
      if (found && found.severity === "warning" && mayRollOut(subject))
        yield { ...found, details: [...found.details!, `this change may start that rollout: ${UNSEEN_CHANGE}`] };
      else if (found) yield found;
    }
  },
} satisfies Rule;
