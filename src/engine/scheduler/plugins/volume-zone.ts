// Mirrors pkg/scheduler/framework/plugins/volumezone/volume_zone.go.
import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import { labelOf, ZONE_LABEL } from "../../../kube/meta.js";
import { formatRequirement } from "../../../kube/selector.js";
import { CLAIM, classNameOf, VOLUME, waitsForPod, type PersistentVolume } from "../../../kube/storage.js";
import type { Constraint, Plugin } from "../plugin.js";
import { withTest, failsEverywhere } from "../refusal.js";
import { labelsFor, OLD_ZONE_LABEL } from "../volumes/affinity.js";
import { classOf } from "../volumes/matching.js";
import { claimHead, claimsOf, missingClaimReason, volumeOf, type PodClaim } from "../volumes/pod-volumes.js";

const NAME = "VolumeZone";
const REGION_LABEL = "topology.kubernetes.io/region";

/** Each topology label of a volume, and the node label to use if the node lacks that one. */
const LABELS = new Map([
  [OLD_ZONE_LABEL, ZONE_LABEL],
  ["failure-domain.beta.kubernetes.io/region", REGION_LABEL],
  [ZONE_LABEL, ZONE_LABEL],
  [REGION_LABEL, REGION_LABEL],
]);

/** A node with none of these labels passes, because the cluster may have only one zone. */
function isZoneless({ labels }: NodeState): boolean {
  for (const key of LABELS.keys()) if (labelOf(labels, key) !== undefined) return false;
  return true;
}

function zoneConstraints(wanted: PodClaim, { metadata }: PersistentVolume): Constraint[] {
  return [...LABELS].flatMap(([key, newKey]): Constraint[] => {
    const listed = labelOf(metadata.labels, key)?.split("__");
    const values = listed?.map((value) => value.trim());
    if (!values || values.includes("")) return [];
    const keyOn = (node: NodeState): string => (labelOf(node.labels, key) === undefined ? newKey : key);
    const where = formatRequirement({ key, operator: "In", values });
    return [
      withTest(claimHead(NAME, "volume-zone", wanted, `volume ${metadata.name} of claim ${wanted.name}, in ${where}`), {
        scope: "node",
        seesLabels: [key, newKey],
        check: (node) => values.includes(labelOf(node.labels, keyOn(node)) ?? "") || isZoneless(node),
        observe(node) {
          const found = labelsFor(node, [keyOn(node)]);
          return {
            reason: "node(s) had no available volume zone",
            unresolvable: true,
            lasting: true,
            found,
            message: `claim ${wanted.name} is bound to volume ${metadata.name} in ${where}; node has ${found}`,
          };
        },
      }),
    ];
  });
}

/** PreFilter's message, if it rejects the claim. Undefined if the input does not cover the missing object's kind. */
function refusalOf(cluster: Cluster, wanted: PodClaim): string | undefined {
  const { claim } = wanted;
  if (!claim) return cluster.captured(CLAIM) ? missingClaimReason(wanted) : undefined;
  const volumeName = claim.spec?.volumeName;
  if (!cluster.captured(VOLUME) || volumeOf(cluster, claim)) return undefined;
  if (volumeName) return `persistentvolume "${volumeName}" not found`;
  const storageClass = classOf(cluster, claim);
  if (storageClass) return waitsForPod(storageClass) ? undefined : "PersistentVolume had no name";
  if (!cluster.captured("StorageClass")) return undefined;
  const className = classNameOf(claim);
  return className
    ? `storageclass.storage.k8s.io "${className}" not found`
    : "PersistentVolumeClaim had no pv name and storageClass name";
}

export const volumeZone: Plugin = {
  name: NAME,
  readsClaims: true,
  filter({ cluster, pod, profile }) {
    const claims = claimsOf(cluster, pod).filter(({ ephemeral }) => !ephemeral);
    if (claims.length === 0) return undefined;
    const constraints: Constraint[] = [];
    let refusal: string | undefined;
    for (const wanted of claims) {
      const volume = volumeOf(cluster, wanted.claim);
      if (volume) constraints.push(...zoneConstraints(wanted, volume));
      const reason = refusalOf(cluster, wanted);
      refusal ??= reason;
      // VolumeBinding fails such a claim too, and says more about why.
      if (!reason || profile.filters.includes("VolumeBinding")) continue;
      const observation = { reason, lasting: true, found: "no volume", message: `claim ${wanted.name} has no volume` };
      constraints.push(failsEverywhere(claimHead(NAME, "claim-unbound", wanted), observation));
    }
    return { constraints, refusal, reads: [CLAIM, VOLUME, "StorageClass"] };
  },
};
