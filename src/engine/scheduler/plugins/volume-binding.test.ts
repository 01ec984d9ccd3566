import { describe, expect, test } from "vitest";
import {
  bound,
  claim,
  claimSpec,
  csiNode,
  DRIVER,
  HOST,
  mounting,
  node,
  object,
  storageClass,
  volume,
  within,
  world,
  ZONE,
} from "../../../../test/support/claim-fixtures.js";

const EVERY_NODE = ["a1", "a2", "b1"];
const local = storageClass("local", { provisioner: "kubernetes.io/no-provisioner" });
const localVolume = (name, host, spec = {}, rest = {}) =>
  volume(name, { storageClassName: "local", nodeAffinity: { required: within(HOST, host) }, ...spec }, rest);
const onlyZoneB = { allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ["b"] }] }] };
const tracking = object("storage.k8s.io/v1", "CSIDriver", DRIVER, { spec: { storageCapacity: true } });
const room = (host, sizes) =>
  object("storage.k8s.io/v1", "CSIStorageCapacity", host, {
    storageClassName: "fast",
    nodeTopology: { matchLabels: { [HOST]: host } },
    ...sizes,
  });
const fast = claim("data", claimSpec("fast"));
const wantsLocal = claim("data", claimSpec("local"));

describe("the nodes that can serve a claim", () => {
  test.each([
    [
      "a bound volume holds its pod to its zone",
      [bound("data", { nodeAffinity: { required: within(ZONE, "a") } })],
      ["a1", "a2"],
    ],
    [
      "a volume's affinity cannot see a node's name",
      [
        bound("data", {
          nodeAffinity: {
            required: {
              nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: ["a1"] }] }],
            },
          },
        }),
      ],
      [],
    ],
    [
      "a promised volume of another class is overlooked",
      [local, wantsLocal, volume("v", { claimRef: { namespace: "default", name: "data" } })],
      [],
    ],
    ["a provisioner serves every node", [storageClass("fast"), fast], EVERY_NODE],
    ["a provisioner keeps to its allowed topologies", [storageClass("fast", onlyZoneB), fast], ["b1"]],
    [
      "an existing volume serves outside the allowed topologies",
      [storageClass("fast", onlyZoneB), fast, localVolume("v", "a2", { storageClassName: "fast" })],
      ["a2", "b1"],
    ],
    ["a free local volume serves its own node", [local, wantsLocal, localVolume("v", "a2")], ["a2"]],
    [
      "a volume that is too small serves none",
      [local, wantsLocal, localVolume("v", "a2", { capacity: { storage: "10G" } })],
      [],
    ],
    [
      "a block volume serves no filesystem claim",
      [local, wantsLocal, localVolume("v", "a2", { volumeMode: "Block" })],
      [],
    ],
    [
      "a volume must offer the claim's access modes",
      [local, wantsLocal, localVolume("v", "a2", { accessModes: ["ReadOnlyMany"] })],
      [],
    ],
    [
      "a released volume is not free",
      [local, wantsLocal, localVolume("v", "a2", {}, { status: { phase: "Released" } })],
      [],
    ],
    [
      "a volume promised to the claim rules out the others",
      [
        local,
        wantsLocal,
        localVolume("v", "a2"),
        localVolume("w", "b1", { claimRef: { namespace: "default", name: "data" } }),
      ],
      ["b1"],
    ],
    [
      "a claim that is being provisioned keeps its node",
      [
        storageClass("fast"),
        claim("data", claimSpec("fast"), { metadata: { annotations: { "volume.kubernetes.io/selected-node": "a2" } } }),
      ],
      ["a2"],
    ],
    [
      "a driver that reports capacity needs enough of it",
      [storageClass("fast"), fast, tracking, room("a1", { capacity: "10Gi" }), room("a2", { capacity: "9Gi" })],
      ["a1"],
    ],
    [
      "the largest volume size beats the total capacity",
      [storageClass("fast"), fast, tracking, room("a1", { capacity: "1Ti", maximumVolumeSize: "1Gi" })],
      [],
    ],
    [
      "reports count for nothing unless the driver opts in",
      [storageClass("fast"), fast, room("a1", { capacity: "1Gi" })],
      EVERY_NODE,
    ],
  ])("%s", (_, objects, feasible) => {
    expect(world(objects).ask(mounting("data")).feasible).toEqual(feasible);
  });

  test("two claims need two volumes, and the smaller claim chooses first", () => {
    const big = { capacity: { storage: "50Gi" } };
    const volumes = [localVolume("u", "a1", big), localVolume("v", "a2", big), localVolume("w", "a2")];
    const { ask } = world([local, claim("big", claimSpec("local", "50Gi")), wantsLocal, volumes]);
    expect(ask(mounting("big", "data")).feasible).toEqual(["a2"]);
  });

  test("a claim that the pod names twice needs two free volumes", () => {
    const { feasible, blockers } = world([local, wantsLocal, localVolume("v", "a2")]).ask(mounting("data", "data"));
    expect(feasible).toEqual([]);
    expect(blockers("a2")[0].message).toContain("names claim data in 2 volumes");
  });

  test("a built-in disk on a migrated node goes by the CSI driver's zone label", () => {
    const disk = {
      csi: undefined,
      awsElasticBlockStore: { volumeID: "vol-1" },
      nodeAffinity: { required: within(ZONE, "a") },
    };
    const annotations = { "storage.alpha.kubernetes.io/migrated-plugins": "kubernetes.io/aws-ebs" };
    const nodes = [node("a1", { labels: { "topology.ebs.csi.aws.com/zone": "a" } }), node("a2"), node("a3")];
    const { ask } = world([bound("data", disk), ["a1", "a2"].map((name) => csiNode(name, {}, { annotations }))], {
      nodes,
    });
    expect(ask(mounting("data")).feasible).toEqual(["a1", "a3"]);
  });
});

