import { playOut } from "../../analysis/check/context.js";
import { Subject } from "../../analysis/check/subject.js";
import { Simulation } from "../../analysis/simulate/simulation.js";
import { listWorkloads } from "../../engine/controllers/workload.js";
import type { Finding } from "../../report/documents.js";
import type { ClusterMap, Coverage } from "../../report/overview.js";
import type { Inputs } from "../inputs.js";
import { coverageTable } from "./coverage-table.js";
import { mapOf } from "./map-of.js";

export interface Overview {
  map: ClusterMap;
  coverage: Coverage;
}

/** The cluster as the page draws it. Only workloads with a finding get marks, so that a silenced rule stays silent. */
export function overviewLoaded(inputs: Inputs, findings: readonly Finding[]): Overview {
  const { cluster } = inputs;
  return cluster.trial(() => {
    const simulation = inputs.submitted ? playOut(inputs).simulation : new Simulation(cluster);
    const subjects = listWorkloads(cluster).map((workload) => new Subject(simulation, workload, false, undefined));
    return { map: mapOf(inputs, subjects, findings), coverage: coverageTable(inputs, subjects) };
  });
}
