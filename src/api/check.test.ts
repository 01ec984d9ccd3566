import { expect, test } from "vitest";
import { fileWith } from "../../test/support/folder-with.js";
import { deployment, node } from "../../test/support/objects.js";
import { check } from "./check.js";

test("a check says how far it is, and stops when the caller gives up", async () => {
  const workloads = Array.from({ length: 40 }, (_, at) => deployment(`web-${at}`, 1));
  const control = new AbortController();
  const told: string[] = [];
  const onProgress = (status) => told.push(status) && status.includes("32 of 40") && control.abort();
  const options = { manifests: [{ objects: workloads }], snapshots: [{ objects: [node("n1")] }] };
  await expect(check({ ...options, onProgress, signal: control.signal })).rejects.toThrow(/aborted/);
  expect(told.at(-1)).toBe("judging workloads: 32 of 40");
});

test.each([
  ["the server refuses it", { replicas: 1, template: { spec: {} } }, "spec.template.spec.containers"],
  ["a field has the wrong type", { ...deployment("web", 1).spec, replicas: "two" }, "spec.replicas"],
])("of two definitions, the error is in the faulty one when %s", async (_, spec, field) => {
  const sound = fileWith("sound.json", JSON.stringify(deployment("web", 1)));
  const faulty = fileWith("faulty.json", JSON.stringify({ ...deployment("web", 1), spec }));
  for (const manifests of [
    [sound, faulty],
    [faulty, sound],
  ]) {
    const { findings } = await check({ manifests, snapshots: [{ objects: [node("n1")] }] });
    const error = findings.find((it) => it.rule === "invalid-manifest" && it.field === field);
    expect(error.location.file).toContain("faulty.json");
  }
});

test("without a cluster, an autoscaler may scale to zero, and no note speaks of a gate that nobody set", async () => {
  const autoscaler = {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name: "web" },
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
      minReplicas: 0,
      maxReplicas: 2,
      metrics: [{ type: "External", external: { metric: { name: "queue" }, target: { type: "Value", value: "1" } } }],
    },
  };
  const { findings, input } = await check({ manifests: [{ objects: [autoscaler] }], offline: true });
  expect(findings).toEqual([]);
  expect(input.notes.join("\n")).not.toContain("HPAScaleToZero");
});
