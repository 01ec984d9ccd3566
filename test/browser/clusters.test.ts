import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { fakeCluster } from "../support/fake-cluster.js";
import { fileWith } from "../support/folder-with.js";
import { deployment, node, running } from "../support/objects.js";
import { builtProgram, startServe } from "../support/serve.js";
import { named, shows, useBrowser } from "./browser.js";

const program = builtProgram();
const open = useBrowser();
const snapshotOf = (items) => fileWith("cluster.json", JSON.stringify({ apiVersion: "v1", kind: "List", items }));
const edge = deployment("edge", 1, { nodeSelector: { pool: "edge" } });

async function serve(args, env = {}) {
  const server = await startServe(program, args, env);
  onTestFinished(() => server.stop());
  return server;
}

test("behind a token, the page follows the cluster, and says when it cannot", async () => {
  const api = await fakeCluster([node("a", { pool: "edge" }), ...running(edge, ["a"])]);
  const server = await serve(["--kubeconfig", api.kubeconfig], { BERTH_TOKEN: "0123456789abcdef" });
  const page = await open(`${server.url}#/map?workload=Deployment/default/edge`);
  await page.getByLabel("token").fill("0123456789abcdef");
  await page.keyboard.press("Enter");
  await shows(named(page, "article", "a"), "fits");

  api.put(node("a"));
  await shows(named(page, "region", "Verdict"), "No node has pool=edge");
  api.setDown(true);
  await shows(page.getByRole("alert"), "may be out of date since");
  api.setDown(false);
  await shows(page.getByRole("banner"), "Live");
  await server.stop();
  await shows(page.getByRole("alert"), "berth does not answer");
});

test("markup in a label is text, on the page and in the saved file", async () => {
  const text = '</script><img src="x" onerror="throw 1"><!--';
  const snapshot = snapshotOf([node("a", { pool: text }, { taints: [{ key: text, effect: "NoSchedule" }] }), edge]);
  const html = execFileSync(process.execPath, [
    program,
    "check",
    "--snapshot",
    snapshot,
    "--fail-on=never",
    "-o",
    "html",
  ]);
  for (const url of [(await serve(["--snapshot", snapshot])).url, pathToFileURL(fileWith("report.html", html))]) {
    const page = await open(`${url}#/map?group=pool&node=a&workload=Deployment/default/edge`);
    await shows(named(page, "region", "Verdict"), "pool=edge");
    await shows(named(page, "complementary", "Node a"), `pool=${text}`);
    expect(await page.locator("img").count()).toBe(0);
  }
});

test("5,000 nodes are one element each, fold into a few rows, and can be walked with the arrow keys", async () => {
  const nodes = Array.from({ length: 5000 }, (_, at) =>
    node(`n-${String(at).padStart(4, "0")}`, {
      "topology.kubernetes.io/zone": "abc"[at % 3],
      pool: at < 100 ? "edge" : "main",
    }),
  );
  const server = await serve(["--snapshot", snapshotOf([...nodes, ...running(edge, ["n-0000"])])]);
  const page = await open(`${server.url}#/map?workload=Deployment/default/edge`);
  await shows(named(page, "region", "Verdict"), /100 of 5000 nodes.*4,900 stopped by pool=edge/);
  expect(await page.locator(".tiles .blocked").count()).toBe(4900);
  expect(await page.evaluate(() => document.querySelectorAll("*").length)).toBeLessThan(5300);

  await page.locator(".tiles button").first().press("ArrowRight");
  await page.keyboard.press("Enter");
  await shows(page.locator("aside h2"), "n-0003");
  await page.getByText("Matrix and scores").click();
  await expect.poll(() => page.locator("tbody tr").count()).toBe(2);
});
