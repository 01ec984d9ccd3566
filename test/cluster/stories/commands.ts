import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import { appendRecording, readRecordings } from "../proof/recording.js";
import { DEFAULT_RELEASE, fullRelease } from "../support/programs.js";
import { generateStory } from "./generate.js";
import { FAULTS, judgeStory } from "./judge.js";
import { whyLeftOut } from "./left-out.js";
import { shrinkStory } from "./shrink.js";
import { AT_ONCE, recordStories } from "./stage.js";
import type { StoryRecording } from "./story.js";

type Recorded = StoryRecording | Error;

async function judgeAll(recordings: Recorded[]): Promise<void> {
  const tally: Record<string, number> = {
    stories: 0,
    counted: 0,
    ...Object.fromEntries(FAULTS.map((kind) => [kind, 0])),
  };
  const count = (key: string): number => (tally[key] = (tally[key] ?? 0) + 1);
  for (const recording of recordings) {
    count("stories");
    if (recording instanceof Error) {
      console.log(recording.message);
      count("not run to the end");
      continue;
    }
    const reason = whyLeftOut(recording);
    count(reason ? `left out: ${reason}` : "counted");
    if (reason) continue;
    const { outcome, hedge, faults } = await judgeStory(recording);
    for (const key of new Set([outcome, hedge, ...faults.map(({ kind }) => kind)])) if (key) count(key);
    for (const { kind, text } of faults) console.log(`${recording.name}: ${kind}: ${text}`);
  }
  console.table(tally);
  process.exitCode =
    tally.counted > 0 && !tally["not run to the end"] && FAULTS.every((kind) => tally[kind] === 0) ? 0 : 1;
}

export function addStoryCommands(program: Command, range: (text: string) => number[]): void {
  program
    .command("stories")
    .description("run seeded whole stories on a real control plane, and compare berth's answers")
    .option("--seeds <range>", "one story for each seed", range, range("1-40"))
    .option("--release <version>", "the Kubernetes release", fullRelease, DEFAULT_RELEASE)
    .option("--at-once <count>", "how many stories run side by side", Number, AT_ONCE)
    .option("--save <file>", "append the recordings to a .jsonl.gz file")
    .action(async ({ seeds, release, atOnce, save }) => {
      const recordings = await recordStories(seeds.map(generateStory), release, atOnce);
      for (const recording of recordings) if (save && !(recording instanceof Error)) appendRecording(save, recording);
      await judgeAll(recordings);
    });

  program
    .command("replay-stories <path...>")
    .description("compare berth with saved stories; needs no control plane")
    .action((paths: string[]) => judgeAll(paths.flatMap((path) => [...readRecordings<StoryRecording>(path)])));

  program
    .command("shrink-story <seed> <fixture>")
    .description("reduce a story that berth gets wrong, as in: shrink-story 17 test/recordings/stories/NAME.json")
    .option("--release <version>", "the Kubernetes release", fullRelease, DEFAULT_RELEASE)
    .action(async (seed: string, fixture: string, { release }) => {
      const small = await shrinkStory(generateStory(Number(seed)), release);
      if (!small) return program.error(`berth agrees with the control plane on story ${seed}.`);
      writeFileSync(fixture, `${JSON.stringify(small)}\n`);
      await judgeAll([small]);
    });
}
