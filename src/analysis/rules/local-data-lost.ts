import type { Cluster } from "../../engine/cluster/cluster.js";
import type { Volume } from "../../kube/pod-spec.js";
import { CLAIM, claimNameOf, VOLUME, type PersistentVolume, type VolumeClaim } from "../../kube/storage.js";
import { reaches } from "../../engine/scheduler/volumes/affinity.js";
import type { Rule } from "./shared/rule.js";
import { nodesIn } from "../state/departures.js";
import { isDeparture } from "../state/history.js";
import type { PodEvent } from "../../engine/simulator/pod-events.js";
import { displayId, listOf, plural } from "../wording.js";

const UNASKED = ["evicted", "taint", "preempted", "node-gone"];

/** The volumes on the disk of a node that is gone. */
function localVolumes(cluster: Cluster, { pod, reason }: PodEvent): string[] {
  return (reason === "node-gone" ? (pod.shape.spec.volumes ?? []) : []).flatMap((volume) => {
    const claim = cluster.objects.get<VolumeClaim>(CLAIM, pod.shape.namespace, claimNameOf(pod.name, volume) ?? "");
    const { spec, metadata } =
      cluster.objects.get<PersistentVolume>(VOLUME, undefined, claim?.spec?.volumeName ?? "") ?? {};
    const isOutOfReach = (): boolean => !cluster.nodes.some((node) => reaches(node, spec?.nodeAffinity?.required));
    return (spec?.local || spec?.hostPath) && isOutOfReach() ? [metadata!.name] : [];
  });
}

function scratchOf({ pod }: PodEvent): Volume[] {
  return pod.shape.spec.volumes?.filter((volume) => volume.emptyDir || volume.ephemeral) ?? [];
}

export default {
  id: "local-data-lost",
  role: "effect",
  only: "simulate",
  *check({ change, cluster }) {
    for (const [object, { events, removedShapes }] of change?.histories ?? []) {
      if (!removedShapes.some(({ spec }) => spec.volumes?.length)) continue;
      // A simulated pod has no data yet, and a DaemonSet's data belongs to its node.
      const created = new Set(events.filter(({ type }) => type === "placed").map(({ pod }) => pod));
      const taken = events.filter(
        (it) => isDeparture(it) && UNASKED.includes(it.reason!) && !created.has(it.pod) && !it.pod.pinnedTo,
      );
      const onDisk = taken.filter((it) => localVolumes(cluster, it).length > 0);
      const scratch = taken.filter((it) => scratchOf(it).length > 0);
      if (onDisk.length > 0) {
        yield {
          severity: "error",
          object,
          headline: `${displayId(object)} loses local data`,
          message: `the data in ${listOf(onDisk.flatMap((it) => localVolumes(cluster, it)))} is lost with ${nodesIn(onDisk)}`,
          details: ["a local volume exists only on its node's disk"],
          path: ["spec"],
        };
      } else if (scratch.length > 0) {
        const volumes = scratch.flatMap(scratchOf);
        const names = [
          ...new Set(volumes.map(({ name, emptyDir }) => `${emptyDir ? "emptyDir" : "ephemeral volume"} ${name}`)),
        ];
        const needsFlag = scratch.some(({ reason }) => reason === "evicted") && volumes.some((it) => it.emptyDir);
        yield {
          severity: "warning",
          object,
          headline: `${displayId(object)} loses local data`,
          message: `local data is lost with ${plural(scratch.length, "pod")} on ${nodesIn(scratch)}: ${listOf(names)}`,
          details: needsFlag ? ["without --delete-emptydir-data, kubectl refuses to drain such a node"] : [],
          path: ["spec"],
        };
      }
    }
  },
} satisfies Rule;
