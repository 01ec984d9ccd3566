import { expect, test } from "vitest";
import { deployment, node } from "../../../test/support/objects.js";
import { loadCluster } from "../../engine/controllers/load-cluster.js";
import { findWorkload } from "../../engine/controllers/workload.js";
import { Simulator } from "../../engine/simulator/simulator.js";
import { WorkloadState } from "./workload-state.js";

test.each([1, 3])("each pod keeps its node after a trial that deleted %i of 3", (count) => {
  const web = deployment("web");
  const cluster = loadCluster([node("a"), node("b"), node("c"), { ...web, spec: { ...web.spec, replicas: 3 } }]);
  const simulator = new Simulator(cluster);
  simulator.resume();
  simulator.settle();
  const state = new WorkloadState(simulator, findWorkload(cluster, "Deployment/default/web"));
  cluster.trial(() => state.placed.slice(0, count).forEach(({ id }) => cluster.apply({ type: "delete-pod", id })));
  expect(state.homes.map(({ name }) => name)).toEqual(["a", "b", "c"]);
});
