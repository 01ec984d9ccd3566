// Small clusters for the tests of volumes, devices and profiles.
import type { Json } from "../cluster/support/client.js";
import { prepareClaims, releaseClaims } from "../../src/engine/controllers/claims.js";
import { ClusterLoader } from "../../src/engine/controllers/load-cluster.js";
import { PodReader } from "../../src/engine/cluster/pod-reader.js";
import { controlPlaneOf } from "../../src/engine/scheduler/profiles/default-profile.js";
import { releaseOf } from "../../src/kube/release.js";
import { profilesOf } from "../../src/engine/scheduler/profiles/scheduler-config.js";
import { decide } from "../../src/engine/scheduler/decide.js";
import { Placer } from "../../src/engine/scheduler/placer.js";

export const ZONE = "topology.kubernetes.io/zone";
export const HOST = "kubernetes.io/hostname";
export const DRIVER = "disk.example.com";

const ALL_KINDS = [
  "PersistentVolumeClaim",
  "PersistentVolume",
  "StorageClass",
  "CSIStorageCapacity",
  "DeviceClass",
  "ResourceSlice",
  "ResourceClaim",
  "ResourceClaimTemplate",
];

export const object = (apiVersion: string, kind: string, name: string, { metadata, ...body }: Json = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...body,
});

/** Its zone is the first letter of its name. */
export const node = (name: string, { labels, allocatable, ...status }: Json = {}) =>
  object("v1", "Node", name, {
    metadata: { labels: { [HOST]: name, [ZONE]: name[0], ...labels } },
    status: { allocatable: { cpu: "4", memory: "8Gi", pods: "110", ...allocatable }, ...status },
  });

export const pod = (name: string, spec: object = {}) =>
  object("v1", "Pod", name, { spec: { containers: [{ name: "main" }], ...spec } });

export const mounting = (...claims: string[]) => ({
  volumes: claims.map((claimName, index) => ({ name: `v${index}`, persistentVolumeClaim: { claimName } })),
});

export const within = (key: string, ...values: string[]) => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values }] }],
});

export const storageClass = (name: string, fields: object = {}) =>
  object("storage.k8s.io/v1", "StorageClass", name, {
    provisioner: DRIVER,
    volumeBindingMode: "WaitForFirstConsumer",
    ...fields,
  });

export const claimSpec = (storageClassName: string | undefined, storage = "10Gi") => ({
  storageClassName,
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage } },
});

export const claim = (name: string, spec: object, rest: Json = {}) =>
  object("v1", "PersistentVolumeClaim", name, { ...rest, metadata: { namespace: "default", ...rest.metadata }, spec });

export const volume = (name: string, spec: object = {}, rest: object = {}) =>
  object("v1", "PersistentVolume", name, {
    spec: { capacity: { storage: "10Gi" }, accessModes: ["ReadWriteOnce"], ...spec },
    ...rest,
  });

/** A claim, and the volume `pv-NAME` that it is bound to. */
export const bound = (name: string, spec: object = {}, { labels, accessModes }: Json = {}) => [
  claim(name, { volumeName: `pv-${name}`, accessModes }, { status: { phase: "Bound" } }),
  volume(
    `pv-${name}`,
    { csi: { driver: DRIVER, volumeHandle: name }, claimRef: { namespace: "default", name }, ...spec },
    { metadata: { labels } },
  ),
];

export const csiNode = (name: string, driver: object, metadata?: object) =>
  object("storage.k8s.io/v1", "CSINode", name, { metadata, spec: { drivers: [{ name: DRIVER, ...driver }] } });

export const configOf = (fields: object) => ({
  apiVersion: "kubescheduler.config.k8s.io/v1",
  kind: "KubeSchedulerConfiguration",
  ...fields,
});

/** Nodes a1, a2 and b1 unless others are given. With `dump`, only the kinds that have an object count as captured. */
export function world(
  objects: Json[],
  { version, config, dump, nodes = ["a1", "a2", "b1"].map((it) => node(it)) }: Json = {},
) {
  const release = releaseOf(version);
  const loader = new ClusterLoader();
  for (const each of [...nodes, ...objects.flat()]) loader.add(each);
  const cluster = loader.build(
    controlPlaneOf(release, config && profilesOf(configOf(config), release)),
    dump ? [] : ALL_KINDS,
  );
  const reader = new PodReader();
  const placer = new Placer(cluster);
  const apply = (changes) => changes.forEach((change) => cluster.apply(change));
  const create = (name: string, spec: object, templates?: Json[]) => {
    const made = reader.shape(reader.read(pod(name, spec)), release);
    apply(prepareClaims(cluster, made, templates));
    return made;
  };
  return {
    cluster,
    apply,
    create,
    ask(spec: object, name = "probe") {
      const { verdict, ranking, message, compiled, preemption } = decide(cluster, create(name, spec));
      return {
        verdict,
        message,
        compiled,
        ranking,
        feasible: ranking.map((entry) => entry.node.name).sort(),
        victims: preemption.flatMap(({ victims }) => victims.map((victim) => victim.name)),
        blockers: (on: string) => compiled.blockers(cluster.node(on)!),
      };
    },
    /** The node that the pod lands on, with all that binding changes applied. */
    place(name: string, spec: object, templates?: Json[]) {
      const made = create(name, spec, templates);
      const placement = placer.place(made);
      if (placement)
        apply([...placement.reserve(), { type: "put-pod", pod: { ...made, nodeName: placement.node.name } }]);
      return placement?.node.name;
    },
    remove(name: string) {
      const gone = cluster.pods.get(`Pod/default/${name}`)!;
      apply([...releaseClaims(cluster, gone), { type: "delete-pod", id: gone.id }]);
    },
  };
}
