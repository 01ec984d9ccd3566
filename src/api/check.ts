import { playOut } from "../analysis/check/context.js";
import { RULES } from "../analysis/rules/index.js";
import { canRun, runRules } from "../analysis/rules/run-rules.js";
import { UsageError } from "../engine/kube/usage-error.js";
import { API_VERSION, type CheckReport } from "../report/documents.js";
import { findingsOf, resultOf } from "./findings-of.js";
import { loadInputs, type Inputs } from "./inputs.js";
import type { InputOptions } from "./options.js";

export type CheckOptions = InputOptions;

/** What will go wrong if the manifests are applied; without manifests, what is silently wrong in the cluster now. */
export async function check(options: CheckOptions = {}): Promise<CheckReport> {
  return checkLoaded(await loadInputs(options));
}

/** Leaves the cluster as it was. */
export function checkLoaded(inputs: Inputs): CheckReport {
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
    return {
      apiVersion: API_VERSION,
      kind: "CheckReport",
      input: { ...summary, notes },
      workloads: context.subjects.map((subject) => resultOf(subject, hasCluster)),
      findings: findingsOf(runRules(context), submitted),
      skippedRules,
    };
  });
}
