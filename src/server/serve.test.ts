import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { selfSigned } from "../../test/support/certificate.js";
import { fakeCluster } from "../../test/support/fake-cluster.js";
import { fileWith } from "../../test/support/folder-with.js";
import { containers, deployment, node, pod, running, workload } from "../../test/support/objects.js";
import { runBerth } from "../../test/support/run-berth.js";
import { builtProgram, startServe } from "../../test/support/serve.js";

const program = builtProgram();
const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });
const snapshotOf = (items) => fileWith("cluster.json", JSON.stringify({ apiVersion: "v1", kind: "List", items }));
const edge = deployment("edge", 1, { nodeSelector: { pool: "edge" } });
const cluster = [node("a", { pool: "edge" }), node("b"), ...running(edge, ["a"])];

async function serve(...args) {
  const server = await startServe(program, args, { BERTH_SNAPSHOT_KEY: "a key of enough length" });
  onTestFinished(() => server.stop());
  return server;
}

test("a live cluster's drift reaches the metrics and the map, an outage is told, and SIGTERM is a clean stop", async () => {
  const api = await fakeCluster(cluster);
  const server = await serve("--kubeconfig", api.kubeconfig);
  expect(await server.metrics()).toContain("berth_stale 0");
  expect(await server.metrics()).not.toContain("selector-matches-no-node");

  api.put(node("a", { "example.com/pool": "edge" }));
  const drift = 'berth_findings{rule="selector-matches-no-node",severity="error",namespace="default"} 1';
  await eventually(async () => expect(await server.metrics()).toContain(drift));
  expect((await server.api("map")).nodes[0].marked).toMatchObject([{ name: "edge-abc-0", mark: "stranded" }]);

  const creationTimestamp = new Date(Date.now() - 3_600_000).toISOString();
  api.put(pod("huge", { containers: containers({ cpu: "64" }) }, { namespace: "ops", creationTimestamp }));
  const age = /berth_pending_pod_age_seconds\{cause="pod-too-large",namespace="ops"\} 36\d\d/;
  await eventually(async () => expect(await server.metrics()).toMatch(age));
  expect(await server.metrics()).toMatch(/berth_evaluations_total\{result="partial"\} [1-9]/);
  expect(await server.metrics()).toContain(drift);

  api.setDown(true);
  await eventually(async () => expect(await server.metrics()).toContain("\nberth_stale 1"));
  expect((await server.get("api/v1/findings")).headers.get("Berth-State")).toBe("stale");
  expect((await server.get("readyz")).status).toBe(200);
  expect(await server.stop()).toBe(0);
  expect(server.log.at(-1)).toMatchObject({ level: "info", msg: "stopped" });
});

test("where ReplicaSets cannot be listed, a Deployment's pods are still its own", async () => {
  const api = await fakeCluster(cluster);
  api.state.forbidden.add("ReplicaSet");
  const { workloads, input } = await (await serve("--kubeconfig", api.kubeconfig)).api("map");
  expect(workloads).toMatchObject([{ workload: "Deployment/default/edge", placed: 1 }]);
  expect(input.notes).toEqual([expect.stringContaining("ReplicaSet could not be read")]);
});

test("a watched workload is tied to pods that come after it, as in a snapshot", async () => {
  // A DaemonSet that was rolled back has pods of an earlier generation, and no reason to replace them.
  const agent = workload("DaemonSet", "agent", { priorityClassName: "deleted-since" });
  Object.assign(agent.metadata, { generation: 3, annotations: { "deprecated.daemonset.template.generation": "3" } });
  agent.status = { observedGeneration: 3, updatedNumberScheduled: 1, currentNumberScheduled: 1 };
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "DaemonSet", name: "agent", controller: true }];
  const labels = { app: "agent", "pod-template-generation": "1" };
  const api = await fakeCluster([node("a"), agent]);
  const server = await serve("--kubeconfig", api.kubeconfig);
  api.put(pod("agent-old", { nodeName: "a" }, { labels, ownerReferences }));
  await eventually(async () => expect((await server.api("findings")).input.cluster.pods).toBe(1));
  const { stdout } = await runBerth(["check", "-A", "--kubeconfig", api.kubeconfig, "-o", "json"]);
  const { workloads, findings } = JSON.parse(stdout);
  expect(workloads).toMatchObject([{ scheduled: 1 }]);
  expect(await server.api("findings")).toMatchObject({ workloads, findings });
});

test("the API answers as the commands do, and says what is wrong with a question", async () => {
  const snapshot = snapshotOf([...cluster, workload("DaemonSet", "agent", { nodeSelector: { pool: "edge" } })]);
  const server = await serve("--snapshot", snapshot);
  const command = async (...args) =>
    JSON.parse((await runBerth([...args, "--snapshot", snapshot, "-o", "json"])).stdout);
  expect(await server.api("findings")).toEqual(await command("check", "-A"));
  expect(await (await server.simulate("drain a")).json()).toEqual(await command("simulate", "drain", "a"));
  expect((await server.api("explain?workload=deploy/edge")).workloads[0].winners).toEqual(["a"]);
  expect((await server.api("coverage")).daemonSets[0].gaps).toMatchObject([
    { why: "pending", nodes: ["a"] },
    { why: "scope", nodes: ["b"] },
  ]);

  const refusal = async (answer) => [(await answer).status, (await (await answer).json()).message];
  expect(await refusal(server.get("api/v1/explain"))).toEqual([400, expect.stringContaining('"workload"')]);
  expect(await refusal(server.simulate("drain c"))).toEqual([400, expect.stringContaining("there is no")]);
  expect(await refusal(server.simulate(`apply -f ${snapshot}`))).toEqual([
    400,
    expect.stringContaining("files cannot be read"),
  ]);
  expect(await refusal(server.simulate("#".repeat(2 ** 20)))).toEqual([413, "the body is larger than 1 MiB"]);
});

