import type { Cluster } from "../../engine/cluster/cluster.js";
import { canProvision, type CsiDriver, type VolumeClaim } from "../../kube/storage.js";
import { valueAt } from "../../kube/meta.js";
import { classOf } from "../../engine/scheduler/volumes/matching.js";
import { claimsOf, volumeOf } from "../../engine/scheduler/volumes/pod-volumes.js";
import { mustSurge } from "../../engine/controllers/workload.js";
import { workloadRule } from "./shared/workload-rule.js";
import type { Repair } from "../repair.js";
import { namesOf, plural } from "../wording.js";

const NEVER_ATTACHED = /nfs|efs|file|cephfs|smb|local|hostpath/i;

/** ReadWriteOnce is enforced only on attach. Network shares and local volumes are never attached. */
function attachesToOneNode(cluster: Cluster, claim: VolumeClaim): boolean {
  const volume = volumeOf(cluster, claim);
  const storageClass = classOf(cluster, claim);
  const modes = volume?.spec?.accessModes ?? claim.spec?.accessModes;
  if (modes?.join() !== "ReadWriteOnce") return false;
  if (volume && ["nfs", "hostPath", "local"].some((source) => volume.spec?.[source])) return false;
  const driver =
    volume?.spec?.csi?.driver ?? (storageClass && canProvision(storageClass) ? storageClass.provisioner : undefined);
  const attaches = valueAt(cluster.objects.get<CsiDriver>("CSIDriver", undefined, driver ?? ""), [
    "spec",
    "attachRequired",
  ]);
  return attaches !== false && !NEVER_ATTACHED.test(driver ?? "");
}

const RECREATE: Repair = {
  description: "use the Recreate strategy",
  safe: false,
  edits: [{ op: "set", path: ["spec", "strategy"], value: { type: "Recreate" } }],
};

export default workloadRule({ id: "claim-attaches-once", yieldsTo: ["rollout-deadlock"] }, (subject, { spec }) => {
  const { cluster, workload, homes } = subject;
  if (homes.length === 0 || spec.nodeName || !spec.volumes?.some((it) => it.persistentVolumeClaim)) return undefined;
  const shared = workload.template?.spec.volumes?.map((volume) => volume.persistentVolumeClaim?.claimName) ?? [];
  const wanted = claimsOf(cluster, subject.placed[0]!).find(
    ({ name, claim }) => claim && shared.includes(name) && attachesToOneNode(cluster, claim),
  );
  if (!wanted) return undefined;
  const path = ["spec", "volumes", shared.indexOf(wanted.name), "persistentVolumeClaim", "claimName"];
  const nodes = new Set(homes);
  if (nodes.size > 1) {
    // Ready pods on several nodes prove that this storage allows it.
    if (subject.placed.every((pod) => pod.ready && !pod.simulated && !pod.status)) return undefined;
    return subject.report({
      severity: "warning",
      message: `claim ${wanted.name} is ReadWriteOnce, but its pods go to ${plural(nodes.size, "node")}`,
      details: [
        `they are on ${namesOf(nodes)}; the scheduler does not check access modes`,
        "on all but one of them the pod stays ContainerCreating, with a Multi-Attach error",
      ],
      path,
      part: "value",
    });
  }
  const compiled = workload.kind === "Deployment" && mustSurge(cluster, workload) ? subject.compiled : undefined;
  const other = compiled && cluster.nodes.find((node) => !nodes.has(node) && compiled.fits(node));
  if (!other) return undefined;
  const report = subject.report({
    severity: "warning",
    message: `claim ${wanted.name} is ReadWriteOnce, and a RollingUpdate starts the new pod before the old one goes`,
    details: [
      `the old pod holds the volume on ${namesOf(nodes)}; the new one may land elsewhere, as on ${other.name}`,
      "it then stays ContainerCreating with a Multi-Attach error, and with maxUnavailable 0 the old pod never goes",
    ],
    path,
    part: "value",
  });
  return { ...report, repairs: [RECREATE] };
});
