import { compareText } from "../../engine/kube/meta.js";
import type { CheckContext } from "../check/context.js";
import { SEVERITIES, type Finding } from "../check/finding.js";
import type { Rule } from "../check/rule.js";
import { RULES } from "./index.js";

export function canRun(rule: Rule, hasCluster: boolean): boolean {
  return hasCluster || Boolean(rule.offline);
}

/** The worst first, then by object. */
export function runRules(context: CheckContext, rules: readonly Rule[] = RULES): Finding[] {
  const withIds = { ...context, ruleIds: RULES.map(({ id }) => id) };
  return rules
    .filter((rule) => canRun(rule, context.hasCluster))
    .flatMap((rule) => [...rule.check(withIds)].map((report): Finding => ({ rule: rule.id, ...report })))
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || compareText(a.object, b.object));
}
