import { invalid } from "../../engine/admission/problem.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import { inApplyOrder, planApply, type Applied } from "../../engine/controllers/apply.js";
import { findWorkload, workloadOf } from "../../engine/controllers/workload.js";
import { templatePathOf, makesPods } from "../../kube/workloads.js";
import { isWellFormed, type Submitted } from "../submitted.js";
import { explainParts, refusedWorkload, type Explained } from "./explain-workload.js";
import { valueAt, withValueAt, type KubeObject } from "../../kube/meta.js";
import { isSince, type Release } from "../../kube/release.js";
import { isModelled } from "../../kube/kinds.js";
import { POD_RESOURCES_SINCE } from "../../engine/admission/validation/newer-fields.js";

/** Stores the object, but lets no controller act on it. */
export function store(cluster: Cluster, { actions }: Applied): void {
  for (const action of actions)
    if (action.type === "finish-pod") cluster.apply({ type: "delete-pod", id: action.pod.id });
    else if (action.type !== "create-pod" && action.type !== "remove-pod") cluster.apply(action);
}

export function isWorkload({ object }: Submitted): boolean {
  return makesPods(object);
}

/** Applies what workloads refer to: namespaces, classes, claims and the like. */
export function applySupporting(cluster: Cluster, submitted: readonly Submitted[]): void {
  for (const it of inApplyOrder(submitted))
    if (!isWorkload(it) && isWellFormed(it)) store(cluster, planApply(cluster, it));
}

const DROPPED = `pod-level resources are new in Kubernetes ${POD_RESOURCES_SINCE}: kubectl refuses the field here, and for a client without strict validation the server drops it, as berth has done`;

/** Undefined unless the object has that field on a release that lacks it. `check` reports kubectl's refusal. */
function withoutPodLevelResources(object: KubeObject, release: Release): KubeObject | undefined {
  const template = isModelled(object) ? templatePathOf(object) : undefined;
  const path = template && !isSince(release, POD_RESOURCES_SINCE) ? [...template, "spec", "resources"] : undefined;
  return path && valueAt(object, path) !== undefined ? withValueAt(object, path, undefined) : undefined;
}

/** Explains one manifest's workload as if it were the only one applied, pod set by pod set. */
export function explainManifest(cluster: Cluster, submitted: Submitted): Explained[] {
  const asWritten = { ...workloadOf(submitted.object), templatePath: [], podSet: undefined };
  if (!isWellFormed(submitted)) {
    const faults = submitted.manifest.problems.filter(({ kind }) => kind !== "duplicate-key");
    return [
      refusedWorkload(
        asWritten,
        faults.map(({ path, message, hint }) => invalid(path, hint ? `${message}; ${hint}` : message)),
      ),
    ];
  }
  const lenient = withoutPodLevelResources(submitted.object, cluster.controlPlane);
  if (lenient)
    return explainManifest(cluster, { ...submitted, object: lenient }).map((it) => ({
      ...it,
      notes: [...it.notes, DROPPED],
    }));
  return cluster.trial(() => {
    const applied = planApply(cluster, submitted);
    if (applied.problems.length > 0) return [refusedWorkload(asWritten, applied.problems)];
    store(cluster, applied);
    const stored = cluster.objects.withId(applied.id);
    return explainParts(cluster, (stored && findWorkload(cluster, applied.id)) ?? workloadOf(applied.object));
  });
}
