import { closeSync, openSync, renameSync, writeSync } from "node:fs";
import yaml from "js-yaml";

const FORMATS = {
  json: {
    head: '{\n    "apiVersion": "v1",\n    "items": [\n',
    item: (object) => JSON.stringify(object, null, 4).replace(/^/gm, "        "),
    between: ",\n",
    tail: '\n    ],\n    "kind": "List",\n    "metadata": {\n        "resourceVersion": ""\n    }\n}\n',
  },
  yaml: {
    head: "apiVersion: v1\nitems:\n",
    item: (object) =>
      `- ${yaml.dump(object, { noArrayIndent: true, noRefs: true, quotingType: '"', lineWidth: -1 }).trimEnd().replaceAll("\n", "\n  ")}\n`,
    between: "",
    tail: 'kind: List\nmetadata:\n  resourceVersion: ""\n',
  },
};

/** Writes objects as `kubectl get -o json` or `-o yaml` prints them. */
export function writeDump(path, format, objects) {
  const { head, item, between, tail } = FORMATS[format];
  const file = openSync(`${path}.part`, "w");
  let first = true;
  writeSync(file, head);
  for (const object of objects) {
    writeSync(file, (first ? "" : between) + item(object));
    first = false;
  }
  writeSync(file, tail);
  closeSync(file);
  renameSync(`${path}.part`, path);
}
