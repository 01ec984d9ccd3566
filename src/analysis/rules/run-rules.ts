import { compareText } from "../../kube/meta.js";
import type { CheckContext } from "./shared/context.js";
import { bySeverity, isAtLeast, type Finding, type FindingData } from "../finding.js";
import type { RuleUnchecked } from "../unchecked.js";
import type { Rule } from "./shared/rule.js";
import { plural } from "../wording.js";
import { groupBy } from "../../util/group-by.js";
import { isDeparture } from "../state/history.js";
import type { CheckedWorkload } from "./shared/checked-workload.js";
import { RULES } from "./index.js";
import { extended } from "../../util/extended.js";

export function canRun(rule: Rule, hasCluster: boolean): boolean {
  return hasCluster || Boolean(rule.offline);
}

// Run all rules on a few workloads at a time, which keeps them in the CPU's cache.
const SUBJECTS_AT_ONCE = 32;

/** In the order of the rules. It reports as it goes, so that it can be watched and stopped. */
function allFindings(context: CheckContext, rules: readonly Rule[]): Finding[] {
  const { subjects, simulator, change } = context;
  const explained = new Set<string>();
  const found = new Map(rules.map((rule): [Rule, Finding[]] => [rule, []]));
  const run = (rule: Rule, within: CheckContext): void => {
    for (const report of rule.check(within)) {
      const finding = { rule: rule.id, role: rule.role, ...report };
      found.get(rule)!.push(finding);
      // For a workload that was there before, the cause may be old and only the symptom worse.
      if (finding.role === "cause" && finding.severity === "error" && !change?.before.has(finding.object))
        explained.add(finding.object);
    }
  };
  for (let at = 0; at < subjects.length; at += SUBJECTS_AT_ONCE) {
    simulator.progress(`judging workloads: ${at} of ${subjects.length}`);
    const few = extended(context, {
      subjects: subjects.slice(at, at + SUBJECTS_AT_ONCE).flatMap(({ parts }) => parts),
    });
    for (const rule of rules) if (rule.bySubject && rule.role !== "symptom") run(rule, few);
    // `withoutSymptoms` would drop the others' symptoms, which are costly to describe.
    const unexplained = extended(few, { subjects: few.subjects.filter(({ workload }) => !explained.has(workload.id)) });
    for (const rule of rules) if (rule.bySubject && rule.role === "symptom") run(rule, unexplained);
    for (const subject of few.subjects) subject.shrink();
  }
  for (const rule of rules.filter(({ bySubject }) => !bySubject)) {
    simulator.progress(`judging ${plural(subjects.length, "workload")}: ${rule.id}`);
    run(rule, context);
  }
  const hasParts = new Set(subjects.filter(({ parts }) => parts.length > 1).map(({ workload }) => workload.id));
  return onceEach([...found.values()].flat(), hasParts);
}

/** Pod sets can share a field, such as a Workflow's node selector, and a fault in it is one finding. */
function onceEach(findings: Finding[], objects: ReadonlySet<string>): Finding[] {
  const seen = new Set<string>();
  return findings.filter(({ rule, severity, object, path, message }) => {
    const key = objects.has(object) && [rule, severity, object, path, message].join("\n");
    return !key || (!seen.has(key) && seen.add(key));
  });
}

/** Priorities are set so that such pods give way, and that is no fault of the change. */
function wasPreempted({ change }: CheckContext, { workload, fromManifest }: CheckedWorkload): boolean {
  const events = fromManifest ? undefined : change?.histories.get(workload.id)?.events.filter(isDeparture);
  return Boolean(events?.length) && events!.every(({ reason }) => reason === "preempted");
}

/** The parts of `missing` are given only where they differ from it. */
function countsOf(subject: CheckedWorkload, missing = subject.missing): FindingData {
  const { desired, scheduled, ready, unknown, needsNode } = subject;
  const lacking = (present: number): number => Math.max(0, desired - present - unknown - needsNode);
  const [unplaced, unavailable] = [lacking(scheduled), lacking(ready.length)];
  return { desired, missing, ...(unplaced < missing && { unplaced }), ...(unavailable < missing && { unavailable }) };
}

/** The worst first, then by object. */
export function runRules(context: CheckContext, rules: readonly Rule[] = RULES): Finding[] {
  const findings = allFindings(
    extended(context, { ruleIds: RULES.map(({ id }) => id) }),
    rules.filter((rule) => canRun(rule, context.hasCluster)),
  );
  const byObject = groupBy(findings, ({ object }) => object);
  const betters = new Map(rules.map(({ id, yieldsTo }) => [id, yieldsTo]));
  const isToldBetter = ({ rule, object, severity }: Finding): boolean =>
    betters.get(rule) !== undefined &&
    byObject
      .get(object)!
      .some((other) => betters.get(rule)!.includes(other.rule) && isAtLeast(other.severity, severity));
  const subjects = new Map(context.subjects.map((subject) => [subject.workload.id, subject]));
  const withCounts = (finding: Finding): Finding => {
    const subject = finding.role === "cause" || finding.role === "symptom" ? subjects.get(finding.object) : undefined;
    if (!subject || !context.hasCluster) return finding;
    const isVictim = finding.severity === "error" && wasPreempted(context, subject);
    const severity = isVictim ? "warning" : finding.severity;
    return { ...finding, severity, data: { ...countsOf(subject, finding.data?.missing), ...finding.data } };
  };
  return findings
    .filter((finding) => !isToldBetter(finding))
    .map(withCounts)
    .sort((a, b) => bySeverity(a, b) || compareText(a.object, b.object));
}

export function uncheckedOf(context: CheckContext, rules: readonly Rule[] = RULES): RuleUnchecked[] {
  return rules
    .filter((rule) => canRun(rule, context.hasCluster))
    .flatMap((rule) => [...(rule.unchecked?.(context) ?? [])].map((it) => ({ ...it, rule: rule.id })));
}

/** Leaves out each finding that only says that pods are missing, where another says why. */
export function withoutSymptoms(findings: readonly Finding[]): Finding[] {
  const explained = new Set(
    findings
      .filter(({ role, severity }) => role === "cause" || (role !== "symptom" && severity === "error"))
      .flatMap(({ object, data }) => [object, ...(data?.workloads ?? [])]),
  );
  return findings.filter(({ role, object }) => role !== "symptom" || !explained.has(object));
}
