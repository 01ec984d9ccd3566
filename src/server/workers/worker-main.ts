// A child process with its own copy of the cluster. `AnalysisWorker` is its other end.
import { readPlugins } from "../../session/read-plugins.js";
import { Adoptions } from "./adoptions.js";
import { withPlugins, type ControlPlaneConfig } from "../../kube/control-plane-config.js";
import { UsageError } from "../../util/usage-error.js";
import { loadCel } from "../../engine/simulator/prepare-engine.js";
import { InputError } from "../../util/input-error.js";
import type { InputOptions } from "../../session/options.js";
import { readFiles, type Given, type Reading } from "../read-files.js";
import { changesIn, packedCopyOf } from "./cluster-copy.js";
import { Session } from "../../session/session.js";
import { snapshotKey } from "../../session/snapshot-key.js";
import { Mirror } from "../../session/watch/mirror.js";
import { limitGarbage } from "../../runtime/limit-garbage.js";
import { JOBS } from "./jobs.js";
import type { FromWorker, ToWorker } from "./messages.js";

let mirror: Mirror;
let given: Given;
/** A snapshot had its own when it was loaded. */
let adoptions: Adoptions | undefined;

/** Adds what cannot be sent. */
async function completed(controlPlane: ControlPlaneConfig): Promise<ControlPlaneConfig> {
  await loadCel();
  return { ...withPlugins(controlPlane, await readPlugins(given.options.plugins)), snapshotKey: snapshotKey() };
}

async function read(options: InputOptions): Promise<Reading> {
  const { cluster, ...rest } = await readFiles({ ...options, onProgress: (progress) => reply({ progress }) });
  given = rest.given;
  const controlPlane = await completed(cluster.controlPlane);
  mirror = new Mirror(cluster.controlPlane, cluster.capturedKinds);
  mirror.cluster = cluster;
  if (controlPlane.plugins?.length) mirror.rebuild(controlPlane);
  return { ...rest, copy: packedCopyOf(cluster) };
}

async function handle(message: ToWorker): Promise<unknown> {
  if (message.type === "job") {
    mirror.compact();
    const { cluster } = mirror;
    return cluster.trial(() => {
      adoptions?.applyTo(cluster);
      return JOBS[message.name](new Session({ ...given, ...message.moment, cluster }), message.question as never);
    });
  }
  if (message.type === "read") return read(message.options);
  if (message.type === "changes")
    for (const change of changesIn(message.batch)) {
      mirror.apply(change);
      adoptions?.note(change);
    }
  else {
    given = message.given;
    adoptions = message.isWatched ? new Adoptions() : undefined;
    mirror = new Mirror(await completed(message.controlPlane), message.kinds);
  }
  return undefined;
}

const reply = (answer: FromWorker): void => void (process.connected && process.send!(answer));

limitGarbage();
// Ctrl-C reaches every process of the terminal, but the server lets requests finish first.
process.on("SIGINT", () => undefined);
process.on("disconnect", () => process.exit());
process.on("message", (message: ToWorker) => {
  handle(message).then(
    (value) => reply({ value }),
    (error: Error) => {
      const isUsers = error instanceof UsageError || error instanceof InputError;
      reply({ failure: { message: error.message, stack: error.stack, isUsers } });
    },
  );
});
