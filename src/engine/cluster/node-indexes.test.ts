import fc from "fast-check";
import { expect, test } from "vitest";
import { object } from "../../../test/support/objects.js";
import { CPU, MEMORY } from "../../kube/resources.js";
import { loadCluster } from "../controllers/load-cluster.js";
import { Movements } from "./movements.js";
import { groupsBelow, topOwnerOf } from "./ownership.js";
import { makeShape } from "./pod-shape.js";
import { isActive, isFinished } from "./pod.js";
import { servicesSelecting } from "./services.js";

const NODES = ["a", "b", "c"];
const IMAGES = ["x:1", "y:1", "z:1"];
const SETS = ["web-1", "web-2", "lone"];
const nodeName = fc.constantFrom(...NODES);
const podName = fc.constantFrom("p", "q", "r", "s");
const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      pod: fc.record({
        name: podName,
        set: fc.nat(SETS.length - 1),
        nodeName: fc.option(nodeName, { nil: undefined }),
        phase: fc.constantFrom("Running", "Running", "Succeeded"),
        ready: fc.boolean(),
        terminating: fc.constantFrom(false, false, true),
      }),
    }),
  },
  fc.record({ deletePod: podName }),
  { weight: 2, arbitrary: fc.record({ node: fc.tuple(nodeName, fc.subarray(IMAGES), fc.nat(8)) }) },
  { weight: 2, arbitrary: fc.record({ set: fc.tuple(fc.constantFrom(...SETS), fc.boolean()) }) },
  fc.record({ remove: fc.constantFrom(...NODES.map((it) => `Node/${it}`), "ReplicaSet/default/web-1") }),
  fc.constantFrom({ begin: true }, { undo: true }),
);

const template = { spec: { containers: [] } };
const idsOf = (pods) => pods.map(({ id }) => id).sort();

function changeOf({ pod, deletePod, node, set, remove }, shapes) {
  if (pod) return { type: "put-pod", pod: { ...pod, id: `Pod/default/${pod.name}`, shape: shapes[pod.set] } };
  if (deletePod) return { type: "delete-pod", id: `Pod/default/${deletePod}` };
  if (remove) return { type: "delete", id: remove };
  if (node) {
    const [name, names, cpu] = node;
    const status = { allocatable: { cpu }, images: names.map((it) => ({ names: [it], sizeBytes: cpu })) };
    return { type: "put", object: { apiVersion: "v1", kind: "Node", metadata: { name }, status } };
  }
  const ownerReferences = set[1] ? [{ kind: "Deployment", name: "web", controller: true }] : [];
  const metadata = { name: set[0], namespace: "default", ownerReferences };
  return { type: "put", object: { apiVersion: "apps/v1", kind: "ReplicaSet", metadata, spec: { template } } };
}

