import type { KubeObject, Path } from "../kube/meta.js";
import type { Repair } from "./repair.js";
import type { NewNodes } from "./state/results.js";

export type Severity = "error" | "warning" | "info";

export const SEVERITIES: readonly Severity[] = ["error", "warning", "info"];

export function isAtLeast(severity: Severity, floor: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(floor);
}

/** The facts of a finding, for programs. Each is there only where it applies. */
export interface FindingData {
  /** How many pods the workload asks for. */
  desired?: number;
  /** How many of those have no node, or are not ready. A baseline accepts no more than it recorded. */
  missing?: number;
  /** How many of the missing pods have no node, if not all. */
  unplaced?: number;
  /** How many of the missing pods have no ready pod of an older template in their place, if not all. */
  unavailable?: number;
  /** The names of the nodes that it is about. */
  nodes?: string[];
  /** The ids of the workloads that it hits, where that is more than its own object. */
  workloads?: string[];
  /** Equal in the findings of one rule that have one cause, and true of them all. Text and Markdown show them as one. */
  sharedCause?: string;
  /** The nodes that autoscalers add for it. */
  newNodes?: NewNodes[];
}

/**
 * How a rule's findings bear on the others. A `cause` says why pods are missing or could not come back. A `symptom`
 * says only that they are, and gives way to a cause or an error. An `effect` only describes what a change does.
 */
export type Role = "cause" | "symptom" | "effect";

/** What a rule reports. */
export interface Violation {
  severity: Severity;
  /** The id of the object that the user edits. */
  object: string;
  /** As submitted. It tells which manifest is meant where several have that id. */
  definition?: KubeObject;
  /** One clause, in lower case, the cause first. */
  message: string;
  /** Evidence, a line each. The first is shown under the marked field. */
  details: string[];
  /** From the object's root. */
  path: Path;
  /** Whether to mark the field's name or its value. Default: the name. */
  part?: "key" | "value";
  /** Best first. Their paths start at the object's root. */
  repairs?: Repair[];
  data?: FindingData;
  /** Default: the rule's. */
  role?: Role;
  /** A few words with the object's name, for the one-sentence summary of a simulation. */
  headline?: string;
}

export interface Finding extends Violation {
  rule: string;
}

export function bySeverity(a: { severity: Severity }, b: { severity: Severity }): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}
