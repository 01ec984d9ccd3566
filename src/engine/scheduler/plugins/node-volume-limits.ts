// Mirrors pkg/scheduler/framework/plugins/nodevolumelimits/csi.go.
import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import type { Pod } from "../../cluster/pod.js";
import { valueAt, type Path } from "../../../kube/meta.js";
import { builtInDisk, driverOfProvisioner, type Disk } from "../../../kube/storage-drivers.js";
import { CLAIM, VOLUME, type CsiNode, type PersistentVolume } from "../../../kube/storage.js";
import type { Constraint, Plugin } from "../plugin.js";
import { classOf } from "../volumes/matching.js";
import { claimsOf, volumeOf, type PodClaim } from "../volumes/pod-volumes.js";
import { attachmentsOn } from "../volumes/volume-index.js";
import { volumeUse } from "../volumes/volume-use.js";

const NAME = "NodeVolumeLimits";
const NO_LIMIT = -1;

interface PodDisk extends Disk {
  /** The name of the pod's claim or volume, for messages. */
  label: string;
  path: Path;
}

/** A claim without a volume yet counts as one volume of its class's driver. */
function diskOf(cluster: Cluster, { id, claim }: PodClaim): Disk | undefined {
  const spec = volumeOf(cluster, claim)?.spec;
  if (spec) return spec.csi ? { driver: spec.csi.driver, handle: spec.csi.volumeHandle } : builtInDisk(spec);
  const provisioner = claim && classOf(cluster, claim)?.provisioner;
  return provisioner ? { driver: driverOfProvisioner(provisioner), handle: id } : undefined;
}

function disksOf(cluster: Cluster, pod: Pod): PodDisk[] {
  const { volumes } = pod.shape.spec;
  if (!volumes?.length) return [];
  const named = (disk: Disk | undefined, label: string, path: Path): PodDisk[] =>
    disk ? [{ label, path, ...disk }] : [];
  return [
    ...claimsOf(cluster, pod).flatMap((it) => named(diskOf(cluster, it), `claim ${it.name}`, it.path)),
    ...volumes.flatMap((it, index) => named(builtInDisk(it), `volume ${it.name}`, ["spec", "volumes", index])),
  ];
}

/** The attach limits by driver, then by node id. */
function readLimits(cluster: Cluster): Map<string, Int32Array> {
  const limits = new Map<string, Int32Array>();
  for (const { metadata, spec } of cluster.objects.list<CsiNode>("CSINode")) {
    const node = cluster.node(metadata.name);
    for (const { name, allocatable } of spec?.drivers ?? []) {
      if (!node || allocatable?.count === undefined) continue;
      if (!limits.has(name)) limits.set(name, new Int32Array(cluster.nodeSlots).fill(NO_LIMIT));
      limits.get(name)![node.id] = allocatable.count;
    }
  }
  return limits;
}

function limitConstraint(cluster: Cluster, driver: string, disks: PodDisk[], limits: Int32Array): Constraint {
  const use = volumeUse(cluster);
  const handles = [...new Set(disks.map(({ handle }) => handle))];
  const labels = disks.map(({ label }) => label).join(", ");
  const ofDriver = (pod: Pod): PodDisk[] => disksOf(cluster, pod).filter((disk) => disk.driver === driver);
  const count = (node: NodeState): { attached: number; added: number } => {
    const held = new Set(node.pods.flatMap(ofDriver).map(({ handle }) => handle));
    // Upstream counts a volume that is attached but unused in addition, even if it is the one that this pod wants.
    const added = handles.filter((handle) => !held.has(handle)).length;
    for (const { spec } of cluster.controlPlane.attachmentsCountTowardsLimits
      ? attachmentsOn(cluster, node.name)
      : []) {
      const volume = cluster.objects.get<PersistentVolume>(VOLUME, undefined, spec?.source?.persistentVolumeName ?? "");
      if (spec?.attacher === driver && volume?.spec?.csi) held.add(volume.spec.csi.volumeHandle);
    }
    return { attached: held.size, added };
  };
  return {
    plugin: NAME,
    code: "volume-limit",
    scope: "load",
    // A claim without a volume has its own id as its handle.
    claimKey: handles.every((id) => cluster.objects.withId(id) && use.usersOf(id).size === 0)
      ? `${driver} ${handles.length}`
      : undefined,
    title: "ATTACH",
    wanted: `room to attach ${labels} with driver ${driver}`,
    path: disks[0]!.path,
    check(node) {
      const limit = limits[node.id]!;
      if (limit === NO_LIMIT) return true;
      const most = use.mostOn(node) + attachmentsOn(cluster, node.name).size + handles.length;
      if (most <= limit && cluster.pods.nominatedTo(node.name).size === 0) return true;
      const { attached, added } = count(node);
      return added === 0 || attached + added <= limit;
    },
    observe(node) {
      const limit = limits[node.id]!;
      const { attached, added } = count(node);
      return {
        reason: "node(s) exceed max volume count",
        unresolvable: false,
        lasting: handles.length > limit,
        found: `${attached} of ${limit}`,
        message: `driver ${driver} attaches at most ${limit} volumes here and has ${attached}; pod adds ${added} (${labels})`,
        pods: node.pods.filter((pod) => ofDriver(pod).length > 0),
      };
    },
  };
}

/** For a driver that sets preventPodSchedulingIfMissing. */
function installedConstraint(cluster: Cluster, driver: string, [disk]: PodDisk[]): Constraint[] {
  const object = cluster.objects.get("CSIDriver", undefined, driver);
  if (!cluster.controlPlane.gates.VolumeLimitScaling || !valueAt(object, ["spec", "preventPodSchedulingIfMissing"]))
    return [];
  const check = ({ name, object: node }: NodeState): boolean => {
    const csiNode = cluster.objects.get<CsiNode>("CSINode", undefined, name);
    // Assume that the driver is installed on a simulated node, or if the dump has no CSINodes.
    return csiNode
      ? Boolean(csiNode.spec?.drivers?.some((it) => it.name === driver))
      : !cluster.captured("CSINode") || !node.metadata.uid;
  };
  const observation = {
    reason: `${driver} CSI driver is not installed on the node`,
    unresolvable: false,
    lasting: true,
    found: "no driver",
    message: `${disk!.label} needs driver ${driver}, which is not installed here`,
  };
  const wanted = `driver ${driver} for ${disk!.label}`;
  return [
    {
      plugin: NAME,
      code: "driver-missing",
      scope: "node",
      claimKey: driver,
      title: "DRIVER",
      wanted,
      path: disk!.path,
      check,
      observe: () => observation,
    },
  ];
}

export const nodeVolumeLimits: Plugin = {
  name: NAME,
  readsClaims: true,
  filter({ cluster, pod }) {
    const disks = disksOf(cluster, pod);
    if (disks.length === 0) return undefined;
    const limitsOf = cluster.derived(readLimits, ["CSINode", "Node"]);
    const constraints = [...new Set(disks.map(({ driver }) => driver))].flatMap((driver) => {
      const limits = limitsOf.get(driver);
      const own = disks.filter((disk) => disk.driver === driver);
      return [
        ...installedConstraint(cluster, driver, own),
        ...(limits ? [limitConstraint(cluster, driver, own, limits)] : []),
      ];
    });
    return { constraints, reads: [CLAIM, VOLUME, "StorageClass", "CSINode", "CSIDriver", "VolumeAttachment"] };
  },
};
