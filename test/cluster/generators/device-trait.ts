import type { Json } from "../support/client.js";
import type { Random } from "./random.js";
import { make, NAMESPACES, namesOf, ofKind, ZONE, ZONES, type Trait, type World } from "./world.js";

const RESOURCE = "resource.k8s.io/v1";
const GPU = "gpu.example.com";
const NIC = "nic.example.com";
const NUMA = "example.com/numa";

const gpu = (field: string) => `device.attributes["${GPU}"].${field}`;
const GPU_SELECTORS = [
  `${gpu("model")} == "large"`,
  `${gpu("model")} != "large"`,
  `${gpu("model")} in ["small", "medium"]`,
  `${gpu("model")}.startsWith("m") || ${gpu("cores")} > 40`,
  `${gpu("model")}.matches("^(s|l)")`,
  `${gpu("cores")} * 2 >= 64`,
  `"ecc" in device.attributes["${GPU}"] && ${gpu("ecc")}`,
  `!has(${gpu("ecc")})`,
  `${gpu("firmware")}.isGreaterThan(semver("1.9.0"))`,
  `${gpu("firmware")}.major() == 1`,
  `device.capacity["${GPU}"].memory.compareTo(quantity("40Gi")) >= 0`,
  `device.capacity["${GPU}"].memory.isLessThan(quantity("40G"))`,
  `cel.bind(g, device.attributes["${GPU}"], g.cores < 64 && g.model != "small")`,
];

function device(random: Random, driver: string, name: string): Json {
  const numa = random.maybe(0.9, { [NUMA]: { int: random.int(0, 1) } });
  if (driver === NIC) return { name, attributes: { ...numa, speed: { int: random.pick([10, 100]) } } };
  const attributes = {
    ...numa,
    [random.pick(["model", `${GPU}/model`])]: { string: random.pick(["small", "medium", "large"]) },
    cores: { int: random.pick([16, 32, 64]) },
    firmware: { version: random.pick(["1.2.3", "1.10.0", "2.0.0-rc.1"]) },
    ecc: random.maybe(0.6, { bool: random.chance(0.7) }),
  };
  return { name, attributes, capacity: { memory: { value: random.pick(["16Gi", "40G", "40Gi", "80Gi"]) } } };
}

function addPool({ random, objects }: World, driver: string, name: string, reach: Json): void {
  const add = (suffix: string, generation: number, resourceSliceCount: number) => {
    const devices = random.times(0, 3, (index) => device(random, driver, `device-${suffix}-${index}`));
    const spec = { driver, ...reach, pool: { name, generation, resourceSliceCount }, devices };
    objects.push(make(`${RESOURCE}/ResourceSlice`, `${name}-${driver}-${suffix}`, { spec }));
  };
  const count = random.pick([1, 1, 2]);
  for (let index = 0; index < count; index++) add(String(index), 2, count);
  if (random.chance(0.1)) add("outdated", 1, 1);
}

function deviceRequest(random: Random): Json {
  const deviceClassName = random.chance(0.99) ? random.pick(["gpu", "gpu", "gpu", "big-gpu", "nic", "any"]) : "gone";
  const selectors = random
    .some(GPU_SELECTORS, 1, random.pick([1, 1, 2]))
    .map((expression) => ({ cel: { expression } }));
  return {
    deviceClassName,
    selectors: deviceClassName.endsWith("gpu") ? random.maybe(0.55, selectors) : undefined,
    ...random.pick([{}, {}, {}, { count: 2 }, { allocationMode: "ExactCount", count: 3 }, { allocationMode: "All" }]),
  };
}

