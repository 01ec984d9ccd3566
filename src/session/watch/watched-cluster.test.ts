import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { fakeCluster } from "../../../test/support/fake-cluster.js";
import { controlPlaneOf } from "../../engine/scheduler/profiles/default-profile.js";
import { deployment, object } from "../../../test/support/objects.js";
import { RESOURCES } from "../../input/client/resources.js";
import { Mirror } from "./mirror.js";
import { WatchedCluster } from "./watched-cluster.js";

const node = (name, labels = {}, beat = "1") => ({
  apiVersion: "v1",
  kind: "Node",
  metadata: { name, labels },
  status: { allocatable: { cpu: "4" }, conditions: [{ type: "Ready", status: "True", lastHeartbeatTime: beat }] },
});
const pod = (name, nodeName) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, namespace: "shop" },
  spec: { nodeName, containers: [{ name: "main", resources: { requests: { cpu: "1" } } }] },
});
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

async function watch(objects, forbidden = [], kinds = ["Node", "Pod", "Service", "NodePool"]) {
  const api = await fakeCluster(objects);
  api.state.forbidden = new Set(forbidden);
  const resources = RESOURCES.filter(({ id }) => kinds.includes(id));
  const watched = await WatchedCluster.connect(await api.connect(), { resources });
  expect(watched.health().state).toBe("syncing");
  const stop = new AbortController();
  const running = watched.run(stop.signal);
  onTestFinished(() => (stop.abort(), running));
  await once(watched, "synced");
  return { api, watched };
}

test("the cluster follows pods that come and go, and replicas share a shape", async () => {
  const { api, watched } = await watch([node("a"), pod("one", "a")]);
  api.put(pod("two", "a"));
  await eventually(() => expect(watched.cluster.node("a").requested[0]).toBe(2000));
  expect(watched.cluster.pods.get("Pod/shop/two").shape).toBe(watched.cluster.pods.get("Pod/shop/one").shape);
  api.remove(pod("one", "a"));
  await eventually(() => expect(watched.cluster.node("a").requested[0]).toBe(1000));
});

test("a heartbeat is no change, and a new label is one", async () => {
  const { api, watched } = await watch([node("a")]);
  const next = once(watched, "change");
  api.put(node("a", {}, "2"));
  api.put(node("a", { pool: "edge" }, "2"));
  expect((await next)[0]).toMatchObject({ change: { object: { metadata: { labels: { pool: "edge" } } } } });
});

test("a Rollout has the template of its workloadRef, whichever comes first, until it is deleted", async () => {
  const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "source" };
  const rollout = object("argoproj.io/v1alpha1", "Rollout", "web", { spec: { replicas: 2, workloadRef } });
  const { api, watched } = await watch([rollout], [], ["Deployment", "Rollout"]);
  const stored = () => watched.cluster.objects.withId("Rollout/default/web");
  for (const pool of ["old", "new"]) {
    api.put(deployment("source", 0, { nodeSelector: { pool } }));
    await eventually(() => expect(stored().spec.template.spec.nodeSelector).toEqual({ pool }));
  }
  api.remove(rollout);
  await eventually(() => expect(stored()).toBeUndefined());
  api.put(deployment("source", 1));
  await once(watched, "change");
  expect(stored()).toBeUndefined();
});

test("an outage makes it stale, and afterwards it has the missed changes and the server's new release", async () => {
  const { api, watched } = await watch([node("a")]);
  api.setDown(true);
  await eventually(() => expect(watched.health().state).toBe("stale"));
  expect(watched.health(600_000).state).toBe("current");
  api.put(node("b"));
  api.state.version = "v1.33.4";
  api.setDown(false);
  await eventually(() => expect(watched.cluster.controlPlane.version).toBe("1.33.4"));
  await eventually(() => expect(watched.cluster.nodes.map(({ name }) => name)).toEqual(["a", "b"]));
  expect(watched.health().state).toBe("current");
});

test("a kind that may not be listed is unknown until it may, and a missing custom kind is known to be empty", async () => {
  const { api, watched } = await watch([], ["Service"]);
  expect(watched.health()).toMatchObject({ state: "current", hiddenKinds: [{ kind: "Service" }] });
  expect(["Service", "NodePool"].map((kind) => watched.cluster.captured(kind))).toEqual([false, true]);
  api.state.forbidden.clear();
  await once(watched, "rebuilt");
  expect(watched.cluster.captured("Service")).toBe(true);
});

test("node ids stay few while nodes come and go, and the load survives the rebuild", async () => {
  const { api, watched } = await watch([node("a"), pod("one", "a")]);
  for (let index = 0; index < 500; index++) {
    api.put(node(`spot-${index}`));
    api.remove(node(`spot-${index}`));
  }
  api.put(node("last"));
  await eventually(() => expect(watched.cluster.node("last")).toBeDefined());
  expect(watched.cluster.nodeSlots).toBeLessThan(100);
  expect(watched.cluster.node("a").requested[0]).toBe(1000);
});

test("the shapes of pods that are gone are forgotten, and those in use are kept", () => {
  const mirror = new Mirror(controlPlaneOf(), new Set());
  const put = (id, run) =>
    mirror.apply({
      type: "put-pod",
      pod: { id, shape: { namespace: "ci", labels: { run }, spec: { containers: [] } } },
    });
  const lasting = put("Pod/ci/lasting", "same").pod.shape;
  for (let run = 0; run < 10_000; run++) put("Pod/ci/build", String(run));
  expect(mirror.shapes.size).toBeLessThanOrEqual(1000);
  expect(put("Pod/ci/twin", "same").pod.shape).toBe(lasting);
});

test("objects hold equal parts once, and stay what they were", () => {
  const mirror = new Mirror(controlPlaneOf(), new Set());
  const withImages = (name, ...sizes) => ({
    ...node(name),
    status: { images: sizes.map((sizeBytes) => ({ names: [`app:${sizeBytes % 10}`], sizeBytes })) },
  });
  const given = [withImages("a", 1, 2), withImages("b", 2, 11), deployment("web"), deployment("api")];
  const held = structuredClone(given).map((object) => mirror.apply({ type: "put", object }).object);
  expect(held).toEqual(given);
  expect(held[1].status.images[0]).toBe(held[0].status.images[1]);
  expect(held[3].spec.template.spec).toBe(held[2].spec.template.spec);
});
