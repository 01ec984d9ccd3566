import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { deployment, given, node, object, pod, running, workload } from "../../../test/support/objects.js";
import "../../../test/support/seed.js";
import { apart, cpu, nodes, whatIf, ZONE } from "../../../test/support/what-if.js";
import { openSession } from "../../session/open-session.js";
import { replicaSetController } from "../../engine/controllers/replica-set.js";
import { listWorkloads } from "../../engine/controllers/list-workloads.js";
import { Simulator } from "../../engine/simulator/simulator.js";
import { survivalOf } from "./survival.js";

const three = nodes("a1", "b1", "c1");
const spread = (app, topologyKey = ZONE) => ({
  topologySpreadConstraints: [
    { maxSkew: 1, topologyKey, whenUnsatisfiable: "DoNotSchedule", labelSelector: { matchLabels: { app } } },
  ],
});

describe("capacity", () => {
  const quota = object("v1", "ResourceQuota", "team", { spec: { hard: { pods: "4" } } });

  it.each([
    ["cpu", [deployment("web", 2, cpu("1500m"))], 4, "cpu"],
    ["pod slots", [deployment("web", 2, cpu("1m"))], 328, "pods"],
    ["a quota", [deployment("web", 1), quota], 3, "ResourceQuota"],
    [
      "a StatefulSet's anti-affinity",
      [workload("StatefulSet", "web", apart("web"), { replicas: 1 })],
      2,
      "anti-affinity",
    ],
    ["pods that wait already", [deployment("web", 5, cpu("3"))], 0, "cpu"],
  ])("ends with %s", async (_, objects, more, what) => {
    const report = await whatIf([...three, ...objects], `capacity ${objects[0].kind}/web`);
    expect(report.steps[0].capacity[0]).toMatchObject({
      more,
      limits: expect.arrayContaining([expect.objectContaining({ what })]),
    });
    expect(report.of("web").moves).toEqual([]);
  });

  it("is what a scale really places", async () => {
    const cluster = [...nodes("a1", "a2", "b1"), deployment("web", 1, cpu("1", spread("web")))];
    const { running, more } = (await whatIf(cluster, "capacity deploy/web")).steps[0].capacity[0];
    expect(running + more).toBe(9);
    expect((await whatIf(cluster, "scale deploy/web --replicas=20")).of("web").scheduled).toBe(9);
  });
});

describe("survival", () => {
  const spot = node("b2", { [ZONE]: "b", "karpenter.sh/capacity-type": "spot" });
  const cluster = [...nodes("a1", "a2", "b1", "c1"), spot];

  it.each([
    ["replicas in two zones", running(deployment("web", 2), ["a1", "b1"]), "survives survives survives"],
    ["replicas in one zone", running(deployment("web", 2), ["a1", "a2"]), "survives interrupted survives"],
    ["one replica on spot", running(deployment("web", 1), ["b2"]), "interrupted interrupted interrupted"],
    [
      "a hard spread, which counts a zone that is down",
      running(deployment("web", 3, spread("web")), ["a1", "b1", "c1"]),
      "survives degraded survives",
    ],
    [
      "a selector for one zone",
      running(deployment("web", 2, { nodeSelector: { [ZONE]: "a" } }), ["a1", "a2"]),
      "survives down survives",
    ],
    ["a bare pod", [pod("web", { nodeName: "a1" })], "down down survives"],
  ])("of %s", async (_, objects, fates) => {
    const { rows } = (await whatIf([...cluster, ...objects], "survival")).steps[0].survival;
    expect(rows[0].cells.map(({ fate }) => fate).join(" ")).toBe(fates);
  });

  it("sees a workload that others preempt when they move", async () => {
    const high = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "high" }, value: 9 };
    const objects = [
      ...running(deployment("big", 1, cpu("4", { priority: 9, priorityClassName: "high" })), ["a1"]),
      ...running(deployment("web", 2, cpu("4")), ["b1", "c1"]),
    ];
    const [{ cells }] = (await whatIf([...three, high, ...objects], "survival node -l app=web")).steps[0].survival.rows;
    expect(cells[0]).toMatchObject({ fate: "degraded", harmfulCases: 3, worst: "a1" });
  });

  it("proves for a node only what playing its loss shows", async () => {
    const near = (app) => ({
      affinity: {
        podAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: [
            { labelSelector: { matchLabels: { app } }, topologyKey: "kubernetes.io/hostname" },
          ],
        },
      },
    });
    const traits = [
      () => ({}),
      () => ({}),
      apart,
      spread,
      (app) => spread(app, "kubernetes.io/hostname"),
      () => apart("w0"),
      () => near("w0"),
      () => spread("w1"),
      () => ({ nodeSelector: { [ZONE]: "a" } }),
    ];
    const app = fc.record({
      kind: fc.constantFrom("Deployment", "StatefulSet"),
      replicas: fc.integer({ min: 1, max: 7 }),
      size: fc.constantFrom("100m", "1", "2"),
      trait: fc.constantFrom(...traits),
    });
    const zones = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 2, maxLength: 12, size: "max" });
    const property = fc.asyncProperty(zones, fc.array(app, { minLength: 1, maxLength: 5 }), async (zones, apps) => {
      const objects = apps.map(({ kind, replicas, size, trait }, at) =>
        workload(kind, `w${at}`, cpu(size, trait(`w${at}`)), { replicas }),
      );
      const {
        state: { cluster },
      } = await openSession(given([...nodes(...zones.map((zone, at) => zone + at)), ...objects]));
      const simulator = new Simulator(cluster);
      simulator.resume();
      simulator.settle();
      const table = (exhaustive) => survivalOf(simulator, listWorkloads(cluster), ["node"], exhaustive);
      expect(table(false)).toEqual(table(true));
    });
    await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 80) });
  }, 600_000);
});

describe("a controller that never comes to rest", () => {
  it("is stopped and reported as unknown, and the others play on", async () => {
    const sync = replicaSetController.sync.bind(replicaSetController);
    const restless = vi.spyOn(replicaSetController, "sync").mockImplementation((cluster, set) => {
      const [placed] = replicaSetController.currentPods(cluster, set).filter(({ nodeName }) => nodeName);
      return placed?.name.startsWith("loop")
        ? [{ type: "remove-pod", pod: placed, reason: "failed" }]
        : sync(cluster, set);
    });
    const report = await whatIf(three, [deployment("loop", 2), workload("StatefulSet", "slow", {}, { replicas: 60 })]);
    restless.mockRestore();
    expect(report.of("loop")).toMatchObject({
      scheduled: 0,
      unknown: 2,
      shortfall: { reasons: [expect.stringContaining("never settles")] },
    });
    expect(report.of("slow").scheduled).toBe(60);
  });
});
