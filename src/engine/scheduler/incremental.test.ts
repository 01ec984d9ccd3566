import fc from "fast-check";
import { expect, test } from "vitest";
import { arbitraryCluster, arbitraryNode, arbitraryPod, NODE_NAMES } from "../../../test/support/arbitrary-cluster.js";
import { Cluster } from "../cluster/cluster.js";
import { makeShape } from "../cluster/pod-shape.js";
import { loadCluster } from "../controllers/load-cluster.js";
import { decide } from "./decide.js";
import { Placer } from "./placer.js";
import { equivalenceClasses, fitsAnywhere } from "./equivalence-classes.js";
import { unschedulableShapes } from "./unschedulable-cache.js";
import { CompiledPod } from "./compiled-pod.js";

const nodeName = fc.constantFrom(...NODE_NAMES);
const step = fc.oneof(
  { weight: 8, arbitrary: fc.record({ place: fc.nat(2) }) },
  { weight: 2, arbitrary: fc.record({ remove: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ putNode: nodeName.chain(arbitraryNode) }) },
  { weight: 1, arbitrary: fc.record({ deleteNode: nodeName }) },
);
const scenario = fc.record({
  objects: arbitraryCluster,
  templates: fc.tuple(arbitraryPod, arbitraryPod, arbitraryPod),
  steps: fc.array(step, { minLength: 10, maxLength: 30 }),
});

/** With each node many times over, as in a pool, and enough pods that a node is chosen more than once. */
const pooled = fc.tuple(scenario, fc.integer({ min: 4, max: 12 })).map(([given, copies]) => {
  const twins = given.objects
    .filter(({ kind }) => kind === "Node")
    .flatMap(({ metadata: { name, labels }, ...rest }) =>
      Array.from({ length: copies }, (_, at) => ({
        ...rest,
        metadata: { name: `${name}-${at}`, labels: { ...labels, "kubernetes.io/hostname": `${name}-${at}` } },
      })),
    );
  const moves = given.steps.filter(({ putNode, deleteNode }) => !putNode && !deleteNode);
  return { ...given, objects: [...given.objects, ...twins], steps: [...moves, ...moves, ...moves, ...given.steps] };
});

function start({ objects, templates }) {
  const cluster = loadCluster(objects);
  const shapes = templates.map(({ metadata, spec }) =>
    makeShape({ namespace: "default", labels: metadata.labels, spec }, cluster.controlPlane),
  );
  const podOf = (index, name = "probe") => ({
    id: `Pod/default/${name}`,
    name,
    shape: shapes[index],
    phase: "Pending",
    ready: false,
    createdAt: 0,
  });
  return { cluster, placer: new Placer(cluster), podOf };
}

function play({ cluster, placer, podOf }, steps, beforePlacing = (_pod) => {}) {
  steps.forEach(({ place, remove, putNode, deleteNode }, index) => {
    const pods = [...cluster.pods.all()];
    if (putNode) cluster.apply({ type: "put", object: putNode });
    if (deleteNode) cluster.apply({ type: "delete", id: `Node/${deleteNode}` });
    if (remove !== undefined && pods.length > 0)
      cluster.apply({ type: "delete-pod", id: pods[remove % pods.length].id });
    if (place === undefined) return;
    const pod = podOf(place, `new-${index}`);
    beforePlacing(pod);
    const placement = placer.place(pod);
    for (const { id } of placement?.victims ?? []) cluster.apply({ type: "delete-pod", id });
    if (placement) cluster.apply({ type: "put-pod", pod: { ...pod, nodeName: placement.node.name } });
  });
}

function answers(cluster, podOf) {
  return [0, 1, 2].map((index) => {
    const { verdict, ranking, message, preemption } = decide(cluster, podOf(index));
    const evictions = preemption.map(({ node, victims }) => [node.name, victims.map(({ id }) => id)]);
    return { verdict, message, evictions, ranking: ranking.map(({ node, scores }) => [node.name, scores]) };
  });
}

test("the cached placer picks the nodes that the uncached plan ranks highest, after any changes", () => {
  fc.assert(
    fc.property(fc.oneof({ weight: 3, arbitrary: scenario }, pooled), (given) => {
      const world = start(given);
      play(world, given.steps, (pod) => {
        const { ranking } = decide(world.cluster, pod);
        const top = ranking.filter(({ total }) => total === ranking[0].total).map(({ node }) => node.name);
        const best = world.placer.bestNodes(pod).map(({ name }) => name);
        expect([best[0], best.toSorted()]).toEqual([top[0], top]);
      });
    }),
    { numRuns: 200 },
  );
});

const evictionsOf = (candidate) => candidate && [candidate.node.name, candidate.victims.map(({ id }) => id)];

