import { parseId, valueAt } from "../../../kube/meta.js";
import { CLAIM } from "../../../kube/storage.js";
import type { Constraint } from "../../../engine/scheduler/plugin.js";
import { listOf } from "../../wording.js";
import type { Blocked, Cause } from "../cause.js";
import { blockerOf } from "../matrix.js";
import { nameRepairs } from "../near-miss.js";
import { objections } from "./general.js";
import { lostVolumeCause } from "./lost-volume.js";

function isClaim({ plugin }: Constraint): boolean {
  return /Volume|DynamicResources/.test(plugin);
}

/** The claims that the pod might have meant by one that does not exist. */
function mistyped({ compiled }: Blocked, { code, path, subject }: Constraint): Cause["repairs"] {
  if (code !== "claim-missing" || subject?.type !== "claim" || path?.at(-1) !== "claimName") return [];
  const { kind, namespace } = parseId(subject.id);
  if (kind !== CLAIM) return [];
  const names = compiled.cluster.objects.list(CLAIM, namespace).map(({ metadata }) => metadata.name);
  return nameRepairs(path, String(valueAt(compiled.pod.shape, path)), names);
}

export function claimCause(blocked: Blocked, lasting: boolean): Cause | undefined {
  const { conflict, allRows } = blocked;
  const claims = conflict.filter(isClaim);
  const constraint = claims[0];
  if (!constraint) return undefined;
  const lost = claims.map((it) => lostVolumeCause(blocked, it)).find(Boolean);
  if (lost) return lost;
  const base = { kind: "claim-blocks", lasting, path: constraint.path, notes: [] } satisfies Partial<Cause>;
  const messages = new Set(allRows.map((row) => blockerOf(row, constraint)?.message));
  const [message] = messages;
  // A fault of the claim itself blocks every node alike.
  if (messages.size === 1 && message)
    return { ...base, summary: message, evidence: [], repairs: mistyped(blocked, constraint) };

  const rest = conflict.filter((other) => !isClaim(other));
  const closed = lasting
    ? []
    : allRows.filter((row) => !blockerOf(row, constraint) && row.blockers.some((it) => it.lasting));
  const wanted = `${listOf(claims.map((it) => it.wanted))}${claims.length > 1 ? " together" : ""}`;
  return {
    ...base,
    summary: `no node ${rest.length > 0 || closed.length > 0 ? "that the pod could use " : ""}offers ${wanted}`,
    evidence: [...claims, ...rest].flatMap((it) => objections(blocked, it, 2)),
    repairs: [],
  };
}

/** Notes that a volume ties the pod to a few nodes, when those nodes lack something else. */
export function withVolumeTie(cause: Cause, { allRows, compiled }: Blocked): Cause {
  if (!compiled.constraints.some(isClaim)) return cause;
  const tie = allRows
    .flatMap(({ blockers }) => blockers)
    .find(({ lasting, constraint }) => lasting && isClaim(constraint));
  // A node that only the volume rules out is already among the nearby ones.
  const isNearby = allRows.some(({ blockers }) => blockers.length === 1 && blockers[0] === tie);
  const isTold = cause.kind === "claim-blocks" || (isNearby && Boolean(cause.nearby?.length));
  if (!tie || isTold) return cause;
  return { ...cause, notes: [...cause.notes, `other nodes are ruled out: ${tie.message}`] };
}
