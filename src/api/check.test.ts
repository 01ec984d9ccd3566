import { expect, test } from "vitest";
import { deployment, node } from "../../test/support/objects.js";
import { check } from "./check.js";

test("a check says how far it is, and stops when the caller gives up", async () => {
  const workloads = Array.from({ length: 40 }, (_, at) => deployment(`web-${at}`, 1));
  const control = new AbortController();
  const told: string[] = [];
  const onProgress = (status) => told.push(status) && status.includes("16 of 40") && control.abort();
  const options = { manifests: [{ objects: workloads }], snapshots: [{ objects: [node("n1")] }] };
  await expect(check({ ...options, onProgress, signal: control.signal })).rejects.toThrow(/aborted/);
  expect(told.at(-1)).toBe("judging workloads: 16 of 40");
});
