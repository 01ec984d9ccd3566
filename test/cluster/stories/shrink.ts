import { judgeStory } from "./judge.js";
import { whyLeftOut } from "./left-out.js";
import { recordStories } from "./stage.js";
import type { Move, Story, StoryRecording } from "./story.js";

/** A part of a story that may be left out: a move, a workload by its name, or an object of its ground. */
type Part = Move | string | Story["ground"][number];

function partsOf({ past, ground }: Story): Part[] {
  const names = past[0].verb === "apply" ? past[0].objects.map(({ metadata }) => metadata.name) : [];
  return [
    ...past.slice(1),
    ...names,
    ...ground.filter(({ kind }) => ["PodDisruptionBudget", "ResourceQuota"].includes(kind)),
  ];
}

function without(story: Story, parts: Part[]): Story {
  const trim = (move: Move): Move[] => {
    if (parts.includes(move)) return [];
    if (move.verb !== "apply") return [move];
    const objects = move.objects.filter(({ metadata }) => !parts.includes(metadata.name));
    return objects.length > 0 ? [{ ...move, objects }] : [];
  };
  return { ...story, ground: story.ground.filter((it) => !parts.includes(it)), past: story.past.flatMap(trim) };
}

function subsetsOf<T>([first, ...rest]: T[]): T[][] {
  return first === undefined ? [[]] : subsetsOf(rest).flatMap((others) => [others, [first, ...others]]);
}

const MOST_TRIED = 64;

/** Runs the story with each choice of parts left out, all at once, and gives the smallest that berth gets wrong. */
export async function shrinkStory(story: Story, release: string): Promise<StoryRecording | undefined> {
  const subsets = subsetsOf(partsOf(story)).sort((a, b) => a.length - b.length);
  const candidates = subsets.slice(0, MOST_TRIED).map((parts) => without(story, parts));
  for (const recording of (await recordStories(candidates, release)).reverse())
    if (!(recording instanceof Error) && !whyLeftOut(recording) && (await judgeStory(recording)).faults.length > 0)
      return recording;
  return undefined;
}
