// The memory of `serve` and `schedule`, with that of their child processes.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { freePorts } from "../test/cluster/support/control-plane.js";
import { until } from "../test/cluster/support/wait.js";
import { nodeObject, ownedBy, POOLS, ZONES } from "./cluster-parts.js";
import { generateCluster } from "./generate-cluster.js";
import { standInApi } from "./stand-in-api.js";
import {
  checkAll,
  dump,
  flags,
  folder,
  GB,
  LARGEST,
  report,
  REPORTER,
  usageIn,
  show,
  snapshotOf,
  TENTH,
} from "./measure.js";

/** With `collects`, each sample follows a garbage collection. */
function start(args, { collects = false } = {}) {
  const log = join(folder, `${args[0]}-memory.jsonl`);
  writeFileSync(log, "");
  const probe = [`--require=${resolve("bench/memory-probe.cjs")}`, ...(collects ? ["--expose-gc"] : [])];
  const child = spawn(process.execPath, [...probe, "dist/berth.js", ...args, "--log-level=error"], {
    env: { ...process.env, BENCH_LOG: log, BENCH_EVERY_MS: collects ? "3000" : "500" },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const samples = () =>
    readFileSync(log, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const latest = (some) => [...new Map(some.map((it) => [it.pid, it])).values()];
  return {
    stop: () => child.kill() && once(child, "exit"),
    /** A new sample of each process, the first process first. */
    async memory() {
      const before = samples();
      const pids = latest(before).map(({ pid }) => pid);
      const fresh = await until(
        "a memory sample",
        async () => {
          const found = latest(samples().slice(before.length));
          return found.length >= Math.max(1, pids.length) && found;
        },
        120,
      );
      return fresh.sort((a, b) => Number(b.pid === child.pid) - Number(a.pid === child.pid));
    },
  };
}

export async function serve() {
  const size = flags.small ? TENTH : LARGEST;
  const path = dump(size);
  await serveAgainst("a snapshot", ["--snapshot", snapshotOf(path)], checkAll(path).bytes);
  const api = await standInApi(generateCluster(size));
  try {
    const live = [`--kubeconfig=${api.kubeconfig}`];
    await serveAgainst("a live cluster", live, await peakOf(["check", "-A", ...live]));
  } finally {
    api.close();
  }
}

/** As `berth` of measure.ts, which would block the stand-in API server. */
async function peakOf(args) {
  const { stderr } = await promisify(execFile)(
    process.execPath,
    ["--import", REPORTER, "dist/berth.js", ...args, "--fail-on=never"],
    { maxBuffer: 2 ** 30 },
  );
  return usageIn(stderr).maxRSS * 1024;
}

async function serveAgainst(what, source, check) {
  const [port] = await freePorts(1);
  const server = start(["serve", ...source, `--port=${port}`]);
  const ask = (route, init?) =>
    fetch(`http://127.0.0.1:${port}/${route}`, init).then(
      ({ ok }) => ok,
      () => false,
    );
  const row = async (measure, target?) => {
    const each = (await server.memory()).map(({ peak }) => peak);
    const figures = `${each.map((it) => show(it / GB)).join(" + ")} against ${show(check / GB)} GB`;
    report(measure, figures, each.reduce((sum, it) => sum + it) / check, "at most", target);
  };
  try {
    await until("the first evaluation", () => ask("readyz"), 600);
    await row(`Peak memory of serve and its worker on ${what}, against check -A`, 1.5);
    const body = JSON.stringify({ steps: "drain general-0001" });
    if (!(await ask("api/v1/simulate", { method: "POST", headers: { "content-type": "application/json" }, body })))
      throw new Error("the what-if failed");
    await row("With the what-if worker");
  } finally {
    await server.stop();
  }
}

const BATCH = 500;

/** Pods come and go in batches. Every ten have an owner, labels and an image that were never seen before. */
export async function soak() {
  const total = flags.small ? 12_000 : 48_000;
  const api = await standInApi(
    Array.from({ length: 100 }, (_, at) => nodeObject(`n${at}`, POOLS[0], ZONES[at % 3], [])),
  );
  const common = [`--kubeconfig=${api.kubeconfig}`, "--port=0"];
  const programs = [
    start(["serve", ...common], { collects: true }),
    start(["schedule", ...common, "--scheduler-name=default-scheduler", "--kube-api-qps=0"], { collects: true }),
  ];
  const podOf = (at) => {
    const app = `app-${Math.floor(at / 10)}`;
    const ownerReferences = ownedBy("ReplicaSet", app);
    return {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: `pod-${at}`, namespace: "default", uid: `uid-${at}`, labels: { app }, ownerReferences },
      spec: {
        containers: [{ name: "main", image: app, resources: { requests: { cpu: `${10 + (at % 500) - (at % 10)}m` } } }],
      },
      status: { phase: "Pending" },
    };
  };
  const heaps = [];
  try {
    await until("both watches", async () => api.watches.size >= 2, 120);
    for (let done = 0; done < total;) {
      for (const pod of [...api.pods.values()].slice(0, -BATCH)) api.send("DELETED", pod);
      for (const last = done + BATCH; done < last; done++) api.send("ADDED", podOf(done));
      await until("the bindings", async () => [...api.pods.values()].every(({ spec }) => spec.nodeName), 300);
      if (done % (total / 6) !== 0) continue;
      // Leaves the worker time to catch up.
      await sleep(1000);
      heaps.push((await Promise.all(programs.map((it) => it.memory()))).flat().map(({ heap }) => heap / 1e6));
    }
  } finally {
    await Promise.all(programs.map((it) => it.stop()));
    api.close();
  }
  ["serve", "its worker", "schedule"].forEach((name, at) => {
    const own = heaps.map((each) => each[at]);
    const growth = Math.max(...own.slice(3)) / Math.max(...own.slice(0, 3));
    const measure = `Heap of ${name} over ${total} pods: second half against first`;
    report(measure, `${own.map(show).join(", ")} MB`, growth, "at most", 1.1);
  });
}
