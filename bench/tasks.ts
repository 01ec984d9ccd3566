// One measurement per process, so that none inherits another's heap. Usage: tasks.js TASK ARG...; prints JSON.
import { closeSync, openSync, readSync } from "node:fs";
import { parseStep } from "../src/analysis/steps/parse-step.js";
import { limitGarbage } from "../src/runtime/limit-garbage.js";
import { openSession } from "../src/session/open-session.js";
import { ZONE, ZONES } from "./cluster-parts.js";
import { newDeployments } from "./generate-cluster.js";
import { median } from "./median.js";

function now() {
  const { user, system } = process.cpuUsage();
  return process.env.BENCH_CLOCK === "cpu" ? (user + system) / 1000 : performance.now();
}

async function timed(work) {
  const start = now();
  const result = await work();
  return { seconds: (now() - start) / 1000, result };
}

const TASKS = {
  /** The least that any reader must do: find the items by kubectl's indentation, and parse each. */
  async split(path) {
    const END = Buffer.from("\n        }");
    const buffer = Buffer.allocUnsafe(8 << 20);
    const file = openSync(path, "r");
    const { seconds, result } = await timed(() => {
      let items = 0;
      for (
        let kept = 0, first = true, read;
        (read = readSync(file, buffer, kept, buffer.length - kept, null)) > 0;
        first = false
      ) {
        const view = buffer.subarray(0, kept + read);
        let at = first ? view.indexOf("[") : 0;
        for (let end; (end = view.indexOf(END, at)) >= 0; at = end + END.length) {
          if (JSON.parse(view.toString("utf8", view.indexOf("{", at), end + END.length)).kind) items++;
        }
        kept = view.copy(buffer, 0, at);
      }
      return items;
    });
    closeSync(file);
    return { seconds, items: result };
  },

  async load(path) {
    return { seconds: (await timed(() => openSession({ snapshots: [path] }))).seconds };
  },

  async place(path, style, count, replicas) {
    const session = await openSession({
      snapshots: [path],
      manifests: [{ objects: newDeployments(style, +count, +replicas) }],
    });
    const { seconds, result } = await timed(() => session.simulate([parseStep(["apply"])]));
    const placed = result.workloads
      .filter(({ workload }) => workload.includes("/new-"))
      .reduce((sum, it) => sum + it.scheduled, 0);
    if (placed !== count * replicas) throw new Error(`only ${placed} of ${count * replicas} pods were placed`);
    return { rate: placed / seconds };
  },

  /** As a worker of `berth serve` runs. `task` gives it such a worker's environment. */
  async loaded(path, ...only) {
    limitGarbage();
    const session = await openSession({ snapshots: [path] });
    const simulate = (...words) => timed(() => session.simulate([parseStep(words)]));
    const spaced = (items) => [1, 2, 3, 4, 5].map((sixth) => items[Math.floor((items.length * sixth) / 6)]);
    const each = async (items, measure) => {
      const times = [];
      for (const item of items) times.push((await measure(item)).seconds);
      return { first: times[0], seconds: median(times), count: times.length };
    };
    const questions = {
      explain: () =>
        each(spaced([...session.state.cluster.pods.all()]), ({ id }) => timed(() => session.explain({ target: id }))),
      drain: () => each(spaced(session.state.cluster.nodes), ({ name }) => simulate("drain", name)),
      zone: () => each(ZONES, (zone) => simulate("delete", "nodes", "-l", `${ZONE}=${zone}`)),
      survival: () => each(["node"], (failure) => simulate("survival", failure, "-A")),
      outage: () => each([ZONES[1]], (zone) => simulate("fail", "nodes", "-l", `${ZONE}=${zone}`)),
      zoneDrain: () => each([ZONES[1]], (zone) => simulate("drain", "-l", `${ZONE}=${zone}`)),
    };
    const results = {};
    for (const [name, ask] of Object.entries(questions))
      if (only.length === 0 || only.includes(name)) results[name] = await ask();
    return results;
  },
};

const [task, ...args] = process.argv.slice(2);
console.log(JSON.stringify(await TASKS[task](...args)));
