// Mirrors pkg/scheduler/framework/plugins/volumerestrictions/volume_restrictions.go.
import type { NodeState } from "../../cluster/node-state.js";
import type { Pod } from "../../cluster/pod.js";
import type { Volume } from "../../../kube/pod-spec.js";
import { CLAIM } from "../../../kube/storage.js";
import type { CompiledFilter, Constraint, Plugin, PluginContext } from "../plugin.js";
import { claimHead, claimsOf, missingClaim, missingClaimReason, type PodClaim } from "../volumes/pod-volumes.js";
import { volumeUse } from "../volumes/volume-use.js";
import { podsPhrase } from "../wording.js";
import { withTest } from "../refusal.js";

const NAME = "VolumeRestrictions";

interface DiskSource {
  pdName?: string;
  volumeID?: string;
  iqn?: string;
  pool?: string;
  image?: string;
  monitors?: string[];
  readOnly?: boolean;
}

/** The inline volumes that two pods of one node cannot both write to, and what names each disk. */
const DISK_NAMES: Record<string, (disk: DiskSource) => string | undefined> = {
  gcePersistentDisk: (disk) => disk.pdName,
  awsElasticBlockStore: (disk) => disk.volumeID,
  iscsi: (disk) => disk.iqn,
  rbd: (disk) => `${disk.pool ?? "rbd"}/${disk.image}`,
};
const DISK_SOURCES = Object.keys(DISK_NAMES);

function diskConstraints(volume: Volume, index: number): Constraint[] {
  const source = DISK_SOURCES.find((key) => volume[key]);
  if (!source) return [];
  const disk = volume[source] as DiskSource;
  const nameOf = DISK_NAMES[source]!;
  const name = nameOf(disk);
  const clashes = (held: Volume): boolean => {
    const other = held[source] as DiskSource | undefined;
    if (!other || nameOf(other) !== name) return false;
    if (source === "rbd" && !other.monitors?.some((monitor) => disk.monitors?.includes(monitor))) return false;
    return source === "awsElasticBlockStore" || !(disk.readOnly && other.readOnly);
  };
  const holds = (pod: Pod): boolean => pod.shape.spec.volumes?.some(clashes) ?? false;
  const constraint: Constraint = {
    plugin: NAME,
    code: "disk-in-use",
    scope: "load",
    title: `DISK ${volume.name}`,
    wanted: `disk ${name}`,
    path: ["spec", "volumes", index, source],
    check(node: NodeState) {
      for (const pod of node.pods) if (holds(pod)) return false;
      return true;
    },
    observe(node) {
      const pods = node.pods.filter(holds);
      const message = `pod mounts disk ${name}; ${podsPhrase(pods)} has it on this node`;
      return {
        reason: "node(s) had no available disk",
        unresolvable: false,
        lasting: false,
        found: "in use",
        message,
        pods,
      };
    },
  };
  return [constraint];
}

/** A ReadWriteOncePod claim that a placed pod uses rules out every node. */
function singlePodClaims(
  { cluster, pod }: PluginContext,
  claims: PodClaim[],
  hasDisks: boolean,
): Pick<CompiledFilter, "constraints" | "track"> {
  if (claims.length === 0) return { constraints: [] };
  const use = volumeUse(cluster);
  // A running pod that is being explained does not conflict with itself.
  const self = cluster.pods.get(pod.id)?.nodeName === undefined ? undefined : pod.id;
  const inUse = ({ id }: PodClaim): boolean => use.usersOf(id).size > (self && use.usersOf(id).has(self) ? 1 : 0);
  let supposedUses = 0;
  return {
    constraints: claims.map((wanted) =>
      withTest(claimHead(NAME, "claim-in-use", wanted, `sole use of claim ${wanted.name}`), {
        scope: "cluster",
        tallies: [],
        check() {
          if (inUse(wanted)) return claims.filter(inUse).length + supposedUses <= 0;
          // With no claim in use and no inline disk the scheduler skips this filter, and so misses a nominated pod.
          return supposedUses <= 0 || !hasDisks || claims.some(inUse);
        },
        observe() {
          const pods = [...use.usersOf(wanted.id)].flatMap((id) => (id === self ? [] : (cluster.pods.get(id) ?? [])));
          return {
            reason: cluster.controlPlane.messageHasOldSinglePodClaimWording
              ? "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode"
              : "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod",
            unresolvable: false,
            lasting: false,
            found: "in use",
            message: `claim ${wanted.name} is ReadWriteOncePod, and ${pods.length > 0 ? podsPhrase(pods) : "a nominated pod"} uses it`,
            pods,
          };
        },
      }),
    ),
    track(other, _node, delta, supposed) {
      // For victims and nominated pods, upstream compares claims by name and ignores the namespace.
      const uses = other.shape.spec.volumes?.filter((volume) =>
        claims.some(({ name }) => name === volume.persistentVolumeClaim?.claimName),
      );
      if (supposed) supposedUses += delta * (uses?.length ?? 0);
    },
  };
}

export const volumeRestrictions: Plugin = {
  name: NAME,
  readsClaims: true,
  filter(context) {
    const { cluster, pod } = context;
    const { volumes } = pod.shape.spec;
    if (!volumes?.length) return undefined;
    const claims = claimsOf(cluster, pod).filter(({ ephemeral }) => !ephemeral);
    const missing = cluster.captured(CLAIM) ? claims.filter(({ claim }) => !claim) : [];
    const exclusive = claims.filter(({ claim }) => claim?.spec?.accessModes?.includes("ReadWriteOncePod"));
    const disks = volumes.flatMap(diskConstraints);
    const { constraints, track } = singlePodClaims(context, exclusive, disks.length > 0);
    return {
      constraints: [...missing.map((it) => missingClaim(NAME, it)), ...disks, ...constraints],
      refusal: missing[0] && missingClaimReason(missing[0]),
      reads: claims.length > 0 ? [CLAIM] : [],
      track,
    };
  },
};
