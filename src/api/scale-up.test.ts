import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { containers, deployment, given, node, object, pod, running, workload } from "../../test/support/objects.js";
import { check } from "./check.js";
import { explain } from "./explain.js";
import { simulate } from "./simulate.js";
import { snapshot, writeSnapshot } from "./snapshot.js";

const ZONE = "topology.kubernetes.io/zone";
const TYPE = "node.kubernetes.io/instance-type";
const AWS = "karpenter.k8s.aws";
const base = [node("sys", { [ZONE]: "eu-1a" }, { cpu: "100m" }), pod("dns", { nodeName: "sys" })];
const is = (key, ...values) => ({ key, operator: "In", values });
const job = (requests, replicas = 1, spec = {}) => {
  const limits = Object.fromEntries(Object.entries(requests).filter(([name]) => name.includes("/")));
  return deployment("job", replicas, { containers: containers({}, { resources: { requests, limits } }), ...spec });
};
const custom = (apiVersion, kind, name, rest, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
const nodePool = (requirements, { group = AWS, kind = "EC2NodeClass", name = "p", ...spec } = {}) =>
  custom("karpenter.sh/v1", "NodePool", name, {
    spec: { ...spec, template: { spec: { requirements, nodeClassRef: { group, kind, name: "default" } } } },
  });
const m5 = nodePool([is(`${AWS}/instance-family`, "m5")]);

function summed({ workloads, findings, unchecked }) {
  const textOf = (it) => [it.message, ...it.details].join(" | ");
  return {
    needsNode: workloads[0].needsNode,
    nodes: findings.flatMap(({ data }) => data?.newNodes ?? []),
    errors: findings
      .filter(({ severity }) => severity === "error")
      .map(textOf)
      .join("\n"),
    text: findings.map(textOf).join("\n"),
    unchecked: unchecked.map(({ reason }) => reason).join("\n"),
  };
}

const outcome = async (cluster, manifest, more = {}) =>
  summed(await check(given([...base, ...cluster], [manifest], more)));

describe("Karpenter", () => {
  it("buys the cheapest machine that holds all waiting pods, and names its price", async () => {
    expect((await outcome([m5], job({ cpu: "1" }))).nodes).toEqual([
      { pool: "p", machine: "m5.large", count: 1, monthlyCost: 70 },
    ]);
    const many = await outcome([m5], job({ cpu: "1" }, 7));
    expect(many.nodes).toMatchObject([{ machine: "m5.2xlarge", count: 1 }]);
    expect(many.text).toMatch(/1 m5.2xlarge node, about \$280 a month \(on demand in us-east-1/);
  });

  it("counts DaemonSets and anti-affinity when it picks machines", async () => {
    const agent = workload("DaemonSet", "agent", {
      containers: containers({ cpu: "1" }),
      nodeSelector: { [`${AWS}/instance-family`]: "m5" },
    });
    expect((await outcome([m5, agent], job({ cpu: "1" }))).nodes).toMatchObject([{ machine: "m5.xlarge" }]);
    const apart = [{ topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "job" } } }];
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } };
    expect((await outcome([m5], job({ cpu: "1" }, 3, { affinity }))).nodes).toMatchObject([
      { machine: "m5.large", count: 3 },
    ]);
  });

  it.each([
    [
      [is(TYPE, "t3.2xlarge", "m5.large")],
      job({ memory: "900Gi" }),
      /of the 2 machine types .* t3.2xlarge comes closest/,
    ],
    [
      [is(`${AWS}/instance-family`, "m5")],
      job({ cpu: "1" }, 1, { nodeSelector: { "kubernetes.io/arch": "arm64" } }),
      /instance-family=m5 rules out/,
    ],
    [[], job({ cpu: "1" }, 1, { nodeSelector: { [TYPE]: "m5.larg" } }), /no machine type has .*m5.larg/],
    [
      [is(`${AWS}/instance-family`, "m5"), is("kubernetes.io/arch", "arm64")],
      job({ cpu: "1" }),
      /no machine type meets its requirements/,
    ],
    [[{ ...is(`${AWS}/instance-family`, "m5", "c5"), minValues: 2 }], job({ memory: "300Gi" }), /minValues: 2/],
    [[], job({ cpu: "1" }, 1, { nodeSelector: { "karpenter.sh/registered": "true" } }), /restricted label/],
    [[], job({ cpu: "1", "example.com/fpga": "1" }), /example.com\/fpga/],
  ])("adds no node where no real machine meets all requirements", async (requirements, manifest, reason) => {
    const { errors, needsNode } = await outcome([nodePool(requirements)], manifest);
    expect([needsNode, errors]).toEqual([0, expect.stringMatching(reason)]);
  });

  it("takes the disk from the node class, and does not guess without it", async () => {
    const scratch = job({ cpu: "1", "ephemeral-storage": "50Gi" });
    const withDisk = (volumeSize) =>
      custom(`${AWS}/v1`, "EC2NodeClass", "default", {
        spec: { blockDeviceMappings: [{ deviceName: "/dev/xvda", ebs: { volumeSize } }] },
      });
    expect(await outcome([m5, withDisk("100Gi")], scratch)).toMatchObject({ needsNode: 1, errors: "" });
    expect((await outcome([m5, withDisk("50Gi")], scratch)).errors).toMatch(/ephemeral-storage/);
    expect(await outcome([m5], scratch)).toMatchObject({ errors: "", unchecked: expect.stringMatching(/node class/) });
  });

  it("leaves a type that is newer than the catalogue unchecked, until berth.yaml has it", async () => {
    const pool = nodePool([is(TYPE, "m12i.large")]);
    expect(await outcome([pool], job({ cpu: "1" }))).toMatchObject({
      errors: "",
      unchecked: expect.stringMatching(/m12i.large/),
    });
    const machines = [{ name: "m12i.large", allocatable: { cpu: 2, memory: "8Gi" }, hourlyPrice: 1 }];
    const declared = await outcome([pool], job({ cpu: "1" }), { config: { apiVersion: "berth/v1", machines } });
    expect(declared).toMatchObject({ unchecked: "", nodes: [{ machine: "m12i.large", monthlyCost: 730 }] });
  });

  it("does not judge the machines of a provider that it has no catalogue of", async () => {
    const pool = nodePool([], { group: "karpenter.example.com", kind: "ExampleNodeClass" });
    expect(await outcome([pool], job({ cpu: "1" }))).toMatchObject({
      errors: "",
      unchecked: expect.stringMatching(/no catalogue/),
    });
  });

  it("ties AKS's priority labels to the capacity type", async () => {
    const aks = (type) =>
      nodePool([is("karpenter.sh/capacity-type", type)], { group: "karpenter.azure.com", kind: "AKSNodeClass" });
    const spot = job({ cpu: "1" }, 1, { nodeSelector: { "kubernetes.azure.com/scalesetpriority": "spot" } });
    expect((await outcome([aks("spot")], spot)).nodes[0].machine).toMatch(/^Standard_/);
    expect((await outcome([aks("on-demand")], spot)).errors).toMatch(/scalesetpriority/);
  });

  it("adds no node in a zone that is down, but does where only one node is", async () => {
    const db = deployment("db", 1, { nodeSelector: { [ZONE]: "eu-1b" }, containers: containers({ cpu: "1" }) });
    const cluster = [...base, node("b", { [ZONE]: "eu-1b" }), ...running(db, ["b"]), m5];
    const after = async (step) => (await simulate({ ...given(cluster), steps: [step] })).workloads[0].needsNode;
    expect([await after(`fail nodes -l ${ZONE}=eu-1b`), await after("fail nodes b")]).toEqual([0, 1]);
  });
});

