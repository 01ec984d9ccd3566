import { it } from "vitest";
import { container, expectFindings, node, podTerm, running, spread, web } from "../../../test/support/scenes.js";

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
