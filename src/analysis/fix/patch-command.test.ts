import { expect, test } from "vitest";
import { object } from "../../../test/support/objects.js";
import { patchCommand } from "./patch-command.js";

const patchOf = (before, after) =>
  JSON.parse(patchCommand(...[before, after].map((spec) => object("v1", "Service", "web", { spec }))).at(-1));

test("a change within a list's item leaves the rest of the list unnamed", () => {
  expect(patchOf({ list: [{ a: 1 }, { a: 2, b: 3 }] }, { list: [{ a: 1 }, { a: 4, b: 3 }] })).toEqual([
    { op: "replace", path: "/spec/list/1/a", value: 4 },
  ]);
});

test("items are appended at the end and removed by their place", () => {
  expect(patchOf({ list: [1] }, { list: [1, 2] })).toEqual([{ op: "add", path: "/spec/list/-", value: 2 }]);
  expect(patchOf({ list: [1, 2, 3, 4] }, { list: [1, 3] }).map(({ op, path }) => op + path)).toEqual([
    "remove/spec/list/1",
    "remove/spec/list/2",
  ]);
});

test("a key with a slash or a tilde is escaped", () => {
  expect(patchOf({}, { "a/b~c": "x" })).toEqual([{ op: "add", path: "/spec/a~1b~0c", value: "x" }]);
});
