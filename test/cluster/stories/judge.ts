// Sets berth's answer to a story beside what the real control plane did.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runBerth } from "../../support/run-berth.js";
import { idOf } from "../proof/recording.js";
import type { Json } from "../support/client.js";
import type { Counts, StoryRecording } from "./story.js";

export const FAULTS = ["false all-clear", "false error", "wrong refusal", "wrong count", "crash"] as const;

export interface Judgement {
  /** What the control plane did. */
  outcome: "breaks" | "works";
  /** berth said that it could not judge, or that the result depends on how ties are broken. */
  hedge?: "unchecked" | "depends on ties";
  faults: { kind: (typeof FAULTS)[number]; text: string }[];
}

const NONE: Counts = { desired: 0, scheduled: 0, placed: 0, ready: 0, pending: 0 };

/** The pods that a workload asks for and does not get. Those that its author holds at an old template do not count. */
function shortfall({ desired, scheduled, placed, pending, held }: Counts, id: string): number {
  if (!held) return Math.max(0, desired - scheduled);
  return id.startsWith("Deployment/") ? pending : Math.max(0, desired - placed);
}

export async function askBerth(recording: StoryRecording, command = recording.command, output = "json") {
  const folder = mkdtempSync(join(tmpdir(), "berth-story-"));
  const write = (name: string, content: unknown): string => {
    const text =
      typeof content === "string"
        ? content
        : JSON.stringify({ apiVersion: "v1", kind: "List", items: content }, null, 1);
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  try {
    const lines = recording.steps.map(({ line, objects }, at) =>
      objects ? `${line} -f ${write(`${at}.json`, objects)}` : line,
    );
    const question =
      command === "check"
        ? [join(folder, "0.json")]
        : ["--steps", write("steps.txt", lines.join("\n")), "--seeds", "40"];
    const cluster = ["--snapshot", write("cluster.json", recording.dump), "--kube-version", recording.kubeVersion];
    return await runBerth([command, ...question, ...cluster, "-n", recording.namespace, "--no-config", "-o", output]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Why berth must not exit 0. Victims of preemption and Job pods that wait their turn are worth only a warning. */
function breakages({ command, dump, steps, before, after, refused, undrained }: StoryRecording): string[] {
  const applied = steps.flatMap(({ objects = [] }) => objects);
  const named = (id: string): boolean =>
    applied.some(({ metadata }) => id.endsWith(`/${metadata.name}`)) ||
    steps.some(({ line }) => /^(drain|fail|taint|delete node)/.test(line) || line.includes(`/${id.split("/")[2]}`));
  // A workload that had no pod on the steps' nodes, beside one of a higher priority, can only have been preempted.
  const words = steps[0].line.split(" ");
  const hit = dump.filter(({ kind, spec }) => kind === "Pod" && words.includes(spec.nodeName));
  const isBystander = (id: string): boolean =>
    steps.filter(({ line }) => /^(drain|fail|taint|delete node)/.test(line)).length === 1 &&
    hit.some(({ spec }) => spec.priority > 0) &&
    !hit.some(({ metadata }) => id.endsWith(`/${metadata.labels.app}`));
  const short = Object.entries(after).filter(([id, counts]) => {
    const was = before[id] ?? NONE;
    if (!named(id) || isBystander(id)) return false;
    if (id.startsWith("Job/")) return counts.failed && !was.failed;
    const isBlamed = command === "check" && applied.some((it) => idOf(it) === id);
    return shortfall(counts, id) > (isBlamed ? 0 : shortfall(was, id));
  });
  const lost = applied.map(idOf).filter((id) => id.startsWith("Pod/") && !after[id]);
  return [
    ...refused.map((id) => `${id} is refused`),
    ...undrained.map((id) => `${id} is not evicted`),
    ...short.map(([id, counts]) => `${id} ends as ${JSON.stringify(counts)}`),
    ...lost.map((id) => `${id} does not last`),
  ];
}

/** Whether anything really went wrong with what an error is about, then or at the next restart. */
function isBorneOut(
  { before, after, afterRestart, refused, undrained, dump }: StoryRecording,
  { rule, object }: Json,
): boolean {
  if (rule === "drain-blocked") return undrained.length > 0;
  if (refused.includes(object)) return true;
  const [was, now, later] = [before[object] ?? NONE, after[object], afterRestart[object]];
  // A bare pod that is gone, or an orphan, which is no workload of the story's.
  if (!now)
    return object.startsWith("Pod/") || (object.startsWith("ReplicaSet/") && dump.some((it) => idOf(it) === object));
  if (now.ready === 0 && now.desired > was.desired) return true;
  // Under a partition old pods are no shortfall, but one that stays unready until it is deleted by hand is.
  if (now.held && now.ready < now.desired && later.ready > now.ready) return true;
  const lostReady = now.ready < Math.min(was.ready, now.desired);
  if (object.startsWith("DaemonSet/") && later.desired === 0) return true;
  return (
    Boolean(now.failed) || lostReady || now.pending > 0 || shortfall(now, object) > 0 || later.scheduled < later.desired
  );
}

export async function judgeStory(recording: StoryRecording): Promise<Judgement> {
  const { command, before, after, refused } = recording;
  const broken = breakages(recording);
  const outcome = broken.length > 0 ? "breaks" : "works";
  const { status, stdout, stderr } = await askBerth(recording);
  if (![0, 1, 4].includes(status)) return { outcome, faults: [{ kind: "crash", text: stderr }] };
  const report = JSON.parse(stdout);
  // Only `simulate` gives the range over ties.
  const simulation = command === "simulate" ? report : JSON.parse((await askBerth(recording, "simulate")).stdout);
  const isUnchecked = (id: string): boolean => report.unchecked.some(({ object }: Json) => object === id);
  const errors: Json[] = report.findings.filter(({ severity }: Json) => severity === "error");
  const faults: Judgement["faults"] = [];

  const byChance = new Set<string>();
  for (const [id, real] of Object.entries(after)) {
    // berth counts a suspended Job as if it were resumed.
    if (id.startsWith("Job/") && real.held) continue;
    const simulated = simulation.workloads.find(({ workload }: Json) => workload === id);
    const said = report.workloads.find(({ workload }: Json) => workload === id) ?? simulated ?? before[id] ?? NONE;
    if ((said.desired === real.desired && said.scheduled === real.scheduled) || isUnchecked(id) || refused.includes(id))
      continue;
    const { fewest, most } = simulated?.scheduledRange ?? {};
    if (fewest <= real.scheduled && real.scheduled <= most) byChance.add(id);
    else
      faults.push({
        kind: "wrong count",
        text: `${id}: berth has ${said.scheduled} of ${said.desired}, really ${JSON.stringify(real)}`,
      });
  }
  for (const id of refused)
    if (!errors.some(({ object }) => object === id)) faults.push({ kind: "wrong refusal", text: `${id} is refused` });
  if (status === 0 && broken.length > 0) faults.push({ kind: "false all-clear", text: broken.join("; ") });
  // Where chance picks which workload goes short, berth may name another one than the real run did.
  const isOtherVictim = ({ object }: Json): boolean => byChance.has(object) && broken.length > 0;
  for (const error of errors.filter((it) => !isBorneOut(recording, it) && !isOtherVictim(it)))
    faults.push({ kind: "false error", text: `${error.rule} on ${error.object}: ${error.message}` });
  return { outcome, hedge: status === 4 ? "unchecked" : byChance.size > 0 ? "depends on ties" : undefined, faults };
}
