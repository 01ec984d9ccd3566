import { readdirSync, readFileSync } from "node:fs";
import type { Scene } from "./sketches.js";

const FOLDER = new URL("../../docs/rules/", import.meta.url);

export const PAGE_IDS = readdirSync(FOLDER)
  .filter((name) => name.endsWith(".md") && name !== "README.md")
  .map((name) => name.slice(0, -3));

export function pageOf(id: string): string {
  return readFileSync(new URL(`${id}.md`, FOLDER), "utf8").replaceAll("\r\n", "\n");
}

export function blocksIn(text: string): string[] {
  return [...text.matchAll(/^```yaml\n([^]*?)^```/gm)].map((match) => match[1]!);
}

export function sceneOf(page: string, heading: string): Scene {
  const sections = page.split(/^## /m);
  const section = sections.find((it) => it.startsWith(heading))!;
  const blocks = blocksIn(sections[0]! + section);
  const starting = (comment: string) => blocks.filter((block) => block.startsWith(comment));
  const [cluster, config] = [starting("# in the cluster"), starting("# berth.yaml")];
  const manifests = blocks.filter((block) => !cluster.includes(block) && !config.includes(block));
  const steps = /^```sh\n(berth simulate[^]*?)^```/m.exec(section)?.[1];
  return { steps, cluster: cluster.join("---\n"), manifests: manifests.join("---\n"), config: config.at(-1) };
}
