import { expect, test } from "vitest";
import { runBerth } from "../../../test/support/run-berth.js";

test.each([
  ["ch", "check :4"],
  ["__", ":4"],
  ["fix --uns", "--unsafe :4"],
  ["check --fail-on ", "error warning info never :4"],
  ["check --fail-on=w", "--fail-on=warning :4"],
  ["check -o gi", "github gitlab :4"],
  ["check -o sarif=", ":0"],
  ["check --snapshot ", ":0"],
  ["check -n ", ":4"],
  ["check -n check a.yaml ", ":0"],
  ["rules selector-matches-no-n", "selector-matches-no-node :4"],
  ["completion ", "bash zsh fish :4"],
  ["completion bash ", ":4"],
])("`berth %s` goes on with %s", async (line, answer) => {
  const { stdout } = await runBerth(["__complete", "--", ...line.split(" ")]);
  expect(stdout.trim().replaceAll("\n", " ")).toBe(answer);
});

test("an unknown shell is a usage error", async () => {
  expect(await runBerth(["completion", "csh"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("bash, zsh, fish"),
  });
});
