import { it } from "vitest";
import { applied } from "../../../test/support/objects.js";
import { completed } from "../../../test/support/sketches.js";
import { container, expectFindings, ownedBy, pod, POOL, running, web } from "../../../test/support/scenes.js";

it("is an error when a StatefulSet's mended template cannot reach its Pending pod", async () => {
  await expectFindings(
    {
      cluster: [web({ nodeSelector: { [POOL]: "generl" } }, { kind: "StatefulSet" })],
      manifests: [web({ nodeSelector: { [POOL]: "general" } }, { kind: "StatefulSet" })],
    },
    /^error rollout-held .*web-0.*Pending/,
  );
});

it("is a warning for a paused Deployment", async () => {
  await expectFindings(
    { cluster: running(["node-a", "node-b"]), manifests: [web(container({}, "web:2"), { paused: true })] },
    /^warning rollout-held .*paused/,
  );
});

it.each([
  ["going back keeps the pod that was not yet replaced", container({}, "web:1"), /1 of 2 replicas can get/],
  ["a third template reaches no pod", container({}, "web:3"), /0 of 2 replicas can get/],
  [
    "the old image with a new toleration is a third template",
    { tolerations: [{ key: "gpu" }] },
    /0 of 2 replicas can get/,
  ],
])("in a StatefulSet's stuck rollout, %s", async (_, wanted, count) => {
  const broken = container({ resources: { requests: { cpu: 64 } } }, "web:2");
  const member = (name, revision, spec) =>
    pod(name, spec, { labels: { app: "web", "controller-revision-hash": revision }, ...ownedBy("StatefulSet", "web") });
  const cluster = [
    {
      ...web(broken, { kind: "StatefulSet" }),
      status: { currentRevision: "web-1", updateRevision: "web-2" },
    },
    member("web-0", "web-1", { ...container({}), nodeName: "node-a" }),
    member("web-1", "web-2", broken),
  ].map((it) => applied(completed(it)));
  await expectFindings(
    { cluster, manifests: [web(wanted, { kind: "StatefulSet" })] },
    new RegExp(`^error rollout-held .*web-1.*Pending.*${count.source}`),
  );
});
