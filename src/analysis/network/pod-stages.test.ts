import { expect, test } from "vitest";
import { served, service, told, traceIn, UNREADY } from "../../../test/support/network-objects.js";
import { deployment, node, object, pod, running } from "../../../test/support/objects.js";

const STARTED = { phase: "Pending", startTime: "2026-01-01T00:00:00Z", ...UNREADY };
const waiting = (reason, more = {}) => [{ name: "app", ready: false, state: { waiting: { reason } }, ...more }];
const creating = served("web", undefined, { status: { ...STARTED, containerStatuses: waiting("ContainerCreating") } });
const withStatus = (status, spec = {}) => served("web", "10.0.0.1", { status: { ...UNREADY, ...status }, ...spec });
const event = (reason, lastTimestamp = "2026-01-01T00:01:00Z") =>
  object("v1", "Event", reason, {
    involvedObject: { kind: "Pod", name: "web" },
    reason,
    message: "the\ndetail",
    lastTimestamp,
  });
const down = {
  ...node("n1"),
  status: { conditions: [{ type: "Ready", status: "Unknown", message: "stopped posting" }] },
};
const claimed = {
  ...creating,
  spec: { ...creating.spec, volumes: [{ name: "v", persistentVolumeClaim: { claimName: "data" } }] },
};

test.each([
  ["scheduled: it has no node | no node has pool=x", [pod("web", { nodeSelector: { pool: "x" } })]],
  ["scheduled: it is held back by quota", [pod("web", { schedulingGates: [{ name: "quota" }] })]],
  ["kubelet: the kubelet refused it: OutOfcpu", [withStatus({ phase: "Failed", reason: "OutOfcpu" })]],
  ["kubelet: there is no node n9", [withStatus({}, { nodeName: "n9" })]],
  ["kubelet: n1 is not ready | condition Ready is Unknown: stopped posting", [down, withStatus({})]],
  [
    "kubelet: the kubelet on n1 has not reported",
    [served("web", undefined, { status: { phase: "Pending", conditions: [] } })],
  ],
  ["volumes: a volume cannot be mounted | event FailedMount: the detail", [creating, event("FailedMount")]],
  ["volumes: a volume cannot be attached", [creating, event("FailedAttachVolume"), event("FailedMount")]],
  ["volumes: claim data is not bound", [claimed, object("v1", "PersistentVolumeClaim", "data")]],
  [
    "sandbox: its sandbox cannot be created",
    [creating, event("FailedMount"), event("FailedCreatePodSandBox", "2026-01-01T00:02:00Z")],
  ],
  [
    "sandbox: it has no sandbox and no IP yet",
    [
      { ...creating, metadata: { ...creating.metadata, creationTimestamp: "2026-02-01T00:00:00Z" } },
      event("FailedMount"),
    ],
  ],
  [
    "images: example.com/app:1 cannot be pulled: ImagePullBackOff",
    [withStatus({ ...STARTED, containerStatuses: waiting("ImagePullBackOff") })],
  ],
  [
    "init: init container app is in CrashLoopBackOff",
    [withStatus({ ...STARTED, initContainerStatuses: waiting("CrashLoopBackOff") })],
  ],
  [
    "running: container app is in CreateContainerConfigError",
    [withStatus({ ...STARTED, containerStatuses: waiting("CreateContainerConfigError") })],
  ],
  [
    "running: container app is in CrashLoopBackOff | it last exited with code 137 (OOMKilled); restarts: 4",
    [
      withStatus({
        containerStatuses: waiting("CrashLoopBackOff", {
          restartCount: 4,
          lastState: { terminated: { exitCode: 137, reason: "OOMKilled" } },
        }),
      }),
    ],
  ],
  ["running: it was ended: Evicted", [withStatus({ phase: "Failed", reason: "Evicted" })]],
  [
    "ready: container app does not pass its readiness probe | event Unhealthy",
    [withStatus({ containerStatuses: [{ name: "app", ready: false, state: { running: {} } }] }), event("Unhealthy")],
  ],
  ["ready: its readiness gate lb is not passed", [withStatus({}, { readinessGates: [{ conditionType: "lb" }] })]],
  [
    "ready: it is terminating",
    [served("web", "10.0.0.1", { metadata: { deletionTimestamp: "2026-01-01T00:00:00Z" } })],
  ],
  [
    "services: no Service selects it, though service/front was probably meant to",
    [served("web", "10.0.0.1"), service("front", { selector: { app: "webb" } })],
  ],
  ["services: no such port", [served("web", "10.0.0.1"), service("web", { ports: [{ port: 80, targetPort: "www" }] })]],
])("the one stage that fails is %s", async (expected, objects) => {
  const result = await traceIn(objects, "pod/web");
  expect(result.paths[0].steps.filter(({ status }) => status === "failed")).toHaveLength(1);
  expect(told(result)).toContain(`\n${expected}`);
  expect(result.verdict).toBe(expected.startsWith("services") ? "no-endpoints" : "blocked");
});

test("a healthy pod passes every stage, and its Services are named", async () => {
  const { verdict, paths } = await traceIn([served("web", "10.0.0.1"), service("web")], "pod/web");
  expect(verdict).toBe("reachable");
  expect(paths[0].steps.map(({ status }) => status)).toEqual(Array(10).fill("ok"));
  expect(paths[0].steps.at(-1).summary).toBe("an endpoint of service/web");
});

test("a stuck pod in a dump without events says how to capture them", async () => {
  expect((await traceIn([creating], "pod/web")).capture).toBe("kubectl get events -A -o json");
});

test("a workload's pods are grouped by where they stop, the stopped ones first", async () => {
  const objects = running(deployment("web", 3), ["n1", "n2", "n3"]);
  objects.push({ ...objects.pop(), status: { phase: "Running", ...UNREADY } });
  const { verdict, summary, paths } = await traceIn(objects, "deploy/web");
  expect([verdict, summary]).toEqual(["partly", "for 1 of 3 pods, it is not ready"]);
  expect(paths.map(({ pods }) => pods.length)).toEqual([1, 2]);
});

test("a manifest's pods are traced from admission on", async () => {
  const ask = (spec) => traceIn([], "deploy/web", {}, [deployment("web", 1, spec)]);
  expect(told(await ask({ priorityClassName: "system-node-critical", priority: 1 }))).toMatch(/^blocked\nadmitted: /);
  expect((await ask({ nodeName: "n2" })).paths[0].steps[1].summary).toBe(
    "placed on n2 by nodeName, past the scheduler",
  );
});
