import fc from "fast-check";
import { expect, test } from "vitest";
import { draftOf } from "./pod.js";

test("a draft has every field of its pod", () => {
  const basics = { id: "Pod/a/b", name: "b", shape: {}, phase: "Pending", ready: false, createdAt: 1 };
  const more = {
    nodeName: "n",
    pinnedTo: "n",
    nominatedNode: "n",
    terminating: true,
    finalizers: ["f"],
    startedAt: 0,
    doubt: "d",
    ips: [],
    annotations: {},
    status: {},
    object: {},
  };
  fc.assert(
    fc.property(fc.subarray(Object.entries(more), { maxLength: 2 }), fc.boolean(), (fields, simulated) => {
      const pod = { ...basics, simulated, ...Object.fromEntries(fields) };
      expect(draftOf(pod)).toEqual(pod);
    }),
  );
});
