import { afterAll, expect, test } from "vitest";
import { explain } from "../../../src/api/index.js";
import { familiesOf, generate } from "../generators/scenario.js";
import { DEFAULT_RELEASE } from "../support/programs.js";
import { compare, describe, type Explain } from "./compare.js";
import { Recorder } from "./recorder.js";
import { shrink } from "./shrink.js";

const SEED = Number(process.env.SEED ?? 1);
const PODS = 60;
const recorder = new Recorder();

afterAll(() => recorder.close());

test("a disagreement shrinks to the few objects that show it", async () => {
  const blindToCordons: Explain = (options) => {
    for (const object of options.snapshots[0].objects) if (object.kind === "Node") delete object.spec.unschedulable;
    return explain(options);
  };
  const scenario = generate("images", DEFAULT_RELEASE, 1, 5);
  const cordoned = scenario.cluster.findLast(({ kind }) => kind === "Node")!;
  cordoned.spec.unschedulable = true;

  const [fault] = await compare(await recorder.record(scenario), blindToCordons);
  expect(fault.aspect).toBe("feasible nodes");
  const small = await shrink(scenario, fault, recorder, blindToCordons);

  // Without a second node that fits, the verdict would differ first.
  const left = small.cluster.filter(({ kind }) => kind !== "Namespace");
  expect(left.map(({ kind, spec }) => [kind, spec.unschedulable])).toEqual([
    ["Node", undefined],
    ["Node", true],
  ]);
  expect(small.probes).toHaveLength(1);
  expect(await compare(small, explain)).toEqual([]);
});

test.each(familiesOf(DEFAULT_RELEASE))("berth agrees with the control plane on %s", async (family) => {
  const recording = await recorder.record(generate(family, DEFAULT_RELEASE, SEED, PODS));
  expect(recording.probes).toHaveLength(PODS);
  expect((await compare(recording, explain)).map(describe)).toEqual([]);
});
