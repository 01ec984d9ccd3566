import { workloadOf } from "../../engine/controllers/workload.js";
import { listWorkloads } from "../../engine/controllers/list-workloads.js";
import { makesPods } from "../../kube/workloads.js";
import type { Violation } from "../finding.js";
import type { Rule } from "./shared/rule.js";
import { CONFIG_ID, nodesMatching } from "./shared/expectations.js";
import { formatPattern, matchesWorkload } from "./shared/patterns.js";

export default {
  id: "expectation-matches-nothing",
  only: "check",
  *check(context) {
    const { config, cluster, submitted = [] } = context;
    if (!config?.expect?.length) return;
    const written = submitted.filter(({ object }) => makesPods(object)).map(({ object }) => workloadOf(object));
    const known = [...listWorkloads(cluster), ...written];
    const report: Omit<Violation, "message" | "path"> = {
      severity: "warning",
      object: CONFIG_ID,
      details: ["the expectation proves nothing"],
    };
    for (const [index, expectation] of config.expect.entries()) {
      const { workloads, covers } = expectation;
      const candidates = covers ? known.filter(({ kind }) => kind === "DaemonSet") : known;
      if (workloads && !candidates.some((workload) => matchesWorkload(workloads, workload))) {
        const message = `no ${covers ? "DaemonSet" : "workload"} in the manifests or the cluster matches`;
        yield { ...report, message, path: ["expect", index, "workloads"] };
      }
      for (const field of ["neverOn", "covers", "nodes"] as const) {
        const pattern = expectation[field];
        if (!pattern || nodesMatching(context, pattern).length > 0) continue;
        yield { ...report, message: `no node has ${formatPattern(pattern)}`, path: ["expect", index, field] };
      }
    }
  },
} satisfies Rule;
