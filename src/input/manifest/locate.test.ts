import fc from "fast-check";
import { expect, test } from "vitest";
import { layout, LAYOUTS, values } from "../../../test/support/yaml-samples.js";
import { locate } from "./locate.js";
import type { Location, Part, Path } from "./manifest.js";
import { parseLocatedDocuments, parseManifests, sourceFile } from "./parse.js";

const marked = ({ lineText, column, length }: Location) => lineText.slice(column - 1, column - 1 + length);

const text = `a: 1
---
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata:
    labels: &labels
      app: "web" # why
  spec:
    nodeSelector:
      <<: *labels
      pool: edge
    tolerations:
    - {key: gpu}
    -   key: spot
`;

test.each<[Path, Part, number, string]>([
  [["spec", "nodeSelector", "pool"], "key", 13, "pool"],
  [["spec", "nodeSelector", "pool"], "value", 13, "edge"],
  [["spec", "nodeSelector", "app"], "value", 9, '"web"'],
  [["spec", "nodeSelector"], "value", 11, "nodeSelector"],
  [["spec", "tolerations", 0, "key"], "value", 15, "gpu"],
  [["spec", "tolerations", 1], "key", 16, "key: spot"],
  [["spec", "affinity", "nodeAffinity"], "value", 10, "spec"],
  [[], "key", 5, "apiVersion: v1"],
])("%j has its %s on line %i", (path, part, line, expected) => {
  for (const newline of ["\n", "\r\n"]) {
    const [pod] = parseManifests(sourceFile("a.yaml", text.replaceAll("\n", newline))).manifests;
    const location = locate(pod!, path, part);
    expect([location.line, marked(location)]).toEqual([line, expected]);
  }
});

test("a field of the second of two JSON values on one line has its true column", () => {
  const second = parseLocatedDocuments(sourceFile("a.json", '{"a":1} {"a":22}'))[1]!;
  expect(locate(second, ["a"], "value")).toMatchObject({ file: "a.json", line: 1, column: 14, length: 2 });
});

test("a value is found wherever it is planted, in every layout", () => {
  const step = fc.record({ inList: fc.boolean(), before: values().value, after: values().value });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 4 }), layout, (steps, name) => {
      const value = steps.reduceRight<unknown>(
        (inner, { inList, before, after }) => (inList ? [before, inner, after] : { before, inner, after }),
        987654,
      );
      const [document] = parseLocatedDocuments(sourceFile("a", LAYOUTS[name]!({ value })));
      const path = ["value", ...steps.map(({ inList }) => (inList ? 1 : "inner"))];
      expect(marked(locate(document!, path, "value"))).toBe("987654");
    }),
  );
});
