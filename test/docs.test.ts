import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import * as library from "../src/api/index.js";

const read = (page) => readFileSync(page, "utf8").replaceAll("\r\n", "\n");
const pages = [
  "README.md",
  "CHANGELOG.md",
  ...["docs", "examples"].flatMap((top) => readdirSync(top, { recursive: true }).map((name) => join(top, name))),
].filter((name) => name.endsWith(".md"));

/** The commands in a page's console blocks, each with the output that the page shows. */
function commandsOf(page) {
  return [...read(page).matchAll(/^```console\n([^]*?)^```/gm)].flatMap(([, block]) =>
    block
      .replaceAll(/ \\\n +/g, " ")
      .split(/^\$ /m)
      .slice(1)
      .map((text) => ({ line: text.slice(0, text.indexOf("\n")), shown: text.slice(text.indexOf("\n") + 1) })),
  );
}

/** With no PATH, so that the examples are known to need no other program. */
function node(cwd, ...args) {
  const env = { COLUMNS: "80", NO_COLOR: "1", KUBECONFIG: "/dev/null", PATH: "" };
  return spawnSync(process.execPath, args, { cwd, env, encoding: "utf8" });
}

function berth(cwd, line) {
  expect(line).toMatch(/^berth /);
  return node(cwd, resolve("dist/berth.js"), ...line.split(" ").slice(1));
}

function copyOfShop() {
  const folder = mkdtempSync(join(tmpdir(), "berth-docs-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync("examples/shop", folder, { recursive: true });
  return folder;
}

/** A line of three dots stands for any lines. */
function patternOf(shown) {
  const parts = shown.split(/^\.\.\.\n/m).map((part) => part.replaceAll(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return new RegExp(`^${parts.join("(?:.*\\n)*")}$`);
}

test("the README shows what the built program really prints", () => {
  const [cd, check] = commandsOf("README.md");
  expect(check.line).toBe("berth check .");
  expect(berth(resolve(cd.line.replace("cd ", "")), check.line)).toMatchObject({
    stdout: check.shown,
    stderr: "",
    status: 1,
  });
});

test("the tutorial's commands, run in order, print what it shows", { timeout: 240_000 }, () => {
  const folder = copyOfShop();
  const commands = commandsOf("docs/tutorial.md");
  expect(commands.length).toBeGreaterThan(5);
  let last;
  for (const { line, shown } of commands) {
    if (line === "echo $?") expect(`${last.status}\n`).toBe(shown);
    else {
      last = berth(folder, line);
      expect(last.stdout, `${line}\n${last.stderr}`).toMatch(patternOf(shown));
    }
  }
});

test("the library's example runs", () => {
  const folder = copyOfShop();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(resolve("."), join(folder, "node_modules/kube-berth"), "junction");
  const [, program, shown] = /```js\n([^]*?)```\n+```text\n([^]*?)```/.exec(read("docs/library.md"));
  expect(node(folder, "--input-type=module", "-e", program)).toMatchObject({ stdout: shown, status: 0 });
});

test("the library's page names every export", () => {
  const page = read("docs/library.md");
  expect(Object.keys(library).filter((name) => !new RegExp(`\`${name}[\`(]`).test(page))).toEqual([]);
});

test("the rule index lists every rule once, with the summary from its page", () => {
  const index = read("docs/rules/README.md").replaceAll("\n  ", " ");
  const listed = index.match(/^- \[.*/gm);
  const wanted = library.rules().rules.map(({ id, summary }) => `- [${id}](${id}.md): ${summary}`);
  expect(listed.sort()).toEqual(wanted.sort());
});

/** As GitHub makes them from headings. */
function anchorsOf(page) {
  const headings = read(page)
    .replaceAll(/^```[^]*?^```/gm, "")
    .match(/(?<=^#+ ).*/gm);
  return headings.map((text) =>
    text
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every link within the manual leads to a file, and to a heading that it has", () => {
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const readme = read("README.md");
  const topics = readdirSync("docs").filter((name) => name.endsWith(".md"));
  expect(topics.filter((name) => !readme.includes(`](docs/${name})`))).toEqual([]);
});
