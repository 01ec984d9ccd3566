import { availableParallelism } from "node:os";

/** What Node starts on any machine. */
const USUAL_HELPERS = 4;

/**
 * For a process that answers questions. V8's helper threads compile and collect garbage, and on a small machine they
 * would take the core of the thread that does the work. The count can be set only at the start of a process.
 */
export function workerEnvironment(
  env: NodeJS.ProcessEnv = process.env,
  cores = availableParallelism(),
): NodeJS.ProcessEnv {
  const helpers = Math.min(USUAL_HELPERS, Math.max(1, cores - 1));
  // The last mention of an option wins, so the user's own do.
  return { ...env, NODE_OPTIONS: `--v8-pool-size=${helpers} ${env.NODE_OPTIONS ?? ""}` };
}
