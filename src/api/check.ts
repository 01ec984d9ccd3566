import { playOut } from "../analysis/check/context.js";
import { applyPolicy } from "../analysis/policy/apply-policy.js";
import { RULES } from "../analysis/rules/index.js";
import { canRun, runRules } from "../analysis/rules/run-rules.js";
import { UsageError } from "../engine/kube/usage-error.js";
import type { Baseline } from "../input/config/baseline-schema.js";
import { API_VERSION, type CheckReport } from "../report/documents.js";
import { readBaseline, writeBaseline } from "./baseline.js";
import { findingsOf, resultOf } from "./findings-of.js";
import { loadInputs, type Inputs } from "./inputs.js";
import type { InputOptions } from "./options.js";

export interface CheckOptions extends InputOptions {
  /** Accept all of today's findings, by writing them to `baseline`. */
  write?: boolean;
}

/** What will go wrong if the manifests are applied; without manifests, what is silently wrong in the cluster now. */
export async function check(options: CheckOptions = {}): Promise<CheckReport> {
  const inputs = await loadInputs(options);
  const path = inputs.options.baseline;
  if (options.write && !path) throw new UsageError("check --write records a baseline, and needs --baseline FILE");
  if (options.write) await writeBaseline(path!, checkLoaded(inputs).findings);
  return checkLoaded(inputs, path ? await readBaseline(path) : undefined);
}

/** Leaves the cluster as it was. */
export function checkLoaded(inputs: Inputs, baseline?: Baseline): CheckReport {
  const { cluster, hasCluster, submitted, summary, scope } = inputs;
  if (!submitted && !summary.cluster) {
    throw new UsageError("nothing to check: name manifests, pass --snapshot FILE, or set a kubeconfig context");
  }
  const skippedRules = RULES.filter((rule) => !canRun(rule, hasCluster)).map(({ id }) => id);
  const elsewhere =
    !submitted && !scope.all && [...cluster.pods.namespaces()].some((namespace) => namespace !== scope.namespace);
  const notes = [
    ...summary.notes,
    ...(hasCluster
      ? []
      : [
          `without a cluster, ${skippedRules.length} of ${RULES.length} rules are skipped and placement is unknown; pass --snapshot`,
        ]),
    ...(elsewhere ? [`only namespace ${scope.namespace} was checked; -A checks all`] : []),
  ];
  return cluster.trial(() => {
    const context = playOut(inputs);
    const { kept, silenced } = applyPolicy(runRules(context), { ...inputs, baseline });
    const files = [...(submitted ?? []), ...(inputs.configFile ? [inputs.configFile] : [])];
    return {
      apiVersion: API_VERSION,
      kind: "CheckReport",
      input: { ...summary, notes },
      workloads: context.subjects.map((subject) => resultOf(subject, hasCluster)),
      findings: findingsOf(kept, files),
      silenced: findingsOf(silenced, files).map((finding, at) => ({
        ...finding,
        by: silenced[at]!.by,
        reason: silenced[at]!.reason,
      })),
      skippedRules,
    };
  });
}
