import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CLUSTER, PROD, project } from "../../test/support/fix-scenes.js";
import { containers, object, workload } from "../../test/support/objects.js";
import { layout, LAYOUTS } from "../../test/support/yaml-samples.js";
import { check } from "./check.js";
import { fix } from "./fix.js";

const spread = (name, topologyKey) => [
  { maxSkew: 1, topologyKey, whenUnsatisfiable: "DoNotSchedule", labelSelector: { matchLabels: { app: name } } },
];
const apart = (name) => ({
  podAntiAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [
      { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: name } } },
    ],
  },
});

/** Parts of a pod spec, most with a fault. Several in one pod hide and hinder each other. */
const TRAITS = [
  () => ({ nodeSelector: { pool: "edge" } }),
  () => ({ nodeSelector: { pool: "prod" } }),
  () => ({ nodeSelector: { "example.com/pool": "Edge", Zone: "a" } }),
  () => ({ nodeSelector: { "example.com/pool": "prod" } }),
  () => ({ nodeSelctor: { "example.com/pool": "general" } }),
  () => ({ tolerations: [{ ...PROD, value: "production" }] }),
  () => ({ containers: containers({ cpu: "3" }) }),
  () => ({ containers: containers(undefined, { tolerations: [PROD] }) }),
  (name) => ({ topologySpreadConstraints: spread(name, "zone") }),
  (name) => ({ topologySpreadConstraints: spread(name, "Zone") }),
  (name) => ({ affinity: apart(name) }),
];

const sketch = fc.record({
  kind: fc.constantFrom("Deployment", "Deployment", "StatefulSet", "DaemonSet"),
  replicas: fc.integer({ min: 1, max: 4 }),
  traits: fc.subarray(TRAITS, { minLength: 1, maxLength: 3 }),
  selects: fc.constantFrom(undefined, "app", "App"),
});

function objectsOf({ kind, replicas, traits, selects }, at) {
  const name = `app-${at}`;
  const spec = Object.assign({}, ...traits.map((trait) => trait(name)));
  const service = object("v1", "Service", name, { spec: { selector: { [selects]: name }, ports: [{ port: 80 }] } });
  return [workload(kind, name, spec, kind === "DaemonSet" ? {} : { replicas }), ...(selects ? [service] : [])];
}

function textOf(objects, form, asList) {
  const plain = JSON.parse(JSON.stringify(objects));
  if (asList) return LAYOUTS[form]({ apiVersion: "v1", kind: "List", items: plain });
  return plain.map(LAYOUTS[form]).join(/json|minified/.test(form) ? "\n" : "\n---\n");
}

const counts = (findings) =>
  ["error", "warning", "info"].map((severity) => findings.filter((it) => it.severity === severity).length);

test("fixes keep a file parseable, leave what they say they leave, make it better, and converge in one run", async () => {
  const { options, folder, read } = project({}, CLUSTER);
  let changed = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(sketch, { minLength: 1, maxLength: 3 }),
      layout,
      fc.boolean(),
      fc.boolean(),
      async (sketches, form, asList, unsafe) => {
        const text = textOf(sketches.flatMap(objectsOf), form, asList);
        writeFileSync(join(folder, "all.yaml"), text);
        const before = await check(options);
        const report = await fix({ ...options, unsafe, write: true });
        const written = read("all.yaml");
        const after = await check(options);

        expect(after.input.manifests).toBe(before.input.manifests);
        const brief = ({ rule, object: id, message, location }) => [rule, id, message, location];
        expect(report.remaining.map(brief)).toEqual(after.findings.map(brief));
        expect(report.fixed.every((it) => it.fix.safe || unsafe)).toBe(true);
        expect(written !== text).toBe(report.fixed.length > 0);
        const firstChange = counts(after.findings)
          .map((count, at) => count - counts(before.findings)[at])
          .find(Boolean);
        if (report.written) expect(firstChange).toBeLessThan(0);
        if (form === "crlf" && asList) expect(written).not.toMatch(/[^\r]\n/);
        if (/json|minified/.test(form) && asList) expect(JSON.parse(written).kind).toBe("List");

        expect((await fix({ ...options, unsafe, write: true })).fixed).toEqual([]);
        expect(read("all.yaml")).toBe(written);
        changed += Number(report.written);
      },
    ),
    { numRuns: Number(process.env.RUNS ?? 40) },
  );
  expect(changed).toBeGreaterThan(15);
}, 600_000);
