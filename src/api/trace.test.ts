import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../test/support/folder-with.js";
import { labelled, namespace, NODES, policy, served, service, traceIn } from "../../test/support/network-objects.js";
import { containers, deployment, given, object, workload } from "../../test/support/objects.js";
import { runBerth } from "../../test/support/run-berth.js";
import { openSession } from "../session/open-session.js";
import { trace } from "./trace.js";

const LISTENING = { containers: containers({}, { ports: [{ name: "http", containerPort: 8080 }] }) };
const WEB = [served("web-1", "10.0.0.1"), service("web", { clusterIP: "10.96.0.5" })];

test("tracing manifests leaves the cluster as it was", async () => {
  const session = await openSession(given([...NODES, ...WEB], [deployment("client", 2), policy("deny")]));
  const state = () => [...session.state.cluster.pods.all(), ...session.state.cluster.objects.all()];
  const before = state();
  const first = session.trace({ target: "svc/web", from: "deploy/client" });
  expect(first.verdict).toBe("blocked");
  expect(state()).toEqual(before);
  expect(session.trace({ target: "svc/web", from: "deploy/client" })).toEqual(first);
});

test.each([
  ["svc/web", [WEB[0]], "services"],
  ["svc/web", [WEB[1]], "pods"],
  ["pod/web-1", [WEB[0]], "services"],
  ["ing/web", WEB, "ingresses"],
])("%s in a dump that lacks a kind is unknown, with the line that captures it (%#)", async (target, objects, kinds) => {
  const result = await trace({ ...given([...NODES, ...objects]), target });
  expect(result).toMatchObject({ verdict: "unknown", capture: `kubectl get ${kinds} -A -o json` });
});

test("in a dump without NetworkPolicies, a Service is reachable only until a client is named", async () => {
  const question = { ...given([...NODES, ...WEB, served("web-2", "10.0.0.2")]), target: "svc/web" };
  const capture = "kubectl get networkpolicies -A -o json";
  const anyone = await trace(question);
  expect(anyone).toMatchObject({ verdict: "reachable", capture });
  const ingress = anyone.paths[0].steps.at(-1)!;
  expect(ingress).toMatchObject({ stage: "ingress", status: "skipped" });
  for (const { summary } of [anyone, ingress]) expect(summary).toMatch(/NetworkPolicies were not judged.*--from/);
  expect(await trace({ ...question, from: "pod/web-2" })).toMatchObject({ verdict: "unknown", capture });
});

test("a policy that lets nobody in blocks a Service, with no client named", async () => {
  const { verdict } = await trace({ ...given([...NODES, ...WEB, policy("deny")]), target: "svc/web" });
  expect(verdict).toBe("blocked");
});

test.each(["Deployment", "StatefulSet", "DaemonSet"])(
  "without a cluster, the pods of a %s count as placed",
  async (kind) => {
    const objects = [workload(kind, "web", LISTENING, kind === "DaemonSet" ? {} : { replicas: 2 }), service("web")];
    const { verdict, paths } = await trace({ manifests: [{ objects }], offline: true, target: "svc/web" });
    expect([verdict, paths[0].endpoints.length]).toEqual(["reachable", kind === "DaemonSet" ? 1 : 2]);
  },
);

test("an address stands for its Service or pod", async () => {
  expect((await traceIn(WEB, "10.96.0.5:80")).target).toBe("Service/default/web");
  expect((await traceIn(WEB, "10.0.0.1")).target).toBe("Pod/default/web-1");
});

test.each([
  ["svc/wbe", {}, "did you mean Service/default/web?"],
  ["node/n1", {}, "name a pod, a workload, a Service"],
  ["a b", {}, "cannot trace"],
  ["svc/web", { port: "70000" }, "is not a port"],
  ["svc/web", { from: "10.0.0.0/8" }, "one address"],
  ["svc/web", { from: "svc/web" }, "takes a pod, a workload or an address"],
])("%s with %j is refused", async (target, question, message) => {
  await expect(traceIn(WEB, target, question)).rejects.toThrow(message);
});