describe("what is said of a claim", () => {
  test("a blocker names the claim, the volume and the zone", () => {
    const { blockers } = world([bound("data", { nodeAffinity: { required: within(ZONE, "a") } })]).ask(
      mounting("data"),
    );
    expect(blockers("b1").map(({ message }) => message)).toEqual([
      `claim data is bound to volume pv-data in ${ZONE}=a; node has ${ZONE}=b`,
    ]);
  });

  test.each([
    ["a missing claim", [], 'persistentvolumeclaim "data" not found', "claim data does not exist"],
    ["a missing class", [fast], "pod has unbound immediate PersistentVolumeClaims", "StorageClass fast does not exist"],
    [
      "a missing default class",
      [claim("data", claimSpec(undefined))],
      "pod has unbound immediate PersistentVolumeClaims",
      "no default StorageClass",
    ],
    [
      "a missing volume",
      [bound("data")[0]],
      'persistentvolume "pv-data" not found',
      "volume pv-data, which does not exist",
    ],
  ])("%s is one blocker, or a doubt in a dump without its kind", (_, objects, reason, cause) => {
    const known = world(objects).ask(mounting("data"));
    expect(known.message).toBe(`0/3 nodes are available: ${reason}. not found`);
    expect(known.blockers("a1").map(({ message }) => message)).toEqual([expect.stringContaining(cause)]);
    expect(world(objects, { dump: true }).ask(mounting("data"))).toMatchObject({
      verdict: "unknown",
      feasible: EVERY_NODE,
    });
  });

  test("a dump without classes, drivers or CSINodes leaves a bound claim known", () => {
    expect(world([bound("data")], { dump: true }).ask(mounting("data")).verdict).toBe("fits");
  });

  test("a driver that reports capacity is a doubt in a dump without reports", () => {
    expect(world([storageClass("fast"), fast, tracking], { dump: true }).ask(mounting("data")).verdict).toBe("unknown");
  });

  test("a claim that is being deleted refuses the pod", () => {
    const leaving = claim("data", claimSpec("fast"), { metadata: { deletionTimestamp: "2025-01-01T00:00:00Z" } });
    expect(world([storageClass("fast"), leaving]).ask(mounting("data")).message).toContain('"data" is being deleted');
  });
});

describe("placing a pod binds its claim", () => {
  const sibling = (spec) =>
    volume(
      "old",
      { storageClassName: "fast", claimRef: { name: "old" }, ...spec },
      { metadata: { annotations: { "pv.kubernetes.io/provisioned-by": DRIVER } } },
    );

  test.each([
    ["to the zone, without other evidence", [storageClass("fast"), fast], ["a1", "a2"]],
    [
      "to the keys that the driver publishes",
      [storageClass("fast"), fast, csiNode("a1", { topologyKeys: [HOST] })],
      ["a1"],
    ],
    [
      "to nothing, if the driver publishes no keys",
      [storageClass("fast"), fast, csiNode("a1", { topologyKeys: null })],
      EVERY_NODE,
    ],
    [
      "as the class's earlier volumes are tied",
      [storageClass("fast"), fast, sibling({ nodeAffinity: { required: within(HOST, "b1") } })],
      ["a1"],
    ],
    [
      "to the node, for a local-path provisioner",
      [storageClass("fast", { provisioner: "rancher.io/local-path" }), fast],
      ["a1"],
    ],
    [
      "to nothing, for a volume that many nodes write",
      [storageClass("fast"), claim("data", { ...claimSpec("fast"), accessModes: ["ReadWriteMany"] })],
      EVERY_NODE,
    ],
  ])("%s", (_, objects, feasible) => {
    const { place, ask } = world(objects);
    expect(place("first", mounting("data"))).toBe("a1");
    expect(ask(mounting("data")).feasible).toEqual(feasible);
  });

  test("and a local volume is given out once", () => {
    const claims = ["x", "y", "z"];
    const { place } = world([
      local,
      claims.map((name) => claim(name, claimSpec("local"))),
      localVolume("v", "a2"),
      localVolume("w", "b1"),
    ]);
    expect(claims.map((name) => place(name, mounting(name)))).toEqual(["a2", "b1", undefined]);
  });
});
