import { describe, expect, it } from "vitest";
import { node } from "../../../../test/support/objects.js";
import { loadCluster } from "../../controllers/load-cluster.js";
import { controlPlaneOf } from "../../scheduler/profiles/default-profile.js";
import { milliOf } from "../../../kube/quantity.js";
import { sizeOf } from "./allocatable.js";
import { cloudOf, machineNamed, machinesOf, monthlyPriceOf, nodeOfMachine } from "./catalogue.js";
import { mayBeNewer, specNamed } from "./names.js";
import { CLOUDS, specsOf } from "./table.js";

const TYPE = "node.kubernetes.io/instance-type";
const clusterOf = (nodes = [], machines = undefined) =>
  loadCluster(nodes, { ...controlPlaneOf(), declarations: { machines } });

describe("the shipped table", () => {
  it.each(CLOUDS)("gives every machine of %s a size, and finds it by its name alone", (cloud) => {
    const specs = [...specsOf(cloud).values()];
    expect(specs.length).toBeGreaterThan(500);
    for (const spec of specs) {
      expect(specNamed(spec.name), spec.name).toBe(spec);
      expect(milliOf(sizeOf(spec).allocatable.cpu), spec.name).toBeGreaterThan(0n);
      expect(["amd64", "arm64"]).toContain(spec.arch);
    }
  });

  it.each([
    ["m5.large", { cpu: "1930m", memory: "6903Mi", "ephemeral-storage": "17408Mi", pods: "29" }],
    ["g5.xlarge", { cpu: "3920m", memory: "14162Mi", pods: "58", "nvidia.com/gpu": "1" }],
  ])("gives %s the size that Karpenter documents", (name, size) => {
    expect(sizeOf(specNamed(name), { karpenter: true }).allocatable).toMatchObject(size);
  });

  it.each([
    ["m6gd.2xlarge", "7910m", "31127824Ki"],
    ["n1-standard-4", "3920m", "12700100Ki"],
    ["n2-highmem-16", "15890m", "122210676Ki"],
    ["n2-highmem-64", "63770m", "510603916Ki"],
    ["Standard_D8s_v3", "7820m", "28418148Ki"],
  ])("comes within 3%% of what a real %s reported", (name, cpu, memory) => {
    const { allocatable } = machineNamed(clusterOf(), name);
    expect(allocatable.cpu).toBe(cpu);
    expect(Math.abs(Number(milliOf(allocatable.memory)) / Number(milliOf(memory)) - 1)).toBeLessThan(0.03);
  });

  it("reads the size of a custom type of Google Cloud from its name", () => {
    expect(machineNamed(clusterOf(), "n2-custom-6-16384").allocatable.cpu).toBe("5915m");
  });

  it.each([
    ["m12i.large", true],
    ["Standard_D4s_v9", true],
    ["n7-standard-4", true],
    ["m5.large", false],
    ["m5.larg", false],
    ["m5.3xlarge", false],
    ["M5.large", false],
    ["Standard_D5s_v3", false],
    ["standard_d4s_v5", false],
    ["n2-standrad-4", false],
    ["n2-standard-5", false],
    ["big", false],
  ])("tells whether %s may be newer than it", (name, newer) => {
    expect(mayBeNewer(name)).toBe(newer);
  });
});

describe("a cluster's machines", () => {
  const live = node("a", { [TYPE]: "m5.large" }, { cpu: "1800m", memory: "6Gi" });

  it("take a live node's size over the table's, and keep the table's price", () => {
    const machine = machineNamed(clusterOf([live]), "m5.large");
    expect(machine).toMatchObject({ source: "node", allocatable: { cpu: "1800m", memory: "6Gi" } });
    expect(monthlyPriceOf(machine)).toBeCloseTo(70.08);
    expect(cloudOf(clusterOf([live]))).toBe("aws");
  });

  it("take prices and new types from berth.yaml", () => {
    const own = { name: "rack-8", allocatable: { cpu: 8, memory: "30Gi" }, hourlyPrice: 1, labels: { disk: "ssd" } };
    const cluster = clusterOf([live], [{ name: "m5.large", hourlyPrice: 0.05 }, own, { name: "sizeless" }]);
    expect(machinesOf(cluster, undefined)).toMatchObject([
      { name: "m5.large", hourlyPrice: 0.05, allocatable: { cpu: "1800m" } },
      { name: "rack-8", source: "berth.yaml", allocatable: { cpu: 8, pods: "110" }, labels: { disk: "ssd" } },
    ]);
  });

  it("become nodes that keep their pool's labels and lose those of its former type", () => {
    const labels = { pool: "a", [TYPE]: "m5.large", "beta.kubernetes.io/arch": "amd64", accelerator: "nvidia" };
    expect(nodeOfMachine(machineNamed(clusterOf(), "m7g.large"), "n", { labels }).metadata.labels).toEqual({
      pool: "a",
      [TYPE]: "m7g.large",
      "beta.kubernetes.io/arch": "arm64",
      "kubernetes.io/arch": "arm64",
      "kubernetes.io/os": "linux",
      "kubernetes.io/hostname": "n",
    });
  });
});
