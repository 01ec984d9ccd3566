import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { folderWith } from "../../../test/support/folder-with.js";
import { deployment, running } from "../../../test/support/objects.js";
import { runBerth } from "../../../test/support/run-berth.js";
import { apart, budget, nodes, ZONE } from "../../../test/support/what-if.js";

const items = [
  ...nodes("a1", "a2", "b1"),
  ...running(deployment("web", 2, apart("web")), ["a1", "b1"]),
  ...running(deployment("api", 2), ["a2", "b1"]),
  budget("web", { minAvailable: 1 }),
];

async function setUp() {
  const folder = await folderWith({
    "cluster.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    "plan/api.json": JSON.stringify(deployment("api", 5)),
    "plan/steps.txt": "kubectl apply -f api.json\ndrain a1\n",
    "plan/wrong.txt": "drain a1\ndrain a3\n",
  });
  const path = (name) => join(folder, name);
  const run = (line, snapshot = "cluster.json") =>
    runBerth([
      "simulate",
      ...line.split(" ").map((word) => (word[0] === "@" ? path(word.slice(1)) : word)),
      "--snapshot",
      path(snapshot),
    ]);
  return { run, json: async (line, snapshot) => JSON.parse((await run(`${line} -o json`, snapshot)).stdout) };
}

describe("berth simulate", () => {
  it("answers in its first line, within 80 columns, and exits 1 when something breaks", async () => {
    const { stdout, status } = await (await setUp()).run(`drain -l ${ZONE}=a --ignore-daemonsets`);
    expect(stdout.split("\n")[0]).toBe("Breaks: deployment/web ends with 1 of 2 pods.");
    expect(stdout).toMatch(/deployment\/web +2\/2 +1\/2 +1 +1 Pending/);
    expect(stdout).toContain("deployment/api: 1 evicted from a2 → b1");
    expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
    expect(status).toBe(1);
  });

  it("gives -f and -l to the verb", async () => {
    const { json, run } = await setUp();
    expect((await json("apply -f @plan/api.json")).workloads[0]).toMatchObject({ desired: 5, scheduled: 5 });
    expect((await json("delete -f @plan/api.json")).workloads[0]).toMatchObject({ desired: 0, scheduled: 0 });
    expect((await json("delete pods -l app=api")).steps[0].workloads).toMatchObject([{ lowestReady: 0 }]);
    expect(await run("drain a1 -f @plan/api.json")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("no step uses"),
    });
  });

  it("plays a file of steps, whose paths start at its own folder", async () => {
    const { run } = await setUp();
    expect((await run("--steps @plan/steps.txt")).stdout).toMatch(
      /Step 1: apply -f api.json[^]*2\/2 +5\/5[^]*Step 2: drain a1/,
    );
    expect(await run("--steps @plan/wrong.txt")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("wrong.txt:2: there is no node a3"),
    });
  });

  it("saves an ending from which the next simulation goes on", async () => {
    const { json } = await setUp();
    const first = await json(`drain -l ${ZONE}=a --save @after.json.gz`);
    const second = await json("uncordon a1", "after.json.gz");
    expect(second.workloads.map(({ before }) => before.scheduled)).toEqual(
      first.workloads.map(({ scheduled }) => scheduled),
    );
    expect(second.workloads.map(({ scheduled }) => scheduled)).toEqual([2, 2]);
  });

  it.each([
    ["drain a2", /^\*\*\w+: [^]*\| deployment\/api \| .* \| 1 evicted from a2 → a1 \|/],
    ["survival", /\| Workload \| Ready \| Any node \| Any zone \|/],
    ["capacity deploy/web", /^\*\*1 more replica of deployment\/web fits/],
  ])("writes Markdown for %s", async (line, expected) => {
    expect((await (await setUp()).run(`${line} -o markdown`)).stdout).toMatch(expected);
  });
});