it.each([false, true])("a snapshot keeps what Karpenter goes by (anonymized: %s)", async (anonymize) => {
  const disks = [{ deviceName: "/dev/xvda", ebs: { volumeSize: "100Gi" } }];
  const nodeClass = custom(`${AWS}/v1`, "EC2NodeClass", "default", { spec: { blockDeviceMappings: disks } });
  const folder = mkdtempSync(join(tmpdir(), "berth-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "snapshot.json");
  await writeSnapshot(await snapshot({ ...given([...base, m5, nodeClass]), anonymize }), file);
  const manifests = [{ objects: [job({ cpu: "1", "ephemeral-storage": "50Gi" })] }];
  expect(summed(await check({ snapshots: [file], manifests })).nodes).toMatchObject([{ machine: "m5.large" }]);
});

describe("the cluster autoscaler", () => {
  const image = "registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.0";
  const scaler = (...args) => running(deployment("ca", 1, { containers: [{ name: "ca", image, args }] }), ["sys"]);
  const member = node("w1", { "eks.amazonaws.com/nodegroup": "web", [TYPE]: "m5.large" }, { cpu: "2" });
  const status = (text) => object("v1", "ConfigMap", "cluster-autoscaler-status", { data: { status: text } });
  const ASG = "eks-web-52c3f6a1-93b2-1c4d-8e7f-0a1b2c3d4e5f";
  const yaml = (name, target, max) =>
    `- name: ${name}\n  health: { cloudProviderTarget: ${target}, minSize: 0, maxSize: ${max} }\n`;

  it("has a group for each pool of live nodes, and without its status promises no node of it", async () => {
    const cluster = [member, ...scaler()];
    expect(await outcome(cluster, job({ cpu: "2" }, 3))).toMatchObject({
      needsNode: 2,
      errors: "",
      unchecked: expect.stringMatching(/cannot tell whether pool web may grow/),
      nodes: [{ pool: "web", machine: "m5.large", count: 2, monthlyCost: 140 }],
    });
    expect(await outcome(cluster, job({ cpu: "2" }))).toMatchObject({ text: "", unchecked: "" });
  });

  it.each([
    [[], "unknown", "unknown", "unknown"],
    [[status(`nodeGroups:\n${yaml(ASG, 1, 5)}`)], "needs-node", "safe", "survives"],
  ])(
    "explains, drains and survives on a new node only with its status (%#)",
    async (more, explained, drained, fate) => {
      const other = { ...member, metadata: { ...member.metadata, name: "w2" } };
      const budget = object("policy/v1", "PodDisruptionBudget", "job", {
        spec: { selector: { matchLabels: { app: "job" } }, maxUnavailable: 1 },
      });
      const cluster = [...base, member, other, ...running(job({ cpu: "2" }, 2), ["w1", "w2"]), ...scaler(), ...more];
      const after = (objects, ...steps) => simulate({ ...given(objects), steps });
      const { workloads } = await explain(
        given(cluster, [deployment("new", 1, { containers: containers({ cpu: "2" }) })]),
      );
      expect(workloads[0].verdict).toBe(explained);
      expect((await after(cluster, "drain w1")).verdict).toBe(drained);
      const held = await after(
        [...base, member, ...running(job({ cpu: "1" }, 2), ["w1", "w1"]), budget, ...scaler(), ...more],
        "drain w1",
      );
      expect([held.steps[0].workloads[0].scheduled, held.unchecked.length]).toEqual([2, more.length > 0 ? 0 : 1]);
      const { steps } = await after(cluster, "survival node");
      expect(steps[0].survival.rows.find((it) => it.workload.endsWith("/job")).cells).toMatchObject([{ fate }]);
    },
  );

  it.each([
    `nodeGroups:\n${yaml(ASG, 1, 2)}`,
    `Cluster-autoscaler status at 2024-01-01:\nNodeGroups:\n  Name: ${ASG}\n  Health: Healthy (ready=1 cloudProviderTarget=1 (minSize=0, maxSize=2))\n`,
  ])("takes the maximum from its status, in either format", async (text) => {
    const result = await outcome([member, status(text)], job({ cpu: "2" }, 3));
    expect(result).toMatchObject({
      needsNode: 1,
      errors: expect.stringMatching(/its maximum of 2 nodes/),
      unchecked: "",
    });
  });

  it("leaves a pod unchecked that only an empty group could serve", async () => {
    const result = await outcome(
      [member, status(`nodeGroups:\n${yaml(ASG, 1, 2)}${yaml("big", 0, 5)}`)],
      job({ cpu: "9" }),
    );
    expect(result).toMatchObject({ errors: "", unchecked: expect.stringMatching(/can grow big/) });
  });

  it("grows a group of Cluster API from zero, by its annotations", async () => {
    const annotations = {
      "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size": "0",
      "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "2",
      "capacity.cluster-autoscaler.kubernetes.io/cpu": "8",
      "capacity.cluster-autoscaler.kubernetes.io/memory": "32Gi",
      "capacity.cluster-autoscaler.kubernetes.io/taints": "batch=true:NoSchedule",
    };
    const group = custom(
      "cluster.x-k8s.io/v1beta1",
      "MachineDeployment",
      "md",
      {},
      { namespace: "default", annotations },
    );
    expect((await outcome([group], job({ cpu: "6" }))).errors).toMatch(/batch=true:NoSchedule/);
    expect((await outcome([group], job({ cpu: "6" }, 3, { tolerations: [{ operator: "Exists" }] }))).needsNode).toBe(2);
  });

  it("ignores expendable pods, by the cutoff that its flags set", async () => {
    const low = custom("scheduling.k8s.io/v1", "PriorityClass", "low", { value: -50 });
    const filler = job({ cpu: "2" }, 2, { priorityClassName: "low" });
    expect((await outcome([member, low, ...scaler()], filler)).needsNode).toBe(0);
    expect((await outcome([member, low, ...scaler("--expendable-pods-priority-cutoff=-99")], filler)).needsNode).toBe(
      1,
    );
  });

  it.each([
    [job({ cpu: "5000" }), /no machine of AWS, Google Cloud or Azure has that much cpu/],
    [job({}, 1, { nodeSelector: { "kubernetes.io/hostname": "gone" } }), /a new node has a new name/],
  ])("is no excuse, even with unknown pools, for what no new node can give", async (manifest, reason) => {
    expect((await outcome(scaler(), manifest)).errors).toMatch(reason);
  });

  it("leaves unchecked what its unknown pools might serve", async () => {
    expect(await outcome(scaler(), job({ cpu: "50" }))).toMatchObject({
      errors: "",
      unchecked: expect.stringMatching(/runs an autoscaler/),
    });
  });
});
