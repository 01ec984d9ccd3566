import { spawnSync } from "node:child_process";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { builtProgram, startServe } from "../support/serve.js";
import { named, SCREENS, shows, tab, useBrowser, verdict } from "./browser.js";

const HARBOUR = ["-f", "examples/harbour/manifests", "--snapshot", "examples/harbour/cluster.yaml"];
const program = builtProgram();
const open = useBrowser();
let server;
beforeAll(async () => void (server = await startServe(program, HARBOUR)));
afterAll(() => server?.stop());

const explain = (...args) =>
  JSON.parse(spawnSync(process.execPath, [program, "explain", ...HARBOUR, ...args, "-o", "json"]).stdout.toString());

test("for every workload, the page opens the nodes that the command does, and names its winners and causes", async () => {
  const page = await open(server.url);
  const { workloads } = await server.api("map");
  expect(workloads.length).toBe(6);
  const questions = [
    ...workloads.map(({ workload }) => [explain(workload).workloads[0], ""]),
    ...explain("--after-apply").workloads.map((answer) => [answer, "true"]),
  ];
  for (const [{ workload, nodes, winReason, causes }, afterApply] of questions) {
    await page.goto(`${server.url}#/map?workload=${workload}&afterApply=${afterApply}`);
    await shows(verdict(page).locator(".object b"), workload.split("/").at(-1));
    await shows(verdict(page).locator("[aria-current]"), afterApply ? "after the manifests" : "today's cluster");
    const fitting = async () => (await page.locator(".node:is(.fits, .best) header a").allTextContents()).sort();
    await expect.poll(fitting).toEqual(nodes.flatMap((it) => (it.feasible ? it.name : [])).sort());
    for (const text of [winReason ?? "", ...causes.map(({ summary }) => summary)]) await shows(verdict(page), text);
  }
});

describe.each(SCREENS)("on a %s", (_, screen) => {
  const view = (address) => open(`${server.url}#/${address}`, screen);

  test("placement says why tied nodes win, shows every score whole, and says of no new pod that it runs", async () => {
    const page = await view("placement?workload=Deployment/default/timetable");
    await shows(verdict(page), "general-1 and general-2 tie, and lead spot-1");
    await shows(named(page, "list", "Scores"), "200 preferred nodes");
    const isCut = (all) => all.some((it) => it.getBoundingClientRect().right > innerWidth);
    expect(await page.locator(".parts b, .top nav a").evaluateAll(isCut)).toBe(false);
    await page.getByText("One more pod, after the manifests").click();
    await shows(verdict(page), "4 of 4 would be placed");
  });

  test("a cause has its line, its conflict in the matrix, and the true name of its fix", async () => {
    const page = await view("placement?workload=Deployment/default/bookings");
    for (const question of ["One more pod, after the manifests", "Its next pod, in today's cluster"]) {
      await page.getByText(question).click();
      await shows(verdict(page).locator("[aria-current]"), question);
      await shows(verdict(page), /a pod that it must avoid \S+bookings\.yaml:21/);
      await shows(page.locator("th:has(.tag)"), "without a pod with app=bookings");
    }
    await page.goto(`${server.url}#/placement?workload=Deployment/default/tolls`);
    await shows(verdict(page), "Unsafe fix change the toleration");
  });

  test("search finds what a terminal prints", async () => {
    const page = await view("findings");
    for (const text of [
      "manifests/tolls.yaml:20:18",
      "deployment/tolls",
      "deploy/tolls",
      "error[toleration-misses-taint]",
      "change the toleration's value",
    ]) {
      await named(page, "searchbox", "Search findings").fill(text);
      await shows(page.locator("article .object a"), /^tolls$/);
    }
    await tab(page, "Map");
    await named(page, "searchbox", "Find a workload").fill("weather.yaml");
    await shows(named(page, "navigation", "Workloads").locator("b"), /^weather$/);
  });

  test("a workload can be traced by its bare name", async () => {
    await shows(named(await view("trace?target=tolls"), "list", "Stages"), "scheduled");
  });

  test("a pasted manifest with an error stays in the form, with its own line numbers, and can be mended", async () => {
    const page = await view("what-if?steps=cordon gate-1");
    const pod = "apiVersion: v1\nkind: Pod\nmetadata: { name: probe }\nspec: { containers: [{ name: a, image: a }] }";
    const broken = pod.replace("kind: Pod", "kind: Pod: x");
    await named(page, "combobox", "What if I").selectOption("paste");
    const box = named(page, "textbox", "Manifest");
    await box.fill(broken);
    await named(page, "button", "Add step").click();
    await shows(page.getByRole("alert"), "manifest of step 2:2:");
    await tab(page, "Map");
    // The page asks again, and the user is quicker than the answer.
    let release;
    const typed = new Promise((resolve) => (release = resolve));
    await page.route(/\/simulate/, (route) => typed.then(() => route.continue()));
    await box.waitFor({ state: "detached" });
    await Promise.all([page.waitForRequest(/\/simulate/), tab(page, "What if")]);
    expect(await box.inputValue()).toBe(broken);
    await box.fill(pod);
    release();
    await named(page, "button", "Save step 2").click();
    await shows(named(page, "region", "Step 1"), "cordons gate-1");
    await shows(named(page, "region", "Step 2"), "probe");
    await expect.poll(() => box.inputValue()).toBe("");

    await named(page, "button", "Edit step 1").click();
    await page.locator("[name=line]").fill("drain gate-1");
    await named(page, "button", "Save step 1").click();
    await shows(named(page, "region", "Step 1"), "gate-scanner");
    await named(page, "button", "selector-matches-no-node").click();
    await shows(named(page, "complementary", "Rule selector-matches-no-node"), "nodeSelector");
  });

  test("a survival with casualties is not green, and its links keep the earlier steps", async () => {
    const page = await view("what-if?steps=cordon spot-1%0Asurvival");
    await shows(verdict(page), "survive");
    expect(await verdict(page).getAttribute("class")).not.toMatch("good");
    await named(named(page, "region", "Survival").getByRole("row", { name: "gate-scanner" }), "link", "gate-1").click();
    await shows(named(page, "list", "Steps"), /^cordon spot-1 delete nodes gate-1/);
  });

  test("a node opens and closes in place and leaves no history, and a view is found as it was left", async () => {
    const page = await open(`${server.url}#/findings`, { viewport: { ...screen.viewport, height: 420 } });
    const scrolled = () => page.evaluate(() => scrollY + document.querySelector("main").scrollTop);
    await page.locator("article .object a").last().scrollIntoViewIfNeeded();
    const left = await scrolled();
    await page.locator("article .object a").last().click();
    await verdict(page).waitFor();
    expect(await scrolled()).toBe(0);
    await page.locator("main:focus").waitFor();

    await named(page, "link", "general-1").press("Enter");
    const link = named(page, "link", "spot-2");
    await link.focus();
    const top = async () => Math.round((await link.boundingBox()).y / 4);
    const before = await top();
    await page.keyboard.press("Enter");
    await named(page, "complementary", "Node spot-2").waitFor();
    await expect.poll(top).toBe(before);
    await page.evaluate(() => (document.activeElement as HTMLElement).blur());
    await page.keyboard.press("Escape");
    await shows(page.locator("a:focus"), "spot-2");
    await page.locator("aside").waitFor({ state: "detached" });

    await page.goBack();
    await shows(page.locator("h1"), "Findings");
    expect(left).toBeGreaterThan(0);
    expect(await scrolled()).toBe(left);
  });
});
