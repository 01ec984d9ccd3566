import type { Workload } from "../../../engine/controllers/workload.js";
import { listWorkloads } from "../../../engine/controllers/list-workloads.js";
import { parseSelector, selects } from "../../../kube/selector.js";
import { UsageError } from "../../../util/usage-error.js";
import type { FailureKind } from "../../state/results.js";
import { listOf, plural } from "../../wording.js";
import { needed } from "../operands.js";
import { survivalOf } from "../survival.js";
import { defineVerb } from "./verb.js";

const FAILURE_KINDS: readonly FailureKind[] = ["node", "zone", "spot"];

function failureKind(word: string): FailureKind {
  const kind = FAILURE_KINDS.find((it) => it === word.replace(/s$/, ""));
  return needed(kind, `survival knows the loss of ${listOf(FAILURE_KINDS, 3, "or")}, not "${word}"`);
}

export default defineVerb({
  id: "survival",
  onlyAsks: true,
  usage: "survival [node] [zone] [spot]",
  help: "who survives the loss of any one?",
  flags: "all-namespaces",
  parse({ operands }) {
    const asked = operands.flatMap((word) => word.split(",")).map(failureKind);
    return { failures: FAILURE_KINDS.filter((it) => !asked[0] || asked.includes(it)), groups: [] };
  },
  run(simulator, step) {
    const { namespace, allNamespaces, targets } = step;
    const selector = parseSelector(targets.selector ?? "");
    const isAsked = ({ namespace: own, object, template }: Workload): boolean =>
      (allNamespaces || (namespace ?? own) === own) &&
      (selects(selector, object?.metadata.labels) || selects(selector, template?.metadata?.labels));
    const table = survivalOf(simulator, listWorkloads(simulator.cluster).filter(isAsked), step.failures);
    if (table.rows.length === 0) {
      const where = namespace && !allNamespaces ? ` in namespace ${namespace}` : "";
      throw new UsageError(
        `no workload${where}${targets.selector ? ` with ${targets.selector}` : ""} has a ready pod to lose`,
      );
    }
    const cases = table.failures.reduce((sum, it) => sum + it.cases, 0);
    return {
      summary: `tries ${plural(cases, "failure")} against ${plural(table.rows.length, "workload")}`,
      survival: table,
    };
  },
});
