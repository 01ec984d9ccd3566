import { compareText } from "../../engine/kube/meta.js";
import type { CheckContext } from "../check/context.js";
import { isAtLeast, SEVERITIES, type Finding } from "../check/finding.js";
import type { Rule } from "../check/rule.js";
import { groupBy } from "../wording.js";
import { RULES } from "./index.js";

export function canRun(rule: Rule, hasCluster: boolean): boolean {
  return hasCluster || Boolean(rule.offline);
}

/** The worst first, then by object. */
export function runRules(context: CheckContext, rules: readonly Rule[] = RULES): Finding[] {
  const withIds = { ...context, ruleIds: RULES.map(({ id }) => id) };
  const findings = rules
    .filter((rule) => canRun(rule, context.hasCluster))
    .flatMap((rule) => [...rule.check(withIds)].map((report): Finding => ({ rule: rule.id, ...report })));
  const byObject = groupBy(findings, ({ object }) => object);
  const betters = new Map(rules.map(({ id, yieldsTo }) => [id, yieldsTo]));
  const isToldBetter = ({ rule, object, severity }: Finding): boolean =>
    betters.get(rule) !== undefined &&
    byObject
      .get(object)!
      .some((other) => betters.get(rule)!.includes(other.rule) && isAtLeast(other.severity, severity));
  return findings
    .filter((finding) => !isToldBetter(finding))
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || compareText(a.object, b.object));
}
