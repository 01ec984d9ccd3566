import fc from "fast-check";
import { expect, test } from "vitest";
import { node, object, pod } from "../../../test/support/claim-fixtures.js";
import { Simulator } from "../simulator/simulator.js";
import { loadCluster } from "./load-cluster.js";

const daemonSet = (cpu, spec = {}, more = {}) =>
  object("apps/v1", "DaemonSet", "agent", {
    metadata: { namespace: "default" },
    spec: {
      selector: { matchLabels: { app: "agent" } },
      template: {
        metadata: { labels: { app: "agent" } },
        spec: { containers: [{ name: "main", image: "agent", resources: { requests: { cpu } } }], ...spec },
      },
      ...more,
    },
  });

test("a rollout that reads only its front does what one that reads every node does", () => {
  const nodes = fc.array(
    fc.record({ cpu: fc.constantFrom("1", "2", "4", "4", "4", "4"), tainted: fc.nat(9), broken: fc.nat(9) }),
    { minLength: 3, maxLength: 20, size: "max" },
  );
  const width = fc.constantFrom(1, 2, 3, "30%");
  let updated = 0;
  fc.assert(
    fc.property(nodes, width, fc.boolean(), (given, most, surges) => {
      const roll = (readsAll) => {
        const objects = given.map(({ cpu }, at) => node(`n${at}`, { allocatable: { cpu } }));
        const cluster = loadCluster([...objects, pod("bystander")]);
        if (readsAll) cluster.pods.watch = () => {};
        const simulator = new Simulator(cluster);
        simulator.applyManifests([{ object: daemonSet("1") }]);
        simulator.settle();
        given.forEach(({ tainted, broken }, at) => {
          const spec = { taints: [{ key: "kept", effect: "NoSchedule" }] };
          if (tainted === 5) simulator.apply({ type: "put", object: { ...objects[at], spec } });
          if (broken === 5) for (const it of cluster.boundTo(`n${at}`)) simulator.loseContact(it);
        });
        const rollingUpdate = surges ? { maxSurge: most, maxUnavailable: 0 } : { maxUnavailable: most };
        simulator.applyManifests([{ object: daemonSet("2", {}, { updateStrategy: { rollingUpdate } }) }]);
        simulator.settle();
        return simulator.events.map(({ type, pod, reason }) => [type, pod.name, pod.nodeName, reason]);
      };
      const events = roll(false);
      expect(events).toEqual(roll(true));
      updated += events.filter((event) => event[3] === "rolled-out").length;
    }),
  );
  expect(updated).toBeGreaterThan(300);
});
