// What all parts of the benchmark share: their files, the clock, and the rows of the table.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { workerEnvironment } from "../src/runtime/worker-environment.js";
import { hashText } from "../src/util/hash.js";
import { generateCluster } from "./generate-cluster.js";
import { writeDump } from "./write-dump.js";

export const { values: flags, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: { trace: { type: "string" }, cpu: { type: "boolean" }, small: { type: "boolean" } },
});

export const SPARSE = { nodes: 5000, pods: 10_000 };
export const TENTH = { nodes: 500, pods: 15_000 };
export const LARGEST = { nodes: 5000, pods: 150_000 };
export const GB = 1e9;
export const TASKS_FILE = "node_modules/.build/bench/tasks.js";

export const hashOf = (...names) =>
  hashText(names.map((name) => readFileSync(`bench/${name}.ts`, "utf8")).join()).toString(36);

// The dumps take a minute or two to write, so they are kept for as long as the generator is the same.
export const folder = join(tmpdir(), `berth-bench-${hashOf("cluster-parts", "generate-cluster", "write-dump")}`);
mkdirSync(folder, { recursive: true });

export const note = (text) => console.error(`  ... ${text}`);

/** The path of a file of these objects, in the format that its name ends with. */
export function written(name, objects) {
  const path = join(folder, name);
  if (!existsSync(path)) {
    note(`writing ${path}`);
    writeDump(path, name.split(".").at(-1), objects());
  }
  return path;
}

export const dump = (size, format = "json") =>
  written(`${size.nodes}-${size.pods}.${format}`, () => generateCluster(size));

export function task(...args) {
  const env = {
    ...(args[0] === "loaded" ? workerEnvironment() : process.env),
    ...(flags.cpu && { BENCH_CLOCK: "cpu" }),
  };
  return JSON.parse(execFileSync(process.execPath, [TASKS_FILE, ...args.map(String)], { encoding: "utf8", env }));
}

export const REPORTER =
  'data:text/javascript,process.on("exit",()=>console.error("usage",JSON.stringify(process.resourceUsage())))';

export const usageIn = (stderr) => JSON.parse(/usage (.*)/.exec(stderr)?.[1] ?? "{}");

/** A whole process of Node, start to exit. */
export function run(args, { memory = false, statuses = [0] } = {}) {
  const reporter = memory || flags.cpu ? ["--import", REPORTER] : [];
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, [...reporter, ...args], {
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  const elapsed = (performance.now() - start) / 1000;
  if (!statuses.includes(status)) throw new Error(`${args.join(" ")} exited ${status}: ${stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = usageIn(stderr);
  return { seconds: flags.cpu ? (userCPUTime + systemCPUTime) / 1e6 : elapsed, bytes: maxRSS * 1024, stdout };
}

/** Findings are no failure here, but something that was not judged is. */
export const berth = (...args) => run(["dist/berth.js", ...args], { memory: true, statuses: [0, 1] });
export const checkAll = (path) => berth("check", "-A", "--snapshot", path);

const snapshots = new Map();

/** berth's own snapshot of a dump. */
export function snapshotOf(path) {
  if (!snapshots.has(path)) {
    snapshots.set(path, `${path}.snapshot.gz`);
    berth("snapshot", "--snapshot", path, "--out", snapshots.get(path));
  }
  return snapshots.get(path);
}

export const show = (value) => Number(value.toPrecision(3));

export function report(measure, figures, value, bound, target, unit = "×") {
  const holds = bound === "at least" ? value >= target : value <= target;
  if (target !== undefined && !holds) process.exitCode = 1;
  const verdict = target === undefined ? "none |" : `${bound} ${target}${unit} | ${holds ? "holds" : "MISSED"}`;
  console.log(`| ${measure} | ${figures} | ${show(value)}${unit} | ${verdict} |`);
}

export function compare(measure, seconds, baseSeconds, bound, target) {
  report(measure, `${show(seconds)} s against ${show(baseSeconds)} s`, seconds / baseSeconds, bound, target);
}
