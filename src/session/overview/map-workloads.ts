import { isWorkload } from "../../analysis/explain/explain-manifest.js";
import type { CheckedWorkload } from "../../analysis/rules/shared/checked-workload.js";
import type { Submitted } from "../../analysis/submitted.js";
import { resultOf } from "../../documents/findings-of.js";
import type { MapWorkload, PendingPods } from "../../documents/overview.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import { findWorkload, type Workload } from "../../engine/controllers/workload.js";
import { listWorkloads } from "../../engine/controllers/list-workloads.js";
import { admissionOf } from "../../engine/queues/admissions.js";
import { isUncertain } from "../../engine/scheduler/decide.js";
import { NO_FILE } from "../../input/manifest/manifest.js";
import { kindInfo } from "../../kube/kinds.js";
import { compareText, idOf, type KubeObject } from "../../kube/meta.js";
import { isOperated, podSetsOf } from "../../kube/workloads.js";
import type { SessionState } from "../state.js";

function queueHoldOf(cluster: Cluster, object: KubeObject | undefined): MapWorkload["queued"] {
  const hold = object && admissionOf(cluster, object)?.hold;
  return hold && hold.outcome !== "unknown" ? { waits: hold.outcome === "waits", reason: hold.message } : undefined;
}

/** With the operators' jobs that have no pods yet: those of the manifests, and those that a queue holds. */
export function shownWorkloads({ cluster, submitted = [] }: SessionState): Workload[] {
  const listed = listWorkloads(cluster);
  const queued = [...cluster.capturedKinds]
    .flatMap((kind) => (kindInfo(kind) ? [] : cluster.objects.list(kind)))
    .filter((object) => isOperated(object) && queueHoldOf(cluster, object));
  const others = new Set([...queued.map(idOf), ...submitted.filter(isWorkload).map(({ id }) => id)]);
  for (const { id } of listed) others.delete(id);
  const all = [...listed, ...[...others].flatMap((id) => findWorkload(cluster, id) ?? [])];
  return all.sort((a, b) => compareText(a.id, b.id));
}

function pendingOf(subject: CheckedWorkload): PendingPods | null {
  const { pending } = subject;
  if (pending.length === 0) return null;
  const compiled = subject.compiled!;
  const held = compiled.gated ? "gated" : subject.needsNode > 0 ? "needs-node" : undefined;
  const cause = held ?? subject.causes[0]?.kind ?? (isUncertain(compiled) ? "unknown" : "none");
  const oldest = pending.reduce((at, pod) => (pod.simulated ? at : Math.min(at, pod.createdAt || at)), Infinity);
  return { count: pending.length, cause, since: oldest === Infinity ? null : new Date(oldest).toISOString() };
}

/** Its counts are those of `check`. */
export function rowOf(subject: CheckedWorkload, hasCluster: boolean): MapWorkload {
  const { workload, cluster, counts, parts } = subject;
  const { desired, scheduled, unknown } = resultOf(workload.id, counts, hasCluster);
  const podSets = parts.flatMap((part) =>
    part.workload.podSet ? { name: part.workload.podSet.name, desired: part.desired, placed: part.scheduled } : [],
  );
  return {
    workload: workload.id,
    desired,
    placed: scheduled,
    unknown,
    pending: hasCluster ? pendingOf(subject) : null,
    queued: queueHoldOf(cluster, workload.object),
    podSets: podSets.length > 1 ? podSets : undefined,
    marks: {},
  };
}

export function rowWithoutPods(workload: string, desired = 0): MapWorkload {
  return { workload, desired, placed: 0, unknown: 0, pending: null, marks: {} };
}

/** Notes each workload's file, and adds those that are not in the cluster because they were refused. */
export function withManifests(
  rows: readonly MapWorkload[],
  submitted: readonly Submitted[],
  accepted: ReadonlySet<string>,
): MapWorkload[] {
  const byId = new Map(rows.map((row) => [row.workload, row]));
  for (const { id, object, manifest } of submitted.filter(isWorkload)) {
    const refused = accepted.has(id) ? undefined : true;
    const asked = (): number => podSetsOf(object).reduce((sum, { count }) => sum + (Number(count) || 0), 0);
    const row = byId.get(id) ?? (refused && rowWithoutPods(id, asked()));
    if (row) byId.set(id, { ...row, refused, file: manifest.file.name === NO_FILE ? undefined : manifest.file.name });
  }
  return [...byId.values()];
}