test("siblings, nominated pods and repeated preemption are placed as without any cache", () => {
  const INDEX = "apps.kubernetes.io/pod-index";
  const seen = { preempted: 0, besideNominee: 0 };
  const extras = fc.record({
    numbered: fc.boolean(),
    avoidsNumber: fc.boolean(),
    nominees: fc.array(fc.tuple(fc.nat(30), fc.nat(2), nodeName), { maxLength: 2 }),
  });
  fc.assert(
    fc.property(fc.oneof({ weight: 3, arbitrary: scenario }, pooled), extras, (given, extra) => {
      const world = start(given);
      const { cluster, placer } = world;
      const reshaped = (pod, changes) => ({
        ...pod,
        shape: makeShape({ ...pod.shape, ...changes }, cluster.controlPlane),
      });
      const podOf = (index, name) => {
        const pod = world.podOf(index, name);
        return extra.numbered ? reshaped(pod, { labels: { ...pod.shape.labels, [INDEX]: name.at(-1) } }) : pod;
      };
      if (extra.avoidsNumber) {
        const term = { labelSelector: { matchLabels: { [INDEX]: "5" } }, topologyKey: "kubernetes.io/os" };
        const terms = [term, { ...term, topologyKey: "kubernetes.io/hostname" }];
        const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } };
        const pod = reshaped(world.podOf(0, "shy"), { spec: { containers: [], affinity } });
        cluster.apply({ type: "put-pod", pod: { ...pod, nodeName: cluster.nodes[0]?.name } });
      }
      let turn = 0;
      play({ ...world, podOf }, given.steps, (pod) => {
        for (const [at, index, nominatedNode] of extra.nominees) {
          const nominee = { ...world.podOf(index, `nominee-${at}`), nominatedNode };
          if (turn === at) cluster.apply({ type: "put-pod", pod: nominee });
          if (turn === at + 4) cluster.apply({ type: "delete-pod", id: nominee.id });
        }
        turn++;
        const { ranking, preemption, compiled } = decide(cluster, pod);
        const expected = ranking[0] ? { node: ranking[0].node, victims: [] } : preemption[0];
        const ties = ranking.filter(({ total }) => total === ranking[0].total).length || preemption.length;
        const placement = placer.place(pod);
        if (compiled.gated) return;
        expect([evictionsOf(placement), placement?.ties ?? 0]).toEqual([evictionsOf(expected), ties]);
        seen.preempted += Number(preemption.length > 0);
        seen.besideNominee += Number(cluster.pods.hasNominations);
      });
    }),
    { numRuns: 200 },
  );
  expect(Math.min(seen.preempted, seen.besideNominee)).toBeGreaterThan(20);
});

test("a changed cluster answers as one rebuilt from scratch", () => {
  fc.assert(
    fc.property(scenario, (given) => {
      const world = start(given);
      play(world, given.steps);
      const rebuilt = new Cluster(world.cluster.controlPlane, world.cluster.capturedKinds);
      for (const pod of world.cluster.pods.all()) rebuilt.apply({ type: "put-pod", pod });
      for (const object of world.cluster.objects.all()) rebuilt.apply({ type: "put", object });
      expect(answers(world.cluster, world.podOf)).toEqual(answers(rebuilt, world.podOf));
    }),
  );
});

test("a trial leaves no trace, and neither does asking", () => {
  fc.assert(
    fc.property(scenario, (given) => {
      const world = start(given);
      const before = answers(world.cluster, world.podOf);
      world.cluster.trial(() => play(world, given.steps));
      expect(answers(world.cluster, world.podOf)).toEqual(before);
    }),
  );
});

test("alike nodes have the same blockers, and every node is in one group", () => {
  let folded = 0;
  fc.assert(
    fc.property(scenario, (given) => {
      const world = start(given);
      const { cluster, podOf } = world;
      play(world, given.steps, () => {
        for (const compiled of [0, 1, 2].map((index) => new CompiledPod(cluster, podOf(index)))) {
          const groups = equivalenceClasses(compiled);
          const told = (node) =>
            compiled
              .blockers(node)
              .map(({ constraint, pods, ...rest }) => [constraint.wanted, rest, pods?.map(({ id }) => id)]);
          expect(
            groups
              .flat()
              .map(({ name }) => name)
              .sort(),
          ).toEqual(cluster.nodes.map(({ name }) => name));
          for (const [first, ...rest] of groups) for (const node of rest) expect(told(node)).toEqual(told(first));
          expect(fitsAnywhere(compiled)).toBe(compiled.feasibleNodes().length > 0);
          folded += groups.filter((group) => group.length > 1 && !compiled.fits(group[0])).length;
        }
      });
    }),
  );
  expect(folded).toBeGreaterThan(100);
});

test("a pod that is not tried again would have found no place", () => {
  let spared = 0;
  fc.assert(
    fc.property(scenario, (given) => {
      const world = start(given);
      play(world, given.steps, (pod) => {
        if (!unschedulableShapes(world.cluster)(pod.shape)) return;
        const { ranking, preemption } = decide(world.cluster, pod);
        expect([ranking.length, preemption.length]).toEqual([0, 0]);
        spared++;
      });
    }),
    { numRuns: 400 },
  );
  expect(spared).toBeGreaterThan(100);
});

test("a pod is tried again once the pod that it avoids has left a cordoned node of the zone", () => {
  const node = (name, unschedulable) => ({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels: { zone: "a" } },
    spec: { unschedulable },
    status: { allocatable: { pods: "10" } },
  });
  const avoiding = [{ labelSelector: { matchLabels: { app: "web" } }, topologyKey: "zone" }];
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: avoiding } };
  const { cluster, placer, podOf } = start({
    objects: [node("cordoned", true), node("open", false)],
    templates: [
      { metadata: { labels: { app: "web" } }, spec: { containers: [] } },
      { metadata: { labels: {} }, spec: { containers: [], affinity } },
    ],
  });
  const [old, waiting] = [{ ...podOf(0, "old"), nodeName: "cordoned" }, podOf(1)];
  cluster.apply({ type: "put-pod", pod: old });
  expect(placer.place(waiting)).toBeUndefined();
  expect(unschedulableShapes(cluster)(waiting.shape)).toBe(true);
  cluster.apply({ type: "delete-pod", id: old.id });
  expect(unschedulableShapes(cluster)(waiting.shape)).toBe(false);
  expect(placer.place(waiting).node.name).toBe("open");
});
