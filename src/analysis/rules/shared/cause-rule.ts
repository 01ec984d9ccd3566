import type { Cause, CauseKind, Evidence } from "../../explain/cause.js";
import { namesOf, plural } from "../../wording.js";
import { isDeadlocked } from "./deadlock.js";
import type { Violation, Severity } from "../../finding.js";
import { formatAge, MINUTE } from "./age.js";
import type { Rule } from "./rule.js";
import type { CheckedWorkload } from "./checked-workload.js";
import { waitingOf } from "./waiting.js";
import { switchOf } from "./held-on-purpose.js";

export function evidenceLines(evidence: readonly Evidence[]): string[] {
  return evidence.map(({ label, text }) => `${label} ${text}`);
}

/** A clause to end a sentence, or "". A workload that is paused or `OnDelete` has no rollout to stop. */
export function oldPodsLeft({ old, workload }: CheckedWorkload): string {
  if (old.length === 0) return "";
  return switchOf(workload.object)
    ? `; ${plural(old.length, "old pod stays", "old pods stay")}`
    : `; the rollout stops with ${plural(old.length, "old pod")} left`;
}

/** What a cause does to the workload, in a line. */
function impactOf(subject: CheckedWorkload, cause?: Cause): string {
  const { desired, placed, pending, old, workload } = subject;
  const names = (nodes: (string | undefined)[]): string => namesOf(nodes.flatMap((name) => (name ? [{ name }] : [])));
  if (pending.length > 0 && subject.isDaemonSet) {
    return `${plural(pending.length, "pod")} of ${desired} will stay Pending, for ${names(pending.map((pod) => pod.pinnedTo))}`;
  }
  if (pending.length > 0) {
    return workload.kind === "Pod"
      ? "the pod will not run"
      : `${placed.length} of ${plural(desired, "replica")} can be placed${oldPodsLeft(subject)}`;
  }
  if (subject.isJudgedAlone) return "the pod will stay Pending";
  if (placed.length === 0 && old.length > 0)
    return `it has ${plural(old.length, "old pod")} now, and could place none of the new template`;
  if (placed.length === 0)
    return workload.kind === "CronJob" ? "its next run will stay Pending" : "it has no pod now, and could place none";
  const where = names(placed.map((pod) => pod.nodeName));
  const who = cause?.kind === "spread-domain-unusable" ? "not all will" : "will not";
  return `${plural(placed.length, "pod runs", "pods run")} now, on ${where}, and ${who} come back after a restart`;
}

function severityOf(
  { desired, placed, pending, workload, compiled, needsNode, isJudgedAlone }: CheckedWorkload,
  cause: Cause,
): Severity {
  const parked =
    desired === 0 &&
    !isJudgedAlone &&
    (workload.kind !== "CronJob" || Boolean((workload.object as { spec?: { suspend?: boolean } }).spec?.suspend));
  if (parked) return "info";
  if (cause.unsure || (needsNode > 0 && needsNode >= pending.length && !cause.lasting)) return "warning";
  // Only warn: whatever removes the gate may also edit the pod, and an operator may expect new nodes.
  if (compiled?.gated || (!workload.object && pending.length === 0)) return "warning";
  if (cause.lasting || placed.length === 0) return "error";
  // The pods of a Job get their turn as the first ones finish.
  return pending.length > 0 && (!workload.traits.runsToCompletion || workload.traits.needsAllPods)
    ? "error"
    : "warning";
}

/** Equal wording of these is chance: each is about the workload's own claims or pods. */
const OWN_CAUSES: readonly CauseKind[] = ["claim-blocks", "anti-affinity-blocks", "constraints-contradict"];

export function causeReport(subject: CheckedWorkload, cause: Cause): Violation {
  const { summary, evidence, notes, nearby = [], path, part, repairs } = cause;
  const details = [...evidenceLines(evidence), ...notes, ...nearby, impactOf(subject, cause)];
  return subject.report({
    role: "cause",
    severity: severityOf(subject, cause),
    message: summary,
    details,
    path,
    part,
    repairs,
    data: OWN_CAUSES.includes(cause.kind) ? {} : { sharedCause: cause.general ?? summary },
  });
}

/** The rule that reports one kind of root cause. A deadlocked rollout is its own cause, and is left to its rule. */
export function causeRule(id: CauseKind): Rule {
  return {
    id,
    role: "cause",
    bySubject: true,
    check(context) {
      const reports: Violation[] = [];
      for (const subject of context.subjects) {
        for (const cause of subject.causes) {
          if (cause.kind !== id || isDeadlocked(subject)) continue;
          const report = causeReport(subject, cause);
          const { age } = waitingOf(context, subject, ({ nodeName }) => !nodeName);
          if (age >= MINUTE) report.details.push(`a pod has been Pending for ${formatAge(age)}`);
          reports.push(report);
        }
      }
      return reports;
    },
  };
}
