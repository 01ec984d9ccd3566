import type { Observed, Recording } from "./recording.js";

export function outcomeOf(observed: Observed): string {
  if (observed.rejected) return "rejected";
  if (observed.gated || observed.held) return "held back";
  if (observed.failed) return "scheduler error";
  if (observed.targeted) return "DaemonSet";
  if (observed.preemption) return "preempts";
  return observed.message ? "fits nowhere" : "fits";
}

/** Counts what a run has compared. */
export class Tally {
  pods = 0;
  disagreements = 0;
  unknown = 0;
  private clusters = 0;
  private readonly releases = new Map<string, number>();
  private readonly outcomes = new Map<string, number>();

  add({ kubeVersion, probes }: Recording, disagreements: number): void {
    const count = (counts: Map<string, number>, key: string) => counts.set(key, (counts.get(key) ?? 0) + 1);
    for (const { observed } of probes) {
      count(this.releases, kubeVersion);
      count(this.outcomes, outcomeOf(observed));
    }
    this.clusters++;
    this.pods += probes.length;
    this.disagreements += disagreements;
  }

  toString(): string {
    const line = (counts: Map<string, number>) => [...counts].map(([key, count]) => `${key}: ${count}`).join(", ");
    const summary = `${this.pods} pods in ${this.clusters} clusters, ${this.disagreements} disagreements, ${this.unknown} unknown`;
    return [line(this.releases), line(this.outcomes), summary].join("\n");
  }
}
