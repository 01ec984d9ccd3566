import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { layout, LAYOUTS, simpleKey, values } from "../../../test/support/yaml-samples.js";
import { editValue } from "./edit-value.js";
import { applyEdits, type Edit } from "./edit.js";
import type { Path } from "./manifest.js";
import { parseDocuments, parseLocatedDocuments, parseManifests, sourceFile } from "./parse.js";

const edited = (text: string, ...edits: Edit[]) => applyEdits(parseLocatedDocuments(sourceFile("a", text))[0]!, edits);
const at = (dotted: string): Path => dotted.split(".").map((step) => (/^\d$/.test(step) ? Number(step) : step));
const set = (path: string, value: unknown): Edit => ({ op: "set", path: at(path), value });
const append = (path: string, value: unknown): Edit => ({ op: "append", path: at(path), value });
const remove = (path: string): Edit => ({ op: "remove", path: at(path) });
const rename = (path: string, key: string): Edit => ({ op: "rename", path: at(path), key });
const move = (path: string, to: string): Edit => ({ op: "move", path: at(path), to: at(to) });

describe("an edit changes only what it must", () => {
  test.each<[string, string, Edit, string]>([
    ["a value keeps its comment", "a:   old  # why\n", set("a", "new"), "a:   new  # why\n"],
    ["a value keeps its quotes", "a: 'old'\n", set("a", "it's"), "a: 'it''s'\n"],
    ["YAML 1.1 booleans get quotes", "a: yes\n", set("a", "yes"), 'a: "yes"\n'],
    ["base 60 gets quotes", "a: x\n", set("a", "12:30"), 'a: "12:30"\n'],
    ["an empty value is filled", "a: # why\nb: 1\n", set("a", 2), "a: 2 # why\nb: 1\n"],
    ["a key keeps its quotes", '"a": 1\n', rename("a", "x.io/a"), '"x.io/a": 1\n'],
    [
      "parents follow the file's indentation",
      "a:\n    b: 1\n",
      set("a.c.d", 2),
      "a:\n    b: 1\n    c:\n        d: 2\n",
    ],
    ["line ends stay, and so does a missing last one", "a: 1\r\nb: 2", set("c", 3), "a: 1\r\nb: 2\r\nc: 3"],
    ["a new list follows the file's lists", "a:\n- 1\n", append("b", { c: 1, d: 2 }), "a:\n- 1\nb:\n- c: 1\n  d: 2\n"],
    ["an empty list grows into a block", "a: [] # why\n", append("a", { b: 1 }), "a: # why\n  - b: 1\n"],
    ["a flow list stays one", 'a: ["x"]\n', append("a", "z"), 'a: ["x", "z"]\n'],
    ["trailing commas stay", "{\n  a: 1, # why\n}\n", set("b", 2), "{\n  a: 1, # why\n  b: 2,\n}\n"],
    ["JSON stays JSON", '{\n\t"a": 1\n}', set("b.c", "x"), '{\n\t"a": 1,\n\t"b": {\n\t\t"c": "x"\n\t}\n}'],
    ["minified JSON stays small", '{"a":1}', set("b", [1]), '{"a":1,"b":[1]}'],
    ["the last member takes its comma along", '{\n  "a": 1,\n  "b": 2\n}', remove("b"), '{\n  "a": 1\n}'],
    ["the dash goes to the next key", "a:\n- b: 1\n  c: 2\n", remove("a.0.b"), "a:\n- c: 2\n"],
    ["a neighbour's comment stays", "a: 1 # of a\n# of b\nb: 2\n", remove("a"), "# of b\nb: 2\n"],
    ["an emptied mapping is not null", "a:\n  b: 1\nc: 2\n", remove("a.b"), "a: {}\nc: 2\n"],
    ["a duplicate goes too", "a: 1\nb: 2\na: 3\n", remove("a"), "b: 2\n"],
    ["items that stay keep their text", "a:\n- 1\n- 'x' # why\n", set("a", ["x"]), "a:\n- 'x' # why\n"],
    [
      "a merged value is overridden",
      "a: &a {b: 1}\nc:\n  <<: *a\n",
      set("c.b", 2),
      "a: &a {b: 1}\nc:\n  <<: *a\n  b: 2\n",
    ],
    [
      "a moved field takes its comments along",
      "a:\n- b: 1\n  c: # one\n  - 'x' # two\n  d: 2\n",
      move("a.0.c", "c"),
      "a:\n- b: 1\n  d: 2\nc: # one\n- 'x' # two\n",
    ],
  ])("%s", (_, before, edit, after) => expect(edited(before, edit)).toBe(after));

  test("an item of a List in a later document is found", () => {
    const text = "a: 1\n---\nkind: List\nitems:\n- {apiVersion: v1, kind: Pod, metadata: {name: a}}\n---\nb: 2\n";
    const [pod] = parseManifests(sourceFile("a", text)).manifests;
    expect(applyEdits(pod!, [set("metadata.name", "b")])).toBe(text.replace("name: a", "name: b"));
  });
});

test.each<[string, string, Edit]>([
  ["an anchor that is used elsewhere", "a: &x {b: 1}\nc: *x\n", set("a.b", 2)],
  ["an alias", "a: &x {b: 1}\nc: *x\n", set("c.b", 2)],
  ["a merged key", "c:\n  <<: {b: 1}\n", remove("c.b")],
  ["a key that exists", "a: 1\nb: 2\n", rename("a", "b")],
  ["a scalar as a parent", "a: 1\n", set("a.b", 2)],
  ["a gap in a list", "a: [1]\n", set("a.5", 2)],
])("an edit is refused at %s", (_, text, edit) => expect(edited(text, edit)).toBeUndefined());

function pathsOf(value: unknown, path: Path = []): Path[] {
  if (typeof value !== "object" || value === null) return [path];
  const step = (key: string) => (Array.isArray(value) ? Number(key) : key);
  return [path, ...Object.entries(value).flatMap(([key, child]) => pathsOf(child, [...path, step(key)]))];
}

test("every edit that has a meaning is made, in every layout, and the file then reads as the edited value", () => {
  const { value, mapping } = values();
  const choices = fc.record({ op: fc.nat(5), from: fc.nat(), to: fc.nat(), key: simpleKey, value });
  fc.assert(
    fc.property(mapping, layout, choices, (content, name, choice) => {
      const text = LAYOUTS[name]!({ first: 1, content });
      // Blank lines after such a scalar belong to it, so an edit beside it may rightly be refused.
      fc.pre(!/[|>]\d?\+/.test(text));
      const [original] = parseDocuments(sourceFile("a", text));
      const paths = pathsOf(original).slice(2);
      const path = paths[choice.from % paths.length]!;
      const edits: Edit[] = [
        { op: "set", path, value: choice.value },
        { op: "set", path: [...path, choice.key, "deeper"], value: choice.value },
        { op: "append", path, value: choice.value },
        { op: "remove", path },
        { op: "rename", path, key: choice.key },
        { op: "move", path, to: [...paths[choice.to % paths.length]!, "moved"] },
      ];
      const expected = editValue(original, edits[choice.op]!);
      const result = edited(text, edits[choice.op]!);
      expect(result && parseDocuments(sourceFile("a", result))[0], text).toEqual(expected);
      if (result && name === "crlf") expect(result).not.toMatch(/[^\r]\n/);
      if (result && name === "json") expect(JSON.parse(result)).toEqual(expected);
    }),
    { numRuns: Number(process.env.RUNS ?? 600) },
  );
});
