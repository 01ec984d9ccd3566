import type { Path } from "../../kube/meta.js";

export type Verdict = "reachable" | "partly" | "blocked" | "no-endpoints" | "unknown";

/** `skipped`: an earlier step failed, or there is nothing to judge, or nothing to judge it by. */
export type Status = "ok" | "partly" | "failed" | "unknown" | "skipped";

export type PodStage =
  "admitted" | "scheduled" | "kubelet" | "volumes" | "sandbox" | "images" | "init" | "running" | "ready" | "services";

export type TrafficStage = "dns" | "route" | "service" | "endpoints" | "proxy" | "egress" | "ingress";

export type Stage = PodStage | TrafficStage;

/** A line of evidence, and the field that it is about. */
export interface Fact {
  text: string;
  object?: string;
  path?: Path;
}

export interface Hop {
  stage: Stage;
  status: Status;
  /** One clause, in lower case. */
  summary: string;
  /** Set where the summary names a node, so that pods which fail alike on different nodes are told once. */
  gist?: string;
  facts: Fact[];
  /** Where to look when the step does not pass. */
  component?: string;
  /** The kinds that the dump lacks and that would decide the step. */
  missing?: string[];
}

type Extra = Partial<Pick<Hop, "component" | "missing" | "gist">> & {
  facts?: readonly (Fact | string | false | undefined)[];
};

export function step(stage: Stage, status: Status, summary: string, { facts = [], ...rest }: Extra = {}): Hop {
  const stated = facts.flatMap((fact) => (!fact ? [] : typeof fact === "string" ? { text: fact } : fact));
  return { stage, status, summary, facts: stated, ...rest };
}

export function notCaptured(stage: Stage, kind: string, question: string): Hop {
  return step(stage, "unknown", `the input has no ${kind} at all, so berth cannot tell ${question}`, {
    missing: [kind],
  });
}

/** Combines the verdicts of alternative paths. */
export function combine(verdicts: Iterable<Verdict>): Verdict {
  const seen = new Set(verdicts);
  const fails = seen.has("blocked") || seen.has("no-endpoints");
  if (seen.has("partly") || (fails && seen.has("reachable"))) return "partly";
  if (seen.has("unknown") || seen.size === 0) return "unknown";
  return !fails ? "reachable" : seen.has("blocked") ? "blocked" : "no-endpoints";
}

/** The verdict on steps that must all pass. */
export function verdictOf(steps: readonly Hop[]): Verdict {
  const failed = steps.find(({ status }) => status === "failed");
  if (failed) return ["services", "service", "endpoints", "proxy"].includes(failed.stage) ? "no-endpoints" : "blocked";
  if (steps.some(({ status }) => status === "partly")) return "partly";
  return steps.some(({ status }) => status === "unknown") ? "unknown" : "reachable";
}

/** The step that explains the verdict. Undefined if all pass. */
export function decidingStep(steps: readonly Hop[]): Hop | undefined {
  const first = (wanted: Status): Hop | undefined => steps.find(({ status }) => status === wanted);
  return first("failed") ?? first("partly") ?? first("unknown");
}