test("a what-if that runs too long is stopped, while the probes and the webhook answer", async () => {
  const { cert, key } = selfSigned("berth.test");
  const tls = ["--tls-cert", fileWith("tls.crt", cert), "--tls-key", fileWith("tls.key", key), "--webhook-port=0"];
  const server = await serve("--snapshot", snapshotOf(cluster), "--time-limit=4", ...tls);
  const review = (object) =>
    new Promise((resolve, reject) =>
      request(`https://127.0.0.1:${server.webhookPort}/validate`, { method: "POST", ca: cert }, (it) =>
        resolve(json(it)),
      )
        .on("error", reject)
        .end(JSON.stringify({ request: { uid: "1", operation: "CREATE", object } })),
    );
  const typo = deployment("typo", 1, { nodeSelector: { pool: "egde" } });
  const isWarned = async () => expect((await review(typo)).response.warnings[0]).toContain("no node has pool=egde");
  await eventually(isWarned);

  let ended = false;
  const steps = "scale deploy/edge --replicas=100000\nscale deploy/edge --replicas=1\n".repeat(2000);
  const heavy = server.simulate(steps).finally(() => (ended = true));
  let answered = 0;
  for (; !ended; answered++) {
    expect((await server.get("healthz")).status).toBe(200);
    await isWarned();
  }
  expect(answered).toBeGreaterThan(3);
  expect(await (await heavy).json()).toMatchObject({ message: expect.stringContaining("more than 4 s") });
  const next = await (await server.simulate("cordon b")).json();
  expect(next.workloads).toMatchObject([{ desired: 1, scheduled: 1 }]);
});

test.skipIf(process.platform !== "linux")("a worker that dies costs at most one request", async () => {
  const snapshot = snapshotOf(cluster);
  const server = await serve("--snapshot", snapshot);
  expect((await server.simulate("cordon b")).status).toBe(200);
  const workers = readFileSync(`/proc/${server.pid}/task/${server.pid}/children`, "utf8").trim().split(" ");
  expect(workers).toHaveLength(2);
  // They start again from what the main process keeps.
  writeFileSync(snapshot, "{");
  for (const pid of workers) process.kill(Number(pid), "SIGKILL");
  for (const ask of [() => server.simulate("cordon b"), () => server.get("api/v1/explain?workload=deploy/edge")]) {
    expect([200, 500, 503]).toContain((await ask()).status);
    expect((await ask()).status).toBe(200);
  }
});

test("a changed snapshot reaches every worker", async () => {
  const snapshot = snapshotOf(cluster);
  const server = await serve("--snapshot", snapshot);
  expect((await server.simulate("cordon c")).status).toBe(400);
  writeFileSync(snapshot, JSON.stringify({ apiVersion: "v1", kind: "List", items: [...cluster, node("c")] }));
  await eventually(async () => expect((await server.api("map")).nodes).toHaveLength(3));
  expect((await server.simulate("cordon c")).status).toBe(200);
});

test("a snapshot that cannot be read ends the command, with its place", () => {
  const args = [program, "serve", "--port=0", "--snapshot", fileWith("cluster.json", '{\n"kind": ]')];
  expect(spawnSync(process.execPath, args, { encoding: "utf8" })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^error: .*cluster\.json:2: /),
  });
});

test("with a token and a secret, only the probes answer without them", async () => {
  const { cert, key } = selfSigned("berth.test");
  const [token, secret] = ["the-token-of-this-test", "thesecretofthistest"];
  const files = { "tls-cert": cert, "tls-key": key, "token-file": token, "webhook-secret-file": `${secret}\n` };
  const flags = Object.entries(files).map(([flag, text]) => `--${flag}=${fileWith(flag, text)}`);
  const server = await serve("--snapshot", snapshotOf(cluster), "--webhook-port=0", ...flags);
  const status = async (path, headers = {}) => (await server.get(path, { headers })).status;
  expect([await status("healthz"), await status("readyz"), await status("metrics")]).toEqual([200, 200, 401]);
  expect(await status("metrics", { Authorization: `Bearer ${token}` })).toBe(200);

  const posted = (path) =>
    new Promise((resolve, reject) =>
      request(`https://127.0.0.1:${server.webhookPort}${path}`, { method: "POST", ca: cert }, (it) =>
        resolve(it.resume().statusCode),
      )
        .on("error", reject)
        .end(JSON.stringify({ request: { uid: "1" } })),
    );
  expect(await Promise.all(["/validate", "/validate/guess", `/validate/${secret}?timeout=3s`].map(posted))).toEqual([
    404, 404, 200,
  ]);
});

test.each([
  [["--address", "0.0.0.0"], "set BERTH_TOKEN or pass --token-file"],
  [["--deny", "no-room"], "needs both --tls-cert and --tls-key"],
  [["--tls-cert", "a", "--tls-key", "b", "--deny", "no-rom"], "did you mean no-room?"],
  [["--port", "http"], "A port is from 0 to 65535"],
  [["--offline"], "serve needs a cluster"],
])("serve %j is refused before anything listens", async (args, message) => {
  expect(await runBerth(["serve", ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
