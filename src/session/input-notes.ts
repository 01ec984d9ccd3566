import { modelGapsOf } from "../analysis/rules/not-modelled.js";
import type { Submitted } from "../analysis/submitted.js";
import { displayId, listOf, plural } from "../analysis/wording.js";
import type { Cluster } from "../engine/cluster/cluster.js";
import { isScaledObject } from "../engine/controllers/pod-autoscaler.js";
import { deploysManifests } from "../kube/custom-kinds.js";
import { isModelled } from "../kube/kinds.js";
import { valueAt, type KubeObject } from "../kube/meta.js";
import { makesPods } from "../kube/workloads.js";
import type { SnapshotInfo } from "../input/dump/snapshot-format.js";
import { formatAge } from "../render/input-text.js";

const STALE_MS = 7 * 24 * 3600 * 1000;

/** What the user should know of the cluster that a result is based on. */
export function clusterNotes(source: SnapshotInfo, cluster: Cluster, hasManifests: boolean): string[] {
  const { name, notes, hiddenKinds = [], takenAt, anonymized } = source;
  const age = takenAt ? Date.now() - Date.parse(takenAt) : 0;
  const hasNodes = cluster.captured("Node");
  const hidden =
    hiddenKinds.length > 3
      ? [
          {
            kind: listOf(
              hiddenKinds.map(({ kind }) => kind),
              Infinity,
            ),
            reason: "forbidden or not served",
          },
        ]
      : hiddenKinds;
  return [
    ...notes,
    ...(age > STALE_MS ? [`${name} is ${formatAge(age)} old; \`berth snapshot\` takes a new one`] : []),
    ...(anonymized && hasManifests
      ? [`${name} is anonymized, so manifests match it only if they use its names and labels`]
      : []),
    ...hidden.map(({ kind, reason }) => `${kind} could not be read (${reason}); what depends on it is unknown`),
    ...(hasNodes ? [] : [`${name} has no Nodes, so placement is not checked`]),
    ...(hasNodes && !cluster.captured("Pod") ? [`${name} has no Pods, so its nodes count as empty`] : []),
  ];
}

/** An object that deploys others is rendered or unchecked, so it is never passed over. */
const isRead = (object: KubeObject): boolean =>
  isModelled(object) || makesPods(object) || deploysManifests(object) || isScaledObject(object);

/** The objects that are neither judged nor listed as unchecked. */
export function countUnread(submitted: readonly Submitted[]): number {
  return submitted.filter(
    ({ object, manifest }) => !isRead(object) && manifest.problems.length === 0 && modelGapsOf(object).length === 0,
  ).length;
}

/** What berth left out of the manifests. `skipped` counts the documents that were no objects. */
export function manifestNotes(submitted: readonly Submitted[], skipped: number): string[] {
  const unread = countUnread(submitted);
  const passedOver = [
    unread > 0 && `${plural(unread, "object")} of other kinds`,
    skipped > 0 && `${plural(skipped, "document")} that ${skipped === 1 ? "is not a manifest" : "are not manifests"}`,
  ].filter(Boolean);
  const templateless = submitted.flatMap(({ id, object }) => {
    if (makesPods(object)) return [];
    const referred = object.kind === "Rollout" && valueAt(object, ["spec", "workloadRef", "name"]);
    return referred
      ? `${displayId(id)} takes its template from ${String(referred)}, which is checked with its own replicas`
      : [];
  });
  return [...templateless, ...(passedOver.length > 0 ? [`passed over ${passedOver.join(" and ")}`] : [])];
}
