import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import * as given from "../../../test/support/claim-fixtures.js";
import { makeShape } from "../cluster/pod-shape.js";
import { prepareClaims } from "../controllers/claims.js";
import { loadCel } from "../simulator/prepare-engine.js";
import { decide } from "./decide.js";
import { FailedPods } from "./failed-pods.js";
import { Placer } from "./placer.js";

const { claimSpec, csiNode, HOST, object, storageClass, volume, within, world, ZONE } = given;
const API = "resource.k8s.io/v1";
const NODES = ["a1", "a2", "a3", "b1", "b2"];
const reach = fc.constantFrom(...NODES, ...NODES, "a", "b");
const size = fc.constantFrom("10Gi", "10Gi", "10Gi", "20Gi");

beforeAll(loadCel);

/** Creates all pods, then places them one by one and compares each with the uncached decision. */
function placeAll({ cluster, create, apply }, count, specOf, templatesOf = (_at) => undefined) {
  const base = create("base", {});
  const pods = Array.from({ length: count }, (_, at) => {
    const labels = { "apps.kubernetes.io/pod-index": String(at) };
    const spec = { ...base.shape.spec, ...specOf(at) };
    const shape = makeShape({ ...base.shape, labels, spec }, cluster.controlPlane);
    const pod = { ...base, id: `Pod/default/db-${at}`, name: `db-${at}`, shape };
    apply([...prepareClaims(cluster, pod, templatesOf(at)), { type: "put-pod", pod }]);
    return pod;
  });
  const placer = new Placer(cluster);
  return pods.filter((pod) => {
    const { ranking } = decide(cluster, pod);
    const placement = placer.place(pod);
    expect([placement?.node.name, placement?.feasible ?? 0]).toEqual([ranking[0]?.node.name, ranking.length]);
    if (placement) apply([...placement.reserve(), { type: "put-pod", pod: { ...pod, nodeName: placement.node.name } }]);
    return placement;
  }).length;
}

const worldOf = (objects) => world(objects, { nodes: NODES.map((name) => given.node(name)) });

test("siblings that wait for volumes are placed as without any cache", () => {
  let placed = 0;
  const volumes = fc.array(fc.tuple(reach, size), { maxLength: 10, size: "max" });
  const sizes = fc.array(size, { minLength: 12, maxLength: 12 });
  fc.assert(
    fc.property(volumes, sizes, fc.boolean(), fc.nat(3), (free, wanted, provisions, limit) => {
      const objects = [
        storageClass("disk", provisions ? {} : { provisioner: "kubernetes.io/no-provisioner" }),
        ...NODES.slice(1).map((name) => csiNode(name, { allocatable: { count: limit } })),
        ...free.map(([where, storage], at) => {
          const nodeAffinity = { required: within(where.length > 1 ? HOST : ZONE, where) };
          const spec = { storageClassName: "disk", capacity: { storage }, nodeAffinity };
          return volume(`pv-${at}`, spec, { status: { phase: "Available" } });
        }),
      ];
      const templatesOf = (at) => [{ metadata: { name: "data" }, spec: claimSpec("disk", wanted[at]) }];
      placed += placeAll(worldOf(objects), 12, (at) => given.mounting(`data-db-${at}`), templatesOf);
    }),
  );
  expect(placed).toBeGreaterThan(300);
});

test("siblings that claim devices are placed as without any cache", () => {
  let placed = 0;
  const slices = fc.array(fc.tuple(reach, fc.integer({ min: 1, max: 4 })), { maxLength: 8, size: "max" });
  fc.assert(
    fc.property(slices, fc.boolean(), (pools, prefersTwo) => {
      const one = { name: "one", deviceClassName: "gpu" };
      const request = prefersTwo ? { firstAvailable: [{ ...one, name: "two", count: 2 }, one] } : { exactly: one };
      const devices = { requests: [{ name: "r", ...request }] };
      const objects = [
        object(API, "DeviceClass", "gpu", { spec: {} }),
        object(API, "ResourceClaimTemplate", "t", { spec: { spec: { devices } } }),
        ...pools.map(([where, length], at) => {
          const spec = {
            driver: "gpu.io",
            pool: { name: `pool-${at}`, generation: 1, resourceSliceCount: 1 },
            devices: Array.from({ length }, (_, index) => ({ name: `g${index}` })),
            ...(where.length > 1 ? { nodeName: where } : { nodeSelector: within(ZONE, where) }),
          };
          return object(API, "ResourceSlice", `slice-${at}`, { spec });
        }),
      ];
      placed += placeAll(worldOf(objects), 12, () => ({
        resourceClaims: [{ name: "c", resourceClaimTemplateName: "t" }],
      }));
    }),
  );
  expect(placed).toBeGreaterThan(300);
});

