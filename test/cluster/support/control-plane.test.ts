import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { ControlPlane } from "./control-plane.js";
import { FakeKubelet } from "./kubelet.js";
import { until } from "./wait.js";

test("a Deployment becomes ready, survives a restart of the API server, and nothing is left behind", async () => {
  const plane = await ControlPlane.start();
  const kubelet = new FakeKubelet(plane.api).start();
  try {
    const status = { allocatable: { cpu: "4", memory: "8Gi", pods: "10" } };
    await plane.api.create({ apiVersion: "v1", kind: "Node", metadata: { name: "only" }, status });
    await Promise.all([plane.startScheduler(), plane.startControllers(["deployment", "replicaset"])]);
    const created = await plane.kubectl(["create", "deployment", "web", "--image=example.com/web", "--replicas=2"]);
    expect(created).toMatchObject({ status: 0, stderr: "" });
    await until(
      "two ready pods",
      async () => (await plane.api.list("apps/v1", "Deployment"))[0].status.readyReplicas === 2,
    );

    await plane.stop("apiserver");
    await expect(plane.api.list("v1", "Pod")).rejects.toThrow();
    await plane.restart("apiserver");
    expect((await plane.api.list("v1", "Pod")).map((pod) => pod.spec.nodeName)).toEqual(["only", "only"]);
  } finally {
    await kubelet.stop();
    await plane.close();
  }
  expect(existsSync(plane.folder)).toBe(false);
  await expect(plane.api.list("v1", "Pod")).rejects.toThrow(/ECONNREFUSED/);
});
