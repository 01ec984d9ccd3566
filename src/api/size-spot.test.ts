import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { app, nodesOf, POOL, TYPE, ZONE, ZONES } from "../../test/support/clusters-to-size.js";
import { folderWith } from "../../test/support/folder-with.js";
import { given, node } from "../../test/support/objects.js";
import { sizingHeadline } from "../render/sizing-text.js";
import { simulate, size } from "./index.js";

const SLOW = { timeout: 60_000 };
const CAPACITY = "eks.amazonaws.com/capacityType";
const machine = (name, cpu, prices) => ({ name, allocatable: { cpu, memory: "32Gi" }, ...prices });
const configOf = (...machines) => ({ apiVersion: "berth/v1", machines });
const ON_DEMAND_ONLY = configOf(machine("general-8", "8", { hourlyPrice: 1 }));
const BOTH = configOf(machine("general-8", "8", { hourlyPrice: 1, spotHourlyPrice: 0.3 }));

const poolOf = (pool, type) => nodesOf("general-8", 6, { pool, labels: { [CAPACITY]: type } });
/** With the surge of its rollout, it fills two nodes. */
const appIn = (pool, nodeSelector = { [POOL]: pool }) => app(pool, 6, "2", "1Gi", { nodeSelector });
const mixed = [...poolOf("web", "ON_DEMAND"), ...poolOf("batch", "SPOT"), appIn("web"), appIn("batch")];
const sized = (objects, options) => size(given(objects, undefined, { survive: [], costDrivers: false, ...options }));

async function sizedAfter(objects, steps) {
  const save = join(folderWith({}), "after.json");
  await simulate(given(objects, undefined, { config: BOTH, steps, save }));
  return size({ snapshots: [save], config: BOTH, survive: [], costDrivers: false });
}

describe("spot nodes", SLOW, () => {
  it("have no price unless berth.yaml gives one, and no saving is claimed for them", async () => {
    const sizing = await sized(mixed, { config: ON_DEMAND_ONLY, survive: ["node"], costDrivers: true });
    expect(sizing.current.monthlyCost).toBeNull();
    expect(sizing.proposed).toMatchObject({
      monthlyCost: null,
      lowerBound: null,
      groups: [
        { pool: "batch", spot: true, nodes: 3, monthlyCost: null },
        { pool: "web", spot: false, nodes: 3, monthlyCost: 3 * 730 },
      ],
    });
    expect(sizing.costDrivers[0]).toMatchObject({ type: "survival", nodes: 2, monthlyCost: 730 });
    expect(sizingHeadline(sizing)).toContain("from $4,380 to $2,190 a month. berth lacks spot prices");
  });

  it("are of the type that is cheapest as spot, or else on demand", async () => {
    const typesWith = async (small, large) => {
      const config = configOf(
        machine("general-8", "8", { hourlyPrice: 1, spotHourlyPrice: small }),
        machine("general-16", "16", { hourlyPrice: 1.5, spotHourlyPrice: large }),
      );
      return (await sized(mixed, { config })).proposed.groups.map((it) => [it.machine, it.monthlyCost]);
    };
    const web = ["general-16", 1095];
    expect(await typesWith(0.1, 1)).toEqual([["general-8", 146], web]);
    expect(await typesWith(undefined, undefined)).toEqual([["general-16", null], web]);
  });
});

describe("a pool's capacity type", SLOW, () => {
  it.each([
    [{}, [true, false], 2 * 219 + 2 * 730],
    [{ spot: ["w*"] }, [true, true], 4 * 219],
    [{ onDemand: ["*"] }, [false, false], 4 * 730],
    [{ spot: ["web"], onDemand: ["batch"] }, [false, true], 2 * 219 + 2 * 730],
  ])("with %j", async (choice, spot, monthlyCost) => {
    const { current, proposed } = await sized(mixed, { config: BOTH, ...choice });
    expect(current).toMatchObject({ monthlyCost: 6 * 219 + 6 * 730, groups: [{ spot: true }, { spot: false }] });
    expect([proposed.groups.map((it) => it.spot), proposed.monthlyCost]).toEqual([spot, monthlyCost]);
  });

  it("cannot be both", async () => {
    await expect(sized(mixed, { config: BOTH, spot: ["*"], onDemand: ["web"] })).rejects.toThrow(/both name the pool/);
  });

  it("changes for the pods that select it, and for the loss of spot capacity", async () => {
    const objects = [...poolOf("web", "ON_DEMAND"), ...poolOf("batch", "ON_DEMAND")];
    const picky = appIn("picky", { [CAPACITY]: "ON_DEMAND" });
    const { unplaceable } = await sized([...objects, picky], { config: BOTH, spot: ["*"] });
    expect(unplaceable).toMatchObject([{ workload: "Deployment/default/picky", pods: 6 }]);
    const { exposed } = await sized([...objects, appIn("batch")], { config: BOTH, spot: ["batch"], survive: ["spot"] });
    expect(exposed).toMatchObject([{ workload: "Deployment/default/batch", during: "spot" }]);
  });

  const PRIORITY = "kubernetes.azure.com/scalesetpriority";
  const onAks = (labels, taints) =>
    ZONES.map((zone) =>
      node(
        `aks-${zone}`,
        { "kubernetes.azure.com/agentpool": "web", [TYPE]: "general-8", [ZONE]: zone, ...labels },
        { cpu: "8", memory: "32Gi", taints },
      ),
    );

  it("comes with the taint of AKS, and goes with it", async () => {
    const web = appIn("web", {});
    const { unplaceable } = await sized([...onAks(), web], { config: BOTH, spot: ["web"] });
    expect(unplaceable).toMatchObject([{ reason: expect.stringContaining(PRIORITY) }]);
    const tainted = onAks({ [PRIORITY]: "spot" }, [{ key: PRIORITY, value: "spot", effect: "NoSchedule" }]);
    const { proposed } = await sized([...tainted, web], { config: BOTH, onDemand: ["web"] });
    expect(proposed.groups).toMatchObject([{ spot: false, nodes: 2 }]);
    const after = await sizedAfter([...tainted, web], proposed.steps);
    expect([after.unplaceable, after.current.groups]).toMatchObject([[], [{ spot: false, nodes: 2 }]]);
  });

  it("is where the steps lead, on new nodes", async () => {
    const { proposed } = await sized(mixed, { config: BOTH, spot: ["web"], onDemand: ["batch"] });
    expect(proposed.steps.filter((it) => it.startsWith("replace"))).toHaveLength(2);
    const { current } = await sizedAfter(mixed, proposed.steps);
    expect(proposed.groups).toMatchObject(current.groups);
  });
});
