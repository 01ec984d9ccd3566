import type { Constraint, Observation } from "./plugin.js";

export type ConstraintHead = Omit<Constraint, "scope" | "check" | "observe">;

/** A fault of the pod's own, which no node can make up for. */
export function failsEverywhere(head: ConstraintHead, observation: Omit<Observation, "unresolvable">): Constraint {
  return {
    ...head,
    scope: "node",
    seesLabels: [],
    check: () => false,
    observe: () => ({ ...observation, unresolvable: true }),
  };
}

/** The doubt about a reference to an object of a kind that the source does not cover. */
export function notCaptured(what: string, kind: string): string {
  return `${what} cannot be looked up: berth was given no ${kind} objects`;
}
