import type { Constraint, Observation } from "./plugin.js";
import { extended } from "../../util/extended.js";

export type ConstraintHead = Omit<Constraint, "scope" | "check" | "observe">;

export function withTest(
  head: ConstraintHead,
  test: Omit<Constraint, "plugin" | "code" | "title" | "wanted">,
): Constraint {
  return extended(head, test);
}

/** A constraint that fails on every node, such as one for a missing claim. */
export function failsEverywhere(head: ConstraintHead, observation: Omit<Observation, "unresolvable">): Constraint {
  return withTest(head, {
    scope: "node",
    seesLabels: [],
    check: () => false,
    observe: () => ({ ...observation, unresolvable: true }),
  });
}

/** The message for a reference that cannot be resolved because the input does not cover its kind. */
export function notCaptured(what: string, kind: string): string {
  return `${what} cannot be looked up: berth was given no ${kind} objects`;
}
