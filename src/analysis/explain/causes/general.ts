import type { Constraint } from "../../../engine/scheduler/plugin.js";
import { groupBy, listOf, namesOf } from "../../wording.js";
import { stoppedOnlyBy, type Blocked, type Cause, type Evidence } from "../cause.js";
import { blockerOf } from "../matrix.js";
import { labelMisses } from "../near-miss.js";
import { labelRepairs, missEvidence, requirementsOf } from "./selector.js";
import { tolerateRepair } from "./toleration.js";

/** What this constraint says about the nodes that only it rules out, equal nodes folded. */
function objections(blocked: Blocked, constraint: Constraint, most: number): Evidence[] {
  const groups = groupBy(stoppedOnlyBy(blocked, [constraint]), (row) => blockerOf(row, constraint)!.message);
  return [...groups].slice(0, most).map(([text, rows]) => ({
    label: `${namesOf(
      rows.map(({ node }) => node),
      2,
    )}:`,
    text,
    path: constraint.path,
  }));
}

export function claimCause(blocked: Blocked, lasting: boolean): Cause | undefined {
  const constraint = blocked.conflict.find(({ plugin }) => /Volume|DynamicResources/.test(plugin));
  if (!constraint) return undefined;
  const rest = blocked.conflict.filter((other) => other !== constraint);
  const closed = lasting
    ? []
    : blocked.allRows.filter((row) => !blockerOf(row, constraint) && row.blockers.some((it) => it.lasting));
  return {
    kind: "claim-blocks",
    summary: `no node ${rest.length > 0 || closed.length > 0 ? "that the pod could use " : ""}offers ${constraint.wanted}`,
    lasting,
    path: constraint.path,
    evidence: [constraint, ...rest].flatMap((it) => objections(blocked, it, 2)),
    notes: [],
    repairs: [],
  };
}

/** For any conflict that no other cause describes better. */
export function conflictCause(blocked: Blocked, lasting: boolean): Cause {
  const { conflict, plan } = blocked;
  const isGate = ({ code }: Constraint): boolean => code === "untolerated-taint" || code === "cordoned";
  const asked = conflict.filter((constraint) => !isGate(constraint));
  const taintConstraint = conflict.find(({ code }) => code === "untolerated-taint");
  const taints = taintConstraint && blockerOf(stoppedOnlyBy(blocked, [taintConstraint])[0]!, taintConstraint)!.taints!;
  const near = asked.flatMap((constraint) =>
    requirementsOf(constraint).map((written) => {
      const nodes = stoppedOnlyBy(blocked, [constraint]).map(({ node }) => node);
      return { written, misses: labelMisses(nodes, written.requirement) };
    }),
  );
  const wanted = listOf(asked.map((constraint) => constraint.wanted));
  const unavailable = !lasting && asked.length === 0;
  const summary = unavailable
    ? `every node that the pod could use is ${taints ? "cordoned or not ready" : "cordoned"}`
    : taints && lasting
      ? `every node ${asked.length > 0 ? `with ${wanted} ` : ""}has a taint that the pod does not tolerate`
      : `no node offers ${listOf(conflict.map((constraint) => constraint.wanted))}${conflict.length > 1 ? " together" : ""}`;
  return {
    kind: unavailable ? "nodes-unavailable" : "constraints-conflict",
    summary,
    lasting,
    path: (
      asked.find(({ path }) => path) ?? plan.constraints.find(({ plugin, path }) => plugin === "NodeAffinity" && path)
    )?.path ?? ["spec"],
    evidence: [
      ...[...conflict.filter(isGate), ...(taints && asked.length < 2 ? [] : asked)].flatMap((it) =>
        objections(blocked, it, 2),
      ),
      ...near.flatMap(({ misses }) => misses.slice(0, 1).map(missEvidence)),
    ],
    notes: [],
    repairs: [
      ...near.flatMap(({ written, misses }) => labelRepairs(written, misses)),
      ...(taints && lasting ? [tolerateRepair(taints)] : []),
    ],
  };
}
