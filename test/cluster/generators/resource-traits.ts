import type { Json, KubeObject } from "../support/client.js";
import type { Random } from "./random.js";
import { make, type Trait, type World } from "./world.js";

export const GPU = "example.com/gpu";
export const FPGA = "vendor.test/fpga";

// In rising order, so that a limit can be picked at or above its request.
const AMOUNTS: Record<string, (string | number)[]> = {
  cpu: ["0", "100u", "1m", "1e-1", "0.25", "333m", 0.5, "1", "1001m", "1.5", "2.007", 3, "3920m", "6"],
  memory: ["0", "100m", "1Ki", "64Mi", "129e6", "200Mi", "0.5Gi", 1e9, "1Gi", "1.1Gi", "2500M", "4Gi", "7901232Ki"],
  "ephemeral-storage": ["0", "1Gi", "5G", "9.5Gi", "30Gi"],
};

function requirements(random: Random, ceiling: number): Json {
  const [requests, limits]: Json[] = [{}, {}];
  for (const [name, amounts] of Object.entries(AMOUNTS)) {
    if (!random.chance(name === "ephemeral-storage" ? 0.15 : 0.75)) continue;
    const index = random.int(0, Math.floor((amounts.length - 1) * ceiling));
    const form = random.pick(["request", "request", "both", "limit"]);
    if (form !== "limit") requests[name] = amounts[index];
    if (form !== "request") limits[name] = amounts[form === "both" ? random.int(index, amounts.length - 1) : index];
  }
  if (random.chance(0.12)) limits[GPU] = random.pick(["0", "1", "1", "2"]);
  if (random.chance(0.04)) limits[FPGA] = requests[FPGA] = "1";
  if (random.chance(0.07) && (requests.cpu ?? limits.memory))
    limits["hugepages-2Mi"] = random.pick(["2Mi", "256Mi", "1Gi"]);
  return { requests, limits };
}

function addRequirements({ spec }: KubeObject, { random, minor }: World, ceiling: number): void {
  const container = (name: string) => ({ name, image: "example.com/app:1", resources: requirements(random, ceiling) });
  spec.containers[0].resources = random.chance(0.9) ? requirements(random, ceiling) : {};
  spec.containers.push(...random.times(0, random.pick([0, 1, 2]), (index) => container(`helper-${index}`)));
  (spec.initContainers ??= []).push(
    ...random.times(0, random.pick([0, 1, 4]), (index) => ({
      ...container(`init-${index}`),
      restartPolicy: random.maybe(0.5, "Always"),
    })),
  );
  if (random.chance(0.15)) spec.runtimeClassName = "sandbox";
  if (minor < 32 || !random.chance(0.2)) return;
  const some = (cpu: string[], memory: string[]) => ({
    cpu: random.maybe(0.6, random.pick(cpu)),
    memory: random.maybe(0.6, random.pick(memory)),
  });
  spec.resources = {
    requests: random.maybe(0.6, some(["1", "2", "3"], ["1Gi", "3Gi"])),
    limits: random.maybe(0.6, some(["3", "6"], ["4Gi", "8Gi"])),
  };
  // Most of these would otherwise be refused for asking less than their containers.
  for (const each of [...spec.containers, ...spec.initContainers])
    if (random.chance(0.8)) each.resources = { requests: random.maybe(0.5, some(["100m"], ["64Mi"])) };
}

/** The kubelet reports other amounts than the spec asks for, as during a resize in place. */
function resizing(pod: KubeObject, random: Random): void {
  const requests = { cpu: random.pick(["100m", "1", "2"]), memory: random.pick(["64Mi", "2Gi"]) };
  const allocatedResources = random.maybe(0.6, { ...requests, cpu: random.pick(["100m", "1500m"]) });
  const container = { name: "main", image: "example.com/app:1", imageID: "", ready: true, restartCount: 0 };
  const pending = { type: "PodResizePending", status: "True", reason: random.pick(["Deferred", "Infeasible"]) };
  pod.status = {
    phase: "Running",
    ...pod.status,
    conditions: random.maybe(0.6, [pending]),
    containerStatuses: [{ ...container, allocatedResources, resources: { requests } }],
  };
}

export const resources: Trait = {
  cluster({ random, nodes, objects }) {
    const podFixed = { cpu: random.maybe(0.8, "250m"), memory: random.pick(["120Mi", "1Gi"]) };
    objects.push(make("node.k8s.io/v1/RuntimeClass", "sandbox", { handler: "sandbox", overhead: { podFixed } }));
    for (const { status } of nodes) {
      Object.assign(status.allocatable, {
        "ephemeral-storage": random.maybe(0.85, random.pick(["10Gi", "47233297124", "100G"])),
        "hugepages-2Mi": random.maybe(0.6, random.pick(["0", "512Mi", "2Gi"])),
        [GPU]: random.maybe(0.6, random.pick(["0", "1", "4", "8"])),
        [FPGA]: random.maybe(0.4, "2"),
      });
      if (random.chance(0.04)) status.allocatable.memory = random.pick(["100Ti", "90000000000001", "0"]);
      if (random.chance(0.02)) status.allocatable.cpu = random.pick(["0", "448"]);
    }
  },
  resident(pod, world) {
    addRequirements(pod, world, 0.55);
    if (world.random.chance(0.15)) resizing(pod, world.random);
  },
  probe: (pod, world) => addRequirements(pod, world, world.random.pick([0.5, 0.75, 1])),
};