function claimSpec(random: Random): Json {
  const requests = random.times(1, random.pick([1, 1, 2, 3]), (index) => ({
    name: `request-${index}`,
    ...(random.chance(0.75)
      ? { exactly: deviceRequest(random) }
      : { firstAvailable: random.times(1, 3, (choice) => ({ name: `choice-${choice}`, ...deviceRequest(random) })) }),
  }));
  const names = requests.map(({ name, firstAvailable }: Json) =>
    firstAvailable && random.chance(0.3) ? `${name}/choice-0` : name,
  );
  const constraint = {
    matchAttribute: random.pick([NUMA, NUMA, `${GPU}/model`, `${GPU}/firmware`]),
    requests: random.maybe(0.4, random.some(names, 1, 2)),
  };
  return { devices: { requests, constraints: random.maybe(0.35, [constraint]) } };
}

/** Claims that hold one device each, and that further pods may share. */
function addAllocatedClaims(world: World): void {
  const { random, objects } = world;
  const slices = ofKind(world, "ResourceSlice").filter(({ spec }) => spec.devices.length > 0);
  for (const [index, { spec }] of random.some(slices, 1, 5).entries()) {
    const results = [{ request: "one", driver: spec.driver, pool: spec.pool.name, device: spec.devices[0].name }];
    const byName = { matchFields: [{ key: "metadata.name", operator: "In", values: [spec.nodeName] }] };
    const nodeSelector = spec.nodeName ? { nodeSelectorTerms: [byName] } : spec.nodeSelector;
    objects.push(
      make(`${RESOURCE}/ResourceClaim`, `${random.pick(NAMESPACES.slice(0, 2))}/held-${index}`, {
        spec: { devices: { requests: [{ name: "one", exactly: { deviceClassName: "any" } }] } },
        status: {
          allocation: { devices: { results }, nodeSelector },
          reservedFor: [{ apiGroup: "example.com", resource: "jobs", name: "holder", uid: `holder-${index}` }],
        },
      }),
    );
  }
}

export const devices: Trait = {
  cluster(world) {
    const { random, objects, nodes } = world;
    const isGpu = `device.driver == "${GPU}"`;
    const classes = {
      gpu: [isGpu],
      "big-gpu": [isGpu, `${gpu("cores")} >= 32`],
      nic: [`device.driver == "${NIC}"`],
      any: [],
    };
    for (const [name, expressions] of Object.entries(classes)) {
      const selectors = expressions.map((expression) => ({ cel: { expression } }));
      objects.push(make(`${RESOURCE}/DeviceClass`, name, { spec: { selectors } }));
    }
    for (const nodeName of namesOf(nodes)) {
      if (random.chance(0.85)) addPool(world, GPU, nodeName, { nodeName });
      if (random.chance(0.4)) addPool(world, NIC, nodeName, { nodeName });
    }
    const inZone = { matchExpressions: [{ key: ZONE, operator: "In", values: [random.pick(ZONES)] }] };
    addPool(world, random.pick([GPU, NIC]), "rack", { nodeSelector: { nodeSelectorTerms: [inZone] } });
    if (random.chance(0.3)) addPool(world, NIC, "fabric", { allNodes: true });
    addAllocatedClaims(world);
    for (const namespace of NAMESPACES.slice(0, 2))
      for (let index = 0; index < 8; index++) {
        objects.push(make(`${RESOURCE}/ResourceClaim`, `${namespace}/claim-${index}`, { spec: claimSpec(random) }));
        const spec = { spec: claimSpec(random) };
        objects.push(make(`${RESOURCE}/ResourceClaimTemplate`, `${namespace}/template-${index}`, { spec }));
      }
  },
  probe({ spec, metadata }, world) {
    const { random } = world;
    const sources = [
      ...namesOf(ofKind(world, "ResourceClaim", metadata.namespace)).map((name) => ({ resourceClaimName: name })),
      ...namesOf(ofKind(world, "ResourceClaimTemplate", metadata.namespace)).map((name) => ({
        resourceClaimTemplateName: name,
      })),
    ];
    // Alone, because the controller stops at a missing claim and never makes those from templates.
    if (random.chance(0.02)) sources.splice(0, Infinity, { resourceClaimName: "gone" });
    spec.resourceClaims = random
      .some(sources, 1, random.pick([1, 1, 2]))
      .map((source, index) => ({ name: `use-${index}`, ...source }));
  },
};
