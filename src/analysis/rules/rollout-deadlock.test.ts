import { it } from "vitest";
import {
  container,
  expectFindings,
  node,
  ownedBy,
  pod,
  podTerm,
  requests,
  running,
  spread,
  web,
} from "../../../test/support/scenes.js";

it("is an error when this change starts the rollout, and names the port", async () => {
  await expectFindings(
    {
      cluster: running(["node-a", "node-b", "node-c"], container({ ports: [{ containerPort: 80, hostPort: 80 }] })),
      manifests: [web(container({ ports: [{ containerPort: 80, hostPort: 80 }] }, "web:2"), { replicas: 3 })],
    },
    /^error rollout-deadlock .*hostPort 80/,
  );
});

it("names a quota that has no room for the extra pod", async () => {
  await expectFindings(
    {
      cluster: [{ kind: "ResourceQuota", metadata: { name: "team" }, spec: { hard: { pods: 2 } } }],
      manifests: [web()],
    },
    /^warning rollout-deadlock .*next rollout.*ResourceQuota team/,
  );
});

it("sees a DaemonSet that surges onto its own port", async () => {
  await expectFindings(
    {
      manifests: [
        web(container({ ports: [{ containerPort: 80, hostPort: 80 }] }), {
          kind: "DaemonSet",
          updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
        }),
      ],
    },
    /^warning rollout-deadlock DaemonSet.*hostPort 80/,
  );
});

it("sees a spread that leaves the extra pod only a closed zone", async () => {
  await expectFindings(
    { cluster: [node("node-c", {}, ["dedicated=batch"])], manifests: [web(spread())] },
    /^warning rollout-deadlock .*zone=c.*nodeTaintsPolicy/,
  );
});

it("says nothing when an old pod may go first", async () => {
  await expectFindings({
    manifests: [web(podTerm("podAntiAffinity", "web"), { replicas: 3, strategy: { type: "Recreate" } })],
  });
});

it.each([
  ["OnDelete", { type: "OnDelete" }, "2 old pods stay"],
  ["a rolling update without surge", { type: "RollingUpdate" }, "the rollout stops"],
])("leaves a DaemonSet with %s to the quota that keeps it off a node", async (_, updateStrategy, ending) => {
  const set = (image) => web(container({}, image), { kind: "DaemonSet", updateStrategy });
  const own = { labels: { app: "web" }, ...ownedBy("DaemonSet", "web") };
  await expectFindings(
    {
      cluster: [
        { kind: "ResourceQuota", metadata: { name: "team" }, spec: { hard: { pods: 2 } } },
        set("web:1"),
        ...["node-a", "node-b"].map((nodeName) => pod(`web-${nodeName}`, { ...container({}), nodeName }, own)),
      ],
      manifests: [set("web:2")],
    },
    new RegExp(`^error pod-refused DaemonSet.*ResourceQuota team.*${ending}`),
  );
});

it("names the quota, not maxSurge, when old pods may go and the new ones need more", async () => {
  const strategy = { rollingUpdate: { maxUnavailable: 1, maxSurge: 0 } };
  await expectFindings(
    {
      cluster: [
        { kind: "ResourceQuota", metadata: { name: "team" }, spec: { hard: { "requests.cpu": "300m" } } },
        ...running(["node-a", "node-b", "node-c"], requests({ cpu: "100m" }), { strategy }),
      ],
      manifests: [web(requests({ cpu: "200m" }), { replicas: 3, strategy })],
    },
    /^error pod-refused .*ResourceQuota team.*the rollout stops/,
  );
});
