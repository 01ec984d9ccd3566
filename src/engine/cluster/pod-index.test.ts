import fc from "fast-check";
import { expect, test } from "vitest";
import { loadCluster } from "../controllers/load-cluster.js";
import { makeShape } from "./pod-shape.js";
import { isFinished, isWaiting } from "./pod.js";

const NODES = ["a", "b"];
const APPS = ["web", "db", "cache"];
const name = fc.constantFrom("p", "q", "r", "s", "t");
const put = fc.record({
  name,
  app: fc.nat(APPS.length - 1),
  nodeName: fc.constantFrom(undefined, "gone", ...NODES),
  phase: fc.constantFrom("Pending", "Running", "Succeeded"),
  ready: fc.boolean(),
  terminating: fc.boolean(),
});
const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ put }) },
  { weight: 3, arbitrary: fc.record({ remove: name }) },
  { weight: 2, arbitrary: fc.constantFrom({ begin: true }, { undo: true }) },
);

test("every index answers as a scan would, through nested trials", () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
      const cluster = loadCluster(NODES.map((name) => ({ apiVersion: "v1", kind: "Node", metadata: { name } })));
      const shapes = APPS.map((app) =>
        makeShape(
          { namespace: "default", labels: { app }, owner: { kind: "ReplicaSet", name: app }, spec: { containers: [] } },
          cluster.controlPlane,
        ),
      );
      let model = new Map();
      const trials = [];
      for (const { put, remove, begin, undo } of steps) {
        if (put) {
          const pod = { ...put, id: `Pod/default/${put.name}`, shape: shapes[put.app], createdAt: 0 };
          model.set(pod.id, pod);
          cluster.apply({ type: "put-pod", pod });
        } else if (remove) {
          model.delete(`Pod/default/${remove}`);
          cluster.apply({ type: "delete-pod", id: `Pod/default/${remove}` });
        } else if (begin) trials.push({ saved: new Map(model), end: cluster.beginTrial() });
        else if (undo && trials.length > 0) {
          const { saved, end } = trials.pop();
          end();
          model = saved;
        }
        const { pods } = cluster;
        const holds = (found, isWanted) =>
          expect(found.toSorted((a, b) => a.id.localeCompare(b.id))).toEqual(
            [...model.values()].filter(isWanted).sort((a, b) => a.id.localeCompare(b.id)),
          );
        holds(pods.all(), () => true);
        holds(pods.waiting, isWaiting);
        holds(pods.unsettled(), (it) => !it.ready || it.terminating || it.phase === "Pending");
        holds(cluster.boundTo("gone"), (it) => it.nodeName === "gone");
        for (const node of cluster.nodes) holds(node.pods, (it) => it.nodeName === node.name && !isFinished(it));
        for (const [at, app] of APPS.entries()) {
          holds(pods.ownedBy(`ReplicaSet/default/${app}`), (it) => it.app === at);
          holds(pods.matching("default", [{ key: "app", operator: "In", values: [app] }]), (it) => it.app === at);
        }
        expect([pods.size, pods.waitingCount]).toEqual([model.size, pods.waiting.length]);
      }
    }),
  );
});