test("the command shows the path, points at the policy's line and exits 1", async () => {
  const folder = await folderWith({
    "cluster.json": JSON.stringify({
      kind: "List",
      apiVersion: "v1",
      items: [...NODES, ...WEB, served("probe", "10.0.0.2")],
    }),
    "policy.json": JSON.stringify(policy("web"), null, 1),
  });
  const line = ["trace", "svc", "web", "--from", "pod/probe", "--snapshot", join(folder, "cluster.json")];
  const blocked = await runBerth([...line, "-f", join(folder, "policy.json")]);
  expect(blocked.status).toBe(1);
  expect(blocked.stdout).toContain("service/web from pod/probe: blocked.");
  expect(blocked.stdout).toMatch(/✗ ingress {4}no policy lets probe in to web-1 on 8080\/TCP[^]*policy.json:9/);

  const unknown = await runBerth([...line, "--fail-on", "warning"]);
  expect(unknown.status).toBe(1);
  expect(unknown.stdout).toContain("kubectl get networkpolicies -A -o json");
});

test("a snapshot keeps all that a trace reads", async () => {
  const stuck = served("db-0", undefined, {
    status: {
      phase: "Pending",
      conditions: [],
      containerStatuses: [{ name: "app", state: { waiting: { reason: "ContainerCreating" } } }],
    },
  });
  const backend = { service: { name: "web", port: { number: 80 } } };
  const items = [
    ...NODES,
    served("web-1", "10.0.0.1", { hostname: "web-1", subdomain: "web" }),
    served("probe", "10.0.0.2", { namespace: "ops", dnsConfig: { searches: ["default.svc.cluster.local"] } }),
    stuck,
    object("v1", "Event", "e", {
      type: "Warning",
      involvedObject: { kind: "Pod", name: "db-0" },
      reason: "FailedMount",
      message: 'MountVolume.SetUp failed for volume "tls" : secret "db" not found',
      count: 3,
    }),
    namespace("ops", { team: "ops" }),
    {
      ...service("web", { type: "LoadBalancer", externalTrafficPolicy: "Local", trafficDistribution: "PreferClose" }),
      status: { loadBalancer: { ingress: [{ ip: "192.0.2.9" }] } },
    },
    policy("web", {
      ingress: [{ from: [{ namespaceSelector: labelled({ team: "ops" }) }, { ipBlock: { cidr: "203.0.113.0/24" } }] }],
    }),
    object("networking.k8s.io/v1", "Ingress", "shop", { spec: { defaultBackend: backend } }),
    object("gateway.networking.k8s.io/v1", "HTTPRoute", "shop", {
      spec: { rules: [{ backendRefs: [{ name: "web", port: 80 }] }] },
    }),
    workload("DaemonSet", "kube-flannel-ds"),
  ];
  const folder = await folderWith({ "dump.json": JSON.stringify({ kind: "List", apiVersion: "v1", items }) });
  const [dump, saved] = ["dump.json", "saved.json"].map((name) => join(folder, name));
  expect(await runBerth(["snapshot", "--snapshot", dump, "--out", saved])).toMatchObject({ status: 0 });
  for (const question of [
    { target: "pod/db-0" },
    { target: "web", from: "Pod/ops/probe" },
    { target: "web-1.web", from: "Pod/ops/probe" },
    { target: "svc/web", from: "203.0.113.7" },
    { target: "ing/shop" },
    { target: "httproute/shop" },
  ]) {
    const answer = async (path) => ({ ...(await trace({ snapshots: [path], ...question })), input: null });
    expect(await answer(saved)).toEqual(await answer(dump));
  }
});

test("a bare name is a Service first, then a workload, and for a client only a DNS name", async () => {
  const options = given([...NODES, ...WEB], [deployment("web"), deployment("worker")]);
  expect((await trace({ ...options, target: "web" })).target).toBe("web");
  expect((await trace({ ...options, target: "worker" })).target).toBe("Deployment/default/worker");
  expect((await trace({ ...options, target: "worker", from: "deploy/web" })).paths[0].steps).toMatchObject([
    { stage: "dns", status: "failed" },
  ]);
});
