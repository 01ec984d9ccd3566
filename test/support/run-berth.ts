import { Output } from "../../src/cli/output.js";
import { run } from "../../src/cli/run.js";

/** Runs a command line in this process, as on a pipe 80 columns wide. */
export async function runBerth(args, env = {}) {
  const result = { stdout: "", stderr: "" };
  const stream = (name) => ({ write: (text) => (result[name] += text) });
  const status = await run(args, new Output(stream("stdout"), stream("stderr"), env));
  return { ...result, status };
}
