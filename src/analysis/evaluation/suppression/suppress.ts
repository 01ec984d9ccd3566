import type { Cluster } from "../../../engine/cluster/cluster.js";
import type { Baseline } from "../../../input/config/baseline-schema.js";
import type { Config } from "../../../input/config/schema.js";
import { compareText } from "../../../kube/meta.js";
import { bySeverity, type Finding } from "../../finding.js";
import type { RuleUnchecked } from "../../unchecked.js";
import { isWorse } from "../diff-findings.js";
import type { Submitted } from "../../submitted.js";
import { fingerprintsOf } from "./fingerprint.js";
import { ignoresOf } from "../../rules/shared/ignore-annotation.js";
import { matchesId } from "../../rules/shared/patterns.js";
import { extended } from "../../../util/extended.js";

export interface Suppressions {
  cluster: Cluster;
  submitted?: readonly Submitted[];
  config?: Config;
  baseline?: Baseline;
}

export interface Judged extends Finding {
  fingerprint: string;
}

export interface Silenced extends Judged {
  by: "annotation" | "config" | "baseline";
  reason: string | null;
}

type Silencer = Pick<Silenced, "by" | "reason">;

/** Looks for an ignore with a reason, on the object or in berth.yaml. */
function ignoreFinder({
  cluster,
  submitted = [],
  config,
}: Suppressions): (rule: string, id: string) => Silencer | undefined {
  const manifests = new Map(submitted.map(({ id, object }) => [id, object]));
  return (rule, id) => {
    const object = manifests.get(id) ?? cluster.objects.withId(id) ?? cluster.pods.get(id)?.object;
    const annotated = ignoresOf(object).find(({ rules, reason }) => reason && rules.includes(rule));
    if (annotated) return { by: "annotation", reason: annotated.reason };
    const listed = config?.ignore?.find((it) => (it.rule ?? rule) === rule && matchesId(it.object ?? "*", id));
    return listed && { by: "config", reason: listed.reason };
  };
}

/** Gives findings the severities that the team chose, and sets aside those that it has accepted. Worst first. */
export function suppress(findings: readonly Finding[], policy: Suppressions): { kept: Judged[]; silenced: Silenced[] } {
  const { config, baseline } = policy;
  const ignoreOf = ignoreFinder(policy);
  const recorded = new Map(baseline?.findings.map((entry) => [entry.fingerprint, entry]));
  const baselineOf = (finding: Judged): Silencer | undefined => {
    const entry = recorded.get(finding.fingerprint);
    const isAccepted = entry && !isWorse(finding, { severity: entry.severity, data: { missing: entry.missing } });
    return isAccepted ? { by: "baseline", reason: null } : undefined;
  };

  const fingerprints = fingerprintsOf(findings);
  const kept: Judged[] = [];
  const silenced: Silenced[] = [];
  findings.forEach((finding, at) => {
    const severity = config?.rules?.[finding.rule] ?? finding.severity;
    if (severity === "off" || severity === false) return;
    const judged = extended(finding, { severity, fingerprint: fingerprints[at]! });
    const silencer = ignoreOf(judged.rule, judged.object) ?? baselineOf(judged);
    if (silencer) silenced.push({ ...judged, ...silencer });
    else kept.push(judged);
  });
  return { kept: kept.sort(bySeverity), silenced };
}

/** Only an ignore with a reason excuses what was not judged: no baseline does, and no rule that is off. By object. */
export function suppressUnchecked(unchecked: readonly RuleUnchecked[], policy: Suppressions): RuleUnchecked[] {
  const ignoreOf = ignoreFinder(policy);
  const distinct = new Map(unchecked.map((it) => [`${it.object} ${it.reason}`, it]));
  return [...distinct.values()]
    .filter(({ rule, object }) => !ignoreOf(rule, object))
    .sort((a, b) => compareText(a.object, b.object));
}
