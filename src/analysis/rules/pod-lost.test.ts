import { expect, test } from "vitest";
import { checkScene } from "../../../test/support/sketches.js";

test.each([
  [0, ["the Job fails for good: the change deletes a Pending pod, and that counts as a failure"]],
  [1, []],
])("a Job with backoffLimit %i loses a pod that has no node", async (backoffLimit, messages) => {
  const spec = { restartPolicy: "Never", nodeSelector: { pool: "none" } };
  const ownerReferences = [{ apiVersion: "batch/v1", kind: "Job", name: "web", controller: true }];
  const { findings } = await checkScene({
    cluster: [
      { kind: "Job", spec: { backoffLimit, template: { spec } } },
      { kind: "Pod", metadata: { name: "web-x", ownerReferences }, spec, status: { phase: "Pending" } },
    ],
    steps: "delete pod/web-x",
  });
  expect(findings.filter(({ rule }) => rule === "pod-lost").map(({ message }) => message)).toEqual(messages);
});
