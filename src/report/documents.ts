// The JSON that berth prints. Fields may be added, but never removed or changed in meaning.

export const API_VERSION = "berth/v1";

export interface Location {
  file: string;
  line: number;
  column: number;
}

/** The line that a location is on, and the part of it that is meant. */
export interface Excerpt {
  text: string;
  /** From 0, within `text`. */
  start: number;
  length: number;
}

/** What a result is based on. */
export interface InputSummary {
  /** Null when there is no cluster. */
  cluster: { name: string; live: boolean; nodes: number; pods: number; takenAt: string | null } | null;
  kubeVersion: string;
  /** No scheduler configuration was given, so the stock profile is assumed. */
  stockProfile: boolean;
  /** How many objects the manifests hold. */
  manifests: number;
  /** How many objects and documents were of no concern to berth. */
  passedOver: number;
  notes: string[];
}

export type Severity = "error" | "warning" | "info";

export interface Fix {
  description: string;
}

export interface Finding {
  rule: string;
  severity: Severity;
  /** The object that the user edits, as `Kind/namespace/name`. */
  object: string;
  message: string;
  /** Evidence, a line each. */
  details: string[];
  /** The field within the object, such as `spec.template.spec.nodeSelector.pool`. */
  field: string;
  /** Null if the object is not from a file. */
  location: Location | null;
  excerpt: Excerpt | null;
  fix: Fix | null;
  /** The same for the same finding in a later run, wherever its line has moved. */
  fingerprint: string;
}

/** A finding that the team has accepted. It never fails a run. */
export interface SilencedFinding extends Finding {
  by: "annotation" | "config" | "baseline";
  reason: string | null;
}

export interface WorkloadResult {
  workload: string;
  desired: number;
  /** Pods of the current template that end up with a node. */
  scheduled: number;
  /** Pods whose fate berth cannot know. They are not in `scheduled`. */
  unknown: number;
}

export interface CheckReport {
  apiVersion: typeof API_VERSION;
  kind: "CheckReport";
  input: InputSummary;
  workloads: WorkloadResult[];
  findings: Finding[];
  silenced: SilencedFinding[];
  /** The rules that did not run for want of a cluster. */
  skippedRules: string[];
}

export interface RuleDescription {
  id: string;
  summary: string;
  needsCluster: boolean;
  /** The rule's page, in Markdown. */
  text: string;
}

export interface RuleList {
  apiVersion: typeof API_VERSION;
  kind: "RuleList";
  rules: RuleDescription[];
}
