import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";

const pages = ["README.md", ...readdirSync("docs", { recursive: true }).map((name) => join("docs", name))].filter(
  (name) => name.endsWith(".md"),
);

test("the README shows what the built program really prints", () => {
  const [, folder, command, output] = /```console\n\$ cd (.*)\n\$ berth (.*)\n([^]*?)```/.exec(
    readFileSync("README.md", "utf8"),
  );
  const args = [resolve("dist/berth.js"), ...command.split(" "), "--fail-on", "never", "--no-color"];
  expect(
    execFileSync(process.execPath, args, { cwd: folder, encoding: "utf8", env: { ...process.env, COLUMNS: "80" } }),
  ).toBe(output);
});

test("every link within the manual leads to a file", () => {
  const broken = pages.flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g)]
      .filter(([, target]) => !existsSync(join(dirname(page), target)))
      .map(([, target]) => `${page}: ${target}`),
  );
  expect(broken).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const readme = readFileSync("README.md", "utf8");
  const topics = readdirSync("docs").filter((name) => name.endsWith(".md"));
  expect(topics.filter((name) => !readme.includes(`](docs/${name})`))).toEqual([]);
});
