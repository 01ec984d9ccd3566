// npm run bench -- [PART ...] [--trace FOLDER] [--small] [--cpu]. Every figure is a ratio within this run;
// docs/performance.md has the method.
import { statSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { PLACEMENTS } from "./cluster-parts.js";
import { editor } from "./editor.js";
import { generateCluster, newDeployments } from "./generate-cluster.js";
import { realScheduler } from "./kube-scheduler.js";
import {
  berth,
  checkAll,
  compare,
  dump,
  flags,
  folder,
  GB,
  LARGEST,
  note,
  report,
  run,
  show,
  snapshotOf,
  SPARSE,
  task,
  TASKS_FILE,
  TENTH,
  wanted,
} from "./measure.js";
import { serve, soak } from "./long-running.js";
import { median } from "./median.js";
import { repository } from "./repository.js";
import { SHAPE_PARTS } from "./shapes.js";
import { size } from "./size.js";
import { trace } from "./trace.js";

const SCHEDULER_SAMPLE = 500;
/** These are asked in seven processes, since one run may be off by a third. */
const QUICK_QUESTIONS = ["explain", "drain", "zone"];

/** Against kube-scheduler's best rate: a pod without an owner gets no default spread constraints. */
async function bare() {
  const ours = median([1, 2, 3].map(() => task("place", dump(SPARSE), "plain", 20, 1000).rate));
  const real = await realScheduler(generateCluster(SPARSE));
  try {
    const { spec } = newDeployments("plain", 1, 1)[0].spec.template;
    const pods = Array.from({ length: 4 * SCHEDULER_SAMPLE }, (_, at) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: `bare-${at}`, namespace: "default" },
      spec,
    }));
    const theirs = pods.length / (await real.secondsFor(pods));
    report(
      "Place 20 × 1000, against bare pods",
      `${show(ours)} against ${show(theirs)} pods/s`,
      ours / theirs,
      "at least",
      100,
    );
  } finally {
    await real.close();
  }
}

const PARTS = {
  async placement() {
    const cases = [
      [20, 1000, 50],
      [2000, 10, 10],
    ].flatMap((size) => Object.keys(PLACEMENTS).map((style) => [style, ...size]));
    const ours = cases.map(([style, count, replicas]) => task("place", dump(SPARSE), style, count, replicas).rate);
    note("loading the same cluster into an API server");
    const real = await realScheduler(generateCluster(SPARSE));
    try {
      for (const [at, [style, count, replicas, target]] of cases.entries()) {
        const theirs = await real.rate(newDeployments(style, count, replicas), SCHEDULER_SAMPLE);
        report(
          `Place ${count} × ${replicas}, ${style}`,
          `${show(ours[at])} against ${show(theirs)} pods/s`,
          ours[at] / theirs,
          "at least",
          target,
        );
      }
    } finally {
      await real.close();
    }
  },

  loading() {
    const [json, yaml] = [dump(LARGEST), dump(LARGEST, "yaml")];
    const split = task("split", json);
    const [fromJson, fromYaml, tenth] = [checkAll(json), checkAll(yaml), checkAll(dump(TENTH))];
    compare(
      `check -A of ${show(statSync(json).size / GB)} GB of JSON, against splitting and parsing`,
      fromJson.seconds,
      split.seconds,
      "at most",
      2.5,
    );
    report("Its memory", "", fromJson.bytes / GB, "at most", 1, " GB");
    compare("The same from YAML, against JSON", fromYaml.seconds, fromJson.seconds, "at most", 3);
    report("Its memory", "", fromYaml.bytes / GB, "at most", 1, " GB");
    compare("Ten times the cluster: time", fromJson.seconds, tenth.seconds, "at most", 12);
    report(
      "Ten times the cluster: memory",
      `${show(fromJson.bytes / GB)} against ${show(tenth.bytes / GB)} GB`,
      fromJson.bytes / tenth.bytes,
      "at most",
      12,
    );
    const loads = [1, 2, 3].map(() => [json, snapshotOf(dump(LARGEST))].map((path) => task("load", path).seconds));
    compare(
      "Loading the JSON dump, against berth's snapshot",
      median(loads.map(([fromDump]) => fromDump)),
      median(loads.map(([, fromSnapshot]) => fromSnapshot)),
      "at least",
      5,
    );
  },

  loaded() {
    const snapshot = snapshotOf(dump(LARGEST));
    const runs = [[], ...Array(6).fill(QUICK_QUESTIONS)].map((only) => ({
      load: task("load", snapshot).seconds,
      times: task("loaded", snapshot, ...only),
    }));
    const load = median(runs.map((it) => it.load));
    const times = { ...runs[0].times };
    for (const name of QUICK_QUESTIONS) {
      const middle = (field) => median(runs.map((it) => it.times[name][field]));
      times[name] = { ...times[name], first: middle("first"), seconds: middle("seconds") };
    }
    const against = (measure, { first, seconds, count }, target) =>
      compare(count > 1 ? `${measure} (the first: ${show(first)} s)` : measure, seconds, load, "at most", target);
    against("Explain one pod, against loading the snapshot", times.explain, 0.05);
    against("Drain one node", times.drain, 0.05);
    compare("The first drain", times.drain.first, load, "at most", 0.1);
    against("Lose a zone: delete its nodes", times.zone, 1);
    against("Survival of every single node", times.survival, 10);
    against("A zone stops answering", times.outage);
    against("Drain a zone, node by node", times.zoneDrain);
  },

  startup() {
    const check = [
      "dist/berth.js",
      "check",
      "examples/harbour/manifests",
      "--snapshot",
      "examples/harbour/cluster.yaml",
      "--fail-on",
      "never",
    ];
    const pairs = Array.from({ length: 21 }, () => [run(check).seconds, run(["-e", "0"]).seconds]);
    const [ours, bare] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
    compare("check of the example, against node -e 0", ours, bare, "at most", 6);
  },

  ...SHAPE_PARTS,
  repository,
  editor,
  size,
  trace,
  bare,
  serve,
  soak,
  anonymize() {
    const take = (...more) => berth("snapshot", "--snapshot", dump(flags.small ? TENTH : LARGEST), ...more).seconds;
    const out = ["--out", join(folder, "taken.json.gz")];
    compare("snapshot --anonymize, against snapshot", take(...out, "--anonymize"), take(...out), "at most", 2);
  },
};

if (!wanted.every((name) => Object.hasOwn(PARTS, name)))
  throw new Error(`the parts are ${Object.keys(PARTS).join(", ")}`);
buildSync({
  entryPoints: ["bench/tasks.ts"],
  outfile: TASKS_FILE,
  bundle: true,
  format: "esm",
  platform: "node",
  packages: "external",
});
console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}\n\n| Measure | Figures | Result | Target | |\n|---|---|---|---|---|`,
);
for (const name of wanted.length > 0 ? wanted : Object.keys(PARTS)) await PARTS[name]();