test("a pod with claims of its own is given up only if it would find no node without any cache", () => {
  const seen = { spared: 0, preempted: 0 };
  const volumes = fc.array(fc.record({ where: fc.constantFrom(...NODES), storage: size, holder: fc.nat(30) }));
  const replica = fc.record({ storage: size, gpus: fc.integer({ min: 1, max: 2 }) });
  const replicas = fc.array(replica, { minLength: 10, maxLength: 10 });
  fc.assert(
    fc.property(volumes, replicas, fc.subarray(NODES), fc.subarray(NODES), (free, wanted, full, twoGpus) => {
      const { cluster, create, apply } = worldOf([
        storageClass("disk", { provisioner: "kubernetes.io/no-provisioner" }),
        object(API, "DeviceClass", "gpu", { spec: {} }),
        ...NODES.map((nodeName) => {
          const devices = (twoGpus.includes(nodeName) ? ["g0", "g1"] : ["g0"]).map((name) => ({ name }));
          const pool = { name: nodeName, generation: 1, resourceSliceCount: 1 };
          return object(API, "ResourceSlice", nodeName, { spec: { driver: "gpu.io", pool, devices, nodeName } });
        }),
        ...free.map(({ where, storage, holder }, at) => {
          const claimRef = holder < 10 ? { namespace: "default", name: `job-${holder}-scratch` } : undefined;
          const nodeAffinity = { required: within(HOST, where) };
          const spec = { storageClassName: "disk", capacity: { storage }, nodeAffinity, claimRef };
          return volume(`pv-${at}`, spec, { status: { phase: "Available" } });
        }),
      ]);
      const containers = [{ name: "main", ports: [{ containerPort: 80, hostPort: 80 }] }];
      for (const nodeName of full)
        apply([{ type: "put-pod", pod: create(`low-${nodeName}`, { containers, nodeName }) }]);
      const base = create("base", {
        containers,
        priority: 10,
        volumes: [{ name: "scratch", ephemeral: {} }],
        resourceClaims: [{ name: "c", resourceClaimTemplateName: "t" }],
      });
      const pods = wanted.map(({ storage, gpus }, at) => {
        const name = `job-${at}`;
        const put = (apiVersion, kind, suffix, spec) => {
          const ownerReferences = [{ apiVersion: "v1", kind: "Pod", name, controller: true }];
          const metadata = { name: `${name}-${suffix}`, namespace: "default", ownerReferences };
          return { type: "put", object: { apiVersion, kind, metadata, spec } };
        };
        const requests = [{ name: "r", exactly: { deviceClassName: "gpu", count: gpus } }];
        const status = { resourceClaimStatuses: [{ name: "c", resourceClaimName: `${name}-c` }] };
        const pod = { ...base, id: `Pod/default/${name}`, name, status };
        apply([
          put("v1", "PersistentVolumeClaim", "scratch", claimSpec("disk", storage)),
          put(API, "ResourceClaim", "c", { devices: { requests } }),
          { type: "put-pod", pod },
        ]);
        return pod;
      });
      const [placer, failed] = [new Placer(cluster), new FailedPods(cluster)];
      for (const pod of pods) {
        const { ranking, preemption } = decide(cluster, pod);
        const placement = placer.place(pod);
        expect(placement?.node.name).toBe((ranking[0] ?? preemption[0])?.node.name);
        if (failed.hasOneLike(pod)) {
          expect(placement).toBeUndefined();
          seen.spared++;
        }
        if (!placement) failed.add(pod);
        else if (placement.victims.length > 0) seen.preempted++;
      }
    }),
  );
  expect(Math.min(seen.spared, seen.preempted)).toBeGreaterThan(30);
});