test("loads, images, bound pods and owners answer as a scan would, while nodes and owners come and go", () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 50, size: "max" }), (steps) => {
      const cluster = loadCluster([object("apps/v1", "Deployment", "web", { spec: { template } })]);
      const shapes = SETS.map((name, at) => {
        const containers = [{ name, resources: { requests: { cpu: `${at}00m` } } }];
        const source = { namespace: "default", labels: {}, owner: { kind: "ReplicaSet", name }, spec: { containers } };
        return makeShape(source, cluster.controlPlane);
      });
      const trials = [];
      for (const it of steps) {
        if (it.begin) trials.push(cluster.beginTrial());
        else if (it.undo) trials.pop()?.();
        else cluster.apply(changeOf(it, shapes));

        const { loads, images, nodes, objects } = cluster;
        const pods = cluster.pods.all();
        for (const name of NODES)
          expect(idsOf(cluster.boundTo(name))).toEqual(idsOf(pods.filter((pod) => pod.nodeName === name)));
        for (const node of nodes) {
          const own = pods.filter((pod) => pod.nodeName === node.name && !isFinished(pod));
          const sum = (amountOf) => own.reduce((total, pod) => total + amountOf(pod), 0);
          const requested = sum(({ set }) => set * 100);
          expect([node.requested[CPU], node.free(CPU)]).toEqual([requested, node.allocatable[CPU] - requested]);
          expect(loads.scored(node.id, MEMORY)).toBe(sum(({ shape }) => shape.scoredMemory));
        }
        for (const image of IMAGES) {
          const holders = nodes.filter(({ object }) => object.status.images.some(({ names }) => names[0] === image));
          const listed = images.get(image);
          expect(new Set(listed?.nodes.filter(({ present }) => present))).toEqual(new Set(holders));
          for (const { object } of holders) expect(listed.mostBytes >= object.status.allocatable.cpu).toBe(true);
        }
        const isOfWeb = (id) => objects.withId(id)?.metadata.ownerReferences.length === 1;
        const groups = groupsBelow(cluster, "Deployment/default/web");
        const wanted = pods.filter(({ shape }) => isOfWeb(shape.ownerId));
        expect(idsOf(groups.flatMap((group) => group.pods))).toEqual(idsOf(wanted));
        for (const group of groups) {
          const placed = [];
          group.forEachPlaced((pod, node) => placed.push([pod, node]));
          expect(placed).toEqual(group.pods.map((pod) => [pod, cluster.nodeOf(pod)]).filter(([, node]) => node));
          expect(group.active).toBe(group.pods.filter(isActive).length);
        }
        for (const { ownerId } of shapes)
          expect(topOwnerOf(cluster, ownerId)).toBe(isOfWeb(ownerId) ? "Deployment/default/web" : ownerId);
      }
    }),
  );
});

test("the Services that select some labels are those that a scan finds", () => {
  const labels = fc.dictionary(fc.constantFrom("app", "tier", "constructor"), fc.constantFrom("a", "b"));
  fc.assert(
    fc.property(fc.array(labels, { maxLength: 8 }), labels, (selectors, given) => {
      const cluster = loadCluster(
        selectors.map((selector, at) => object("v1", "Service", `${at}`, { spec: { selector } })),
      );
      const matches = (entries) => entries.length > 0 && entries.every(([key, value]) => given[key] === value);
      const found = servicesSelecting(cluster, "default", given).map(({ metadata }) => Number(metadata.name));
      expect(found.sort()).toEqual(selectors.flatMap((it, at) => (matches(Object.entries(it)) ? at : [])));
    }),
  );
});

test("the log of movements gives all entries since a point, or none, however its size grows", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(1), { maxLength: 80, size: "max" }), (growths) => {
      const log = new Movements();
      let [kept, least] = [1, 0];
      growths.forEach((growth, at) => {
        log.push(at, undefined, 1, (kept += at % 4 === 0 ? growth : 0));
        least = Math.max(least, at + 1 - kept);
        for (let since = 0; since <= at + 1; since++) {
          const all = Array.from({ length: at + 1 - since }, (_, offset) => since + offset);
          const found = log.since(since)?.map(({ pod }) => pod);
          expect(since < least ? (found ?? all) : found).toEqual(all);
        }
      });
    }),
    { numRuns: 15 },
  );
});

test("an observation keeps the pods of its moment, whatever changes before it is read", () => {
  const steps = fc.array(step, { maxLength: 25, size: "max" });
  fc.assert(
    fc.property(steps, steps, (before, after) => {
      const cluster = loadCluster([]);
      const shapes = SETS.map((name) => {
        const source = { namespace: "default", labels: {}, owner: { kind: "ReplicaSet", name }, spec: template.spec };
        return makeShape(source, cluster.controlPlane);
      });
      const trials = [];
      const play = (it) => {
        if (it.begin) trials.push(cluster.beginTrial());
        else if (it.undo) trials.pop()?.();
        else cluster.apply(changeOf(it, shapes));
      };
      before.forEach(play);
      const [observation, then] = [cluster.observed(), cluster.pods.all()];
      after.forEach(play);
      expect(new Set(observation.about("default", ({ pods }) => pods))).toEqual(new Set(then));
    }),
  );
});
