import type { Json, KubeObject } from "../support/client.js";
import type { Random } from "./random.js";
import { HOSTNAME, make, NAMESPACES, namesOf, ofKind, REGION, ZONE, ZONES, type Trait, type World } from "./world.js";

const DISK = "disk.example.com";
const POOL = "pool.example.com";
const EBS = "ebs.csi.aws.com";
const IN_TREE_EBS = "kubernetes.io/aws-ebs";
const BETA_ZONE = "failure-domain.beta.kubernetes.io/zone";
const STORAGE = "storage.k8s.io/v1";
const WAITING_CLASSES = ["zonal", "zonal", "pooled", "pooled", "local", "local", "legacy"];

const oneOf = (key: string, values: string[]): Json => ({ key, operator: "In", values });

function addClasses({ random, objects }: World): void {
  const defaultClass = random.pick(["zonal", "pooled"]);
  const provisioners = {
    zonal: DISK,
    pooled: POOL,
    local: "kubernetes.io/no-provisioner",
    legacy: IN_TREE_EBS,
    eager: DISK,
  };
  for (const [name, provisioner] of Object.entries(provisioners)) {
    const terms = random.some(ZONES, 1, 2).map((zone) => ({
      matchLabelExpressions: [
        { key: ZONE, values: [zone] },
        ...random.times(0, 1, () => ({ key: "pool", values: ["general", "batch"] })),
      ],
    }));
    const annotations = name === defaultClass ? { "storageclass.kubernetes.io/is-default-class": "true" } : undefined;
    objects.push(
      make(`${STORAGE}/StorageClass`, name, {
        metadata: { annotations },
        provisioner,
        volumeBindingMode: name === "eager" ? "Immediate" : "WaitForFirstConsumer",
        allowedTopologies: random.maybe(name === "zonal" ? 0.6 : 0.15, terms),
      }),
    );
  }
}

function addDrivers({ random, objects, nodes }: World): void {
  objects.push(make(`${STORAGE}/CSIDriver`, POOL, { spec: { storageCapacity: random.chance(0.85) } }));
  for (const [index, { metadata }] of nodes.entries()) {
    if (random.chance(0.15)) metadata.labels[BETA_ZONE] = metadata.labels[ZONE];
    if (random.chance(0.08)) for (const key of [ZONE, REGION]) delete metadata.labels[key];
    if (index > 0 && random.chance(0.15)) continue;
    const drivers = random.some([DISK, POOL, EBS], 1, 3).map((name) => ({
      ...{ name, nodeID: metadata.name },
      allocatable: random.maybe(0.8, { count: random.pick([0, 1, 2, 2, 3, 25]) }),
    }));
    const annotations = random.maybe(0.6, { "storage.alpha.kubernetes.io/migrated-plugins": IN_TREE_EBS });
    objects.push(make(`${STORAGE}/CSINode`, metadata.name, { metadata: { annotations }, spec: { drivers } }));
  }
  const capacity = (index: number) => {
    const topologies = [{ [ZONE]: random.pick(ZONES) }, { [HOSTNAME]: random.pick(namesOf(nodes)) }];
    return make(`${STORAGE}/CSIStorageCapacity`, `alpha/capacity-${index}`, {
      storageClassName: random.pick(["pooled", "pooled", "pooled", "zonal"]),
      nodeTopology: random.maybe(0.92, { matchLabels: random.maybe(0.92, random.pick(topologies)) }),
      capacity: random.maybe(0.92, random.pick(["0", "5Gi", "10Gi", "100Gi"])),
      maximumVolumeSize: random.maybe(0.3, random.pick(["1Gi", "8Gi", "50Gi"])),
    });
  };
  objects.push(...random.times(1, 6, capacity));
}

function claimSpec(random: Random, classes: (string | undefined)[]): Json {
  const storageClassName = random.pick(classes);
  return {
    storageClassName,
    accessModes: [
      random.pick(["ReadWriteOnce", "ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod"]),
    ],
    resources: { requests: { storage: random.pick(["1Gi", "5Gi", "8G", "10Gi", "20Gi"]) } },
    volumeMode: random.maybe(0.06, "Block"),
    selector: storageClassName === "local" ? random.maybe(0.2, { matchLabels: { speed: "fast" } }) : undefined,
  };
}

export const claimTemplate = (random: Random): Json => claimSpec(random, [...WAITING_CLASSES, undefined, undefined]);

