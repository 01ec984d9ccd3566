import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { checkScene, type Scene } from "../../../test/support/sketches.js";
import { RULES } from "./index.js";

const FOLDER = new URL("../../../docs/rules/", import.meta.url);
const ids = readdirSync(FOLDER)
  .filter((name) => name.endsWith(".md") && name !== "README.md")
  .map((name) => name.slice(0, -3));

function blocksIn(text: string): string[] {
  return [...text.matchAll(/^```yaml\n([^]*?)^```/gm)].map((match) => match[1]!);
}

function sceneOf(page: string, heading: string): Scene {
  const sections = page.split(/^## /m);
  const section = sections.find((it) => it.startsWith(heading))!;
  const blocks = blocksIn(sections[0]! + section);
  const starting = (comment: string) => blocks.filter((block) => block.startsWith(comment));
  const [cluster, config] = [starting("# in the cluster"), starting("# berth.yaml")];
  const manifests = blocks.filter((block) => !cluster.includes(block) && !config.includes(block));
  const steps = /^```sh\n(berth simulate[^]*?)^```/m.exec(section)?.[1];
  return { steps, cluster: cluster.join("---\n"), manifests: manifests.join("---\n"), config: config.at(-1) };
}

it("has a page for every rule, and a rule for every page", () => {
  expect(ids.toSorted()).toEqual(RULES.map(({ id }) => id).sort());
});

describe.each(ids)("the page of %s", (id) => {
  const page = readFileSync(new URL(`${id}.md`, FOLDER), "utf8").replaceAll("\r\n", "\n");

  it("has the common form", () => {
    const [title, summary] = page.split("\n\n");
    expect(title).toBe(`# ${id}`);
    expect(summary).toMatch(/^[^#]+\.$/);
    expect(page.match(/^## .*/gm)).toEqual(["## Bad", "## Good", "## Repair"]);
    expect(blocksIn(page).flatMap((block) => block.split("\n").filter((line) => line.length > 76))).toEqual([]);
  });

  it("shows a bad example that raises the rule", async () => {
    const { findings } = await checkScene(sceneOf(page, "Bad"));
    expect(findings.map(({ rule }) => rule)).toContain(id);
  });

  it("shows a good example that raises neither the rule nor any error", async () => {
    const { findings } = await checkScene(sceneOf(page, "Good"));
    expect(findings.filter(({ rule, severity }) => rule === id || severity === "error")).toEqual([]);
  });
});
