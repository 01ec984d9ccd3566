// The stories that do not count. The rule sees what berth is given, and neither berth's answer nor how the story ended.
import type { Json } from "../support/client.js";
import { CRASHING_IMAGE, UNREADY_IMAGE, type StoryRecording } from "./story.js";

type Given = Pick<StoryRecording, "dump" | "steps">;

/** What a pod or a template runs. A change to any of it could cure a failure. */
function programOf({ metadata, spec }: Json): string {
  const { image, resources } = spec.containers[0];
  return JSON.stringify([metadata.labels.app, image, resources, spec.serviceAccountName || "default"]);
}

/** A template has an image that fails, and no pod in the dump shows that it does. */
function hidesFailure({ dump, steps }: Given): boolean {
  const running = dump.filter((it) => it.kind === "Pod" && it.status.phase === "Running");
  const shown = new Set(running.filter(({ metadata }) => !metadata.deletionTimestamp).map(programOf));
  return [...dump, ...steps.flatMap(({ objects = [] }) => objects)]
    .flatMap(({ kind, spec }) => (kind === "ReplicaSet" && spec.replicas === 0 ? [] : (spec?.template ?? [])))
    .some((it) => [CRASHING_IMAGE, UNREADY_IMAGE].includes(it.spec.containers[0].image) && !shown.has(programOf(it)));
}

/** After an apply, only a StatefulSet's pods have names that could be known beforehand. */
function namesPodByChance({ steps: [first, second] }: Given): boolean {
  const app = /^delete pod\/([a-z]+)-/.exec(second?.line ?? "")?.[1];
  return first.objects?.some(({ kind, metadata }) => metadata.name === app && kind !== "StatefulSet") ?? false;
}

export function whyLeftOut({ dump, steps }: Given): string | undefined {
  if (steps.length === 0) return "no step has an object";
  if (namesPodByChance({ dump, steps })) return "a pod is named by chance";
  return hidesFailure({ dump, steps }) ? "no pod shows that an image fails" : undefined;
}