function volume(world: World, spec: Json, phase: string): KubeObject {
  const { random, nodes } = world;
  const index = ofKind(world, "PersistentVolume").length;
  const hosts = () => oneOf(HOSTNAME, random.some([...namesOf(nodes), "absent"], 1, 2));
  const zones = () => oneOf(ZONE, random.some(ZONES, 1, 2));
  const isLocal = spec.storageClassName === "local";
  const nodeSelectorTerms = random.times(1, random.pick([1, 1, 2]), () => ({
    matchExpressions: random.times(1, random.pick([1, 1, 1, 2]), random.chance(isLocal ? 0.85 : 0.2) ? hosts : zones),
  }));
  const sources = {
    local: { local: { path: "/mnt/disk" } },
    legacy: { awsElasticBlockStore: { volumeID: `vol-${index}` } },
    pooled: { csi: { driver: POOL, volumeHandle: `handle-${index}` } },
  } as Json;
  const zoneLabel = { [random.pick([ZONE, ZONE, BETA_ZONE])]: random.some(ZONES, 1, 2).join("__") };
  return make("PersistentVolume", `volume-${index}`, {
    metadata: { labels: { speed: random.pick(["fast", "slow"]), ...random.maybe(0.25, zoneLabel) } },
    spec: {
      // No two sizes are equal: the scheduler would choose between them in map order.
      capacity: { storage: `${random.pick([2, 10, 10, 25]) * 1024 + index}Mi` },
      nodeAffinity: random.maybe(isLocal ? 1 : 0.6, { required: { nodeSelectorTerms } }),
      ...(sources[spec.storageClassName] ?? { csi: { driver: DISK, volumeHandle: `handle-${index}` } }),
      ...spec,
    },
    status: { phase },
  });
}

function addClaim(world: World, namespace: string, name: string): void {
  const { random, objects, nodes } = world;
  const spec = claimSpec(random, [
    ...WAITING_CLASSES,
    undefined,
    ...random.times(0, 1, () => random.pick(["eager", "", "gone"])),
  ]);
  const claim = make("PersistentVolumeClaim", `${namespace}/${name}`, { spec });
  const { storageClassName, accessModes, volumeMode } = spec;
  const addOwnVolume = (phase: string) =>
    objects.push(volume(world, { storageClassName, accessModes, volumeMode, claimRef: { namespace, name } }, phase));
  const state = random.int(1, 20);
  if (state <= 10) {
    addOwnVolume("Bound");
    spec.volumeName = random.chance(0.97) ? objects.at(-1)!.metadata.name : "gone";
    claim.metadata.annotations = { "pv.kubernetes.io/bind-completed": "yes" };
    claim.status = { phase: random.chance(0.97) ? "Bound" : "Lost" };
  } else if (state === 11) addOwnVolume("Available");
  else if (state === 12)
    claim.metadata.annotations = { "volume.kubernetes.io/selected-node": random.pick(namesOf(nodes)) };
  if (random.chance(0.03)) Object.assign(claim.metadata, { deletionTimestamp: true, finalizers: ["example.com/hold"] });
  objects.push(claim);
}

function inlineDisk(random: Random): Json {
  const [id, readOnly] = [random.int(1, 2), random.chance(0.5)];
  return random.pick([
    { gcePersistentDisk: { pdName: `disk-${id}`, readOnly } },
    { awsElasticBlockStore: { volumeID: `vol-${id}`, readOnly } },
    { iscsi: { targetPortal: "127.0.0.1", iqn: `iqn.2001-04.com.example:disk${id}`, lun: 0, readOnly } },
    { rbd: { monitors: random.some(["127.0.0.1", "127.0.0.2"], 1, 2), image: `disk-${id}`, readOnly } },
    { csi: { driver: DISK } },
    { emptyDir: {} },
  ]);
}

function addVolumes({ spec, metadata }: KubeObject, world: World, isProbe: boolean): void {
  const { random } = world;
  const claims = namesOf(ofKind(world, "PersistentVolumeClaim", metadata.namespace));
  const source = () => {
    if (random.chance(0.15)) return inlineDisk(random);
    if (isProbe && random.chance(0.2)) return { ephemeral: { volumeClaimTemplate: { spec: claimTemplate(random) } } };
    return { persistentVolumeClaim: { claimName: (random.chance(0.98) && random.pick(claims)) || "gone" } };
  };
  spec.volumes = random.times(1, random.pick([1, 1, 2, 3]), (index) => ({ name: `data-${index}`, ...source() }));
}

export const volumes: Trait = {
  cluster(world) {
    const { random, objects, nodes } = world;
    addClasses(world);
    addDrivers(world);
    for (const namespace of NAMESPACES.slice(0, 2))
      random.times(6, 10, (index) => addClaim(world, namespace, `claim-${index}`));
    random.times(3, 10, () => {
      const accessModes = random.pick([["ReadWriteOnce"], ["ReadWriteOnce", "ReadWriteMany"], ["ReadWriteOncePod"]]);
      const storageClassName = random.pick(["local", "local", "local", "zonal", "pooled"]);
      const spec = { storageClassName, accessModes, volumeMode: random.maybe(0.1, "Block") };
      objects.push(volume(world, spec, random.chance(0.92) ? "Available" : "Released"));
    });
    for (const { metadata, spec } of random.some(ofKind(world, "PersistentVolume"), 1, 4)) {
      const source = { persistentVolumeName: metadata.name };
      const attachment = { attacher: spec.csi?.driver ?? EBS, nodeName: random.pick(namesOf(nodes)), source };
      objects.push(make(`${STORAGE}/VolumeAttachment`, `of-${metadata.name}`, { spec: attachment }));
    }
  },
  resident: (pod, world) => addVolumes(pod, world, false),
  probe: (pod, world) => addVolumes(pod, world, true),
};
