import type { ControlPlaneConfig } from "../../kube/control-plane-config.js";
import type { InputOptions } from "../../session/options.js";
import type { SessionState } from "../../session/state.js";
import type { Given } from "../read-files.js";
import type { Batch } from "./cluster-copy.js";
import type { JOBS } from "./jobs.js";

/** What changes from one moment to the next, beside the cluster. */
export type Moment = Pick<SessionState, "hasCluster" | "now" | "summary">;

export type JobName = keyof typeof JOBS;
export type Question<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[1];
export type Answer<Name extends JobName> = Awaited<ReturnType<(typeof JOBS)[Name]>>;

export type ToWorker =
  | { type: "start"; given: Given; controlPlane: ControlPlaneConfig; kinds: ReadonlySet<string>; isWatched: boolean }
  /** In place of `start` and `changes`: read a snapshot, keep it, and answer with a `Reading`. */
  | { type: "read"; options: InputOptions }
  | { type: "changes"; batch: Batch }
  | { type: "job"; name: JobName; question: unknown; moment: Moment };

/** Each message gets one, after any number that only tell of progress. */
export interface FromWorker {
  value?: unknown;
  failure?: { message: string; stack?: string; isUsers: boolean };
  progress?: string;
}
