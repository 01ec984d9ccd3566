import fc from "fast-check";
import { expect, test } from "vitest";
import { arbitraryCluster, arbitraryPod } from "../../../test/support/arbitrary-cluster.js";
import { releaseOf } from "../../kube/release.js";
import { makeShape } from "../cluster/pod-shape.js";
import { loadCluster } from "../controllers/load-cluster.js";
import { needsOf } from "./node-needs.js";
import { PLUGINS } from "./plugins/index.js";
import { controlPlaneOf } from "./profiles/default-profile.js";

const requests = fc.record(
  { cpu: fc.constantFrom("50m", "3"), memory: fc.constantFrom("1Gi", "70Gi") },
  { requiredKeys: [] },
);
const initContainer = fc.record(
  {
    resources: fc.record({ requests }),
    restartPolicy: fc.constant("Always"),
    restartPolicyRules: fc.constant([{ action: "RestartAllContainers" }]),
    ports: fc.constant([{ containerPort: 80, hostPort: 80 }]),
  },
  { requiredKeys: [] },
);
const rareFields = fc.record(
  {
    initContainers: fc.array(initContainer, { maxLength: 2 }),
    resources: fc.record({ requests }),
    overhead: requests,
    hostNetwork: fc.boolean(),
    hostUsers: fc.boolean(),
  },
  { requiredKeys: [] },
);

function answers(plugin, context) {
  const { nodes } = context.cluster;
  const { constraints = [], ...filter } = plugin.filter?.(context) ?? {};
  const scorer = plugin.scorer?.(context);
  const scores = scorer && nodes.map((node) => scorer.score(node));
  if (scorer?.addScores) {
    const sums = new Int32Array(context.cluster.nodeSlots).fill(1);
    scorer.addScores(
      Int32Array.from(nodes, ({ id }) => id),
      3,
      sums,
    );
    expect(nodes.map(({ id }) => sums[id])).toEqual(scores.map((score) => 1 + 3 * score));
  }
  return {
    filter,
    verdicts: constraints.map((it) => [
      it.key,
      it.path,
      it.wanted,
      nodes.map((node) => it.check(node) || it.observe(node)),
    ]),
    scores,
  };
}

test("a plugin that is shared between pods says of their needs what it says of each whole pod", () => {
  const pods = fc.array(fc.tuple(arbitraryPod, rareFields), { minLength: 4, maxLength: 4 });
  fc.assert(
    fc.property(arbitraryCluster, pods, fc.constantFrom("1.31", "1.34", "1.37"), (objects, given, version) => {
      const cluster = loadCluster(objects, controlPlaneOf(releaseOf(version)));
      const [profile] = cluster.controlPlane.profiles;
      for (const [{ metadata, spec }, rare] of given) {
        const source = { namespace: "default", labels: metadata.labels, spec: { ...spec, ...rare } };
        const shape = makeShape(source, cluster.controlPlane);
        for (const plugin of [...PLUGINS.values()].filter(({ readsOnlyNeeds }) => readsOnlyNeeds)) {
          const whole = answers(plugin, { cluster, profile, pod: { id: "Pod/default/p", name: "p", shape } });
          expect(answers(plugin, { cluster, profile, pod: needsOf(cluster, shape).pod })).toEqual(whole);
          expect(whole.byId ?? whole.scores).toEqual(whole.scores);
        }
      }
    }),
  );
});

test("pods that differ in name, labels and image have the same needs, and one with another request has not", () => {
  const cluster = loadCluster([]);
  const needs = (name, cpu) => {
    const containers = [{ name, image: name, resources: { requests: { cpu } } }];
    return needsOf(
      cluster,
      makeShape({ namespace: name, labels: { name }, spec: { containers } }, cluster.controlPlane),
    );
  };
  expect(needs("web", "1")).toBe(needs("api", "1"));
  expect(needs("web", "1")).not.toBe(needs("web", "2"));
});
