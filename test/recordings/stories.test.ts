import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterEach, describe, expect, test, vi } from "vitest";
import { daemonSetController } from "../../src/engine/controllers/daemon-set.js";
import { deploymentController } from "../../src/engine/controllers/deployment.js";
import { statefulSetController } from "../../src/engine/controllers/stateful-set.js";
import { readRecordings } from "../cluster/proof/recording.js";
import { judgeStory } from "../cluster/stories/judge.js";
import { whyLeftOut } from "../cluster/stories/left-out.js";
import type { StoryRecording } from "../cluster/stories/story.js";

const here = fileURLToPath(new URL(".", import.meta.url));
const sample = [...readRecordings<StoryRecording>(join(here, "story-sample.jsonl.gz"))].filter((it) => !whyLeftOut(it));

describe("berth agrees with how a real control plane ended", () => {
  test.each(sample)("$name", async (recording) => {
    expect((await judgeStory(recording)).faults).toEqual([]);
  });

  test.each(readdirSync(join(here, "stories")))("the story %s", async (name) => {
    const [recording] = readRecordings<StoryRecording>(join(here, "stories", name));
    expect((await judgeStory(recording)).faults).toEqual([]);
  });
});

test("a story is left out only if the dump hides that an image fails", () => {
  const [{ dump, steps }] = readRecordings<StoryRecording>(join(here, "stories/restart-keeps-a-failing-probe.json"));
  expect(whyLeftOut({ dump, steps })).toBeUndefined();
  expect(whyLeftOut({ dump: dump.filter(({ kind }) => kind !== "Pod"), steps })).toMatch("image fails");
});

describe("the comparison of stories fails", () => {
  afterEach(() => vi.restoreAllMocks());

  async function finds(kind: string, recordings = sample): Promise<boolean> {
    for (const recording of recordings)
      if ((await judgeStory(recording)).faults.some((fault) => fault.kind === kind)) return true;
    return false;
  }

  test.each([
    ["Deployment", deploymentController],
    ["StatefulSet", statefulSetController],
    ["DaemonSet", daemonSetController],
  ])("when the %s controller does nothing", async (_, controller) => {
    vi.spyOn(controller, "sync").mockReturnValue([]);
    expect(await finds("wrong count")).toBe(true);
  });

  test("when berth reports pods as missing that really came", async () => {
    vi.spyOn(statefulSetController, "sync").mockReturnValue([]);
    expect(await finds("false error")).toBe(true);
  });

  test("when berth passes a drain that really hung", async () => {
    const hung = sample.map((recording) => ({ ...recording, undrained: ["Pod/default/web"] }));
    expect(await finds("false all-clear", hung)).toBe(true);
  });
});
