import { declarationsOf } from "../session/declarations-of.js";
import type { InputOptions } from "../session/options.js";
import { connectionFor } from "../session/read-cluster.js";
import { readPlugins } from "../session/read-plugins.js";
import { UsageError } from "../util/usage-error.js";
import { resourcesWith } from "../input/client/discover.js";
import type { InputSummary } from "../documents/reports.js";
import { behaviourAt, ClusterWatch, type WatchOptions } from "../session/watch/cluster-watch.js";
import type { Connection } from "../input/client/connection.js";
import { canReread, isSame, pathsOf, stampsOf } from "./file-stamps.js";
import { readFiles, settingsOf, type Given, type Reading } from "./read-files.js";
import { PackedCluster } from "./workers/packed-cluster.js";
import { packedCopyOf, type ClusterCopy } from "./workers/cluster-copy.js";
import type { Moment } from "./workers/messages.js";
import { WorkerProcess } from "./workers/worker-process.js";

/** What the server shows: a snapshot, or a cluster that it watches. */
export interface Source {
  /** Without the plugins, which each worker loads for itself. */
  copy(): ClusterCopy;
  /** The worker that read the files and still holds them. Only the first to ask gets it. */
  takeReader(): WorkerProcess | undefined;
  /** Another object after each reading of the files. */
  readonly given: Given;
  readonly watched?: ClusterWatch;
  /** Why the files could not be read again. What they held before still stands. */
  readonly fault: { since: number; reason: string } | undefined;
  /** Reads the files again if they have changed, and says whether it has. */
  refresh(): Promise<boolean>;
  moment(): Moment;
  close(): void;
}

/** A worker reads a snapshot, so that the main process never holds the cluster. It can then go on to take jobs. */
async function readInWorker(
  { onProgress, ...options }: InputOptions,
  signal: AbortSignal,
): Promise<Reading & { reader: WorkerProcess }> {
  const reader = new WorkerProcess(signal);
  try {
    return { ...((await reader.send({ type: "read", options }, { onProgress })) as Reading), reader };
  } catch (error) {
    await reader.end();
    throw error;
  }
}

async function watch(connection: Connection, options: WatchOptions): Promise<ClusterWatch<PackedCluster>> {
  return new ClusterWatch(connection, options, await behaviourAt(connection, options), PackedCluster);
}

export async function openSource(asked: InputOptions): Promise<Source> {
  const { options, config } = await settingsOf(asked);
  await readPlugins(asked.plugins);
  const connection = await connectionFor(options);
  const declarations = declarationsOf(config);
  const watched =
    connection &&
    (await watch(connection, {
      ...options,
      resources: await resourcesWith(connection, declarations.workloadKinds ?? []),
      adapt: (controlPlane) => ({ ...controlPlane, declarations }),
    }));
  const live =
    watched &&
    (({ namespace = connection.namespace }: InputOptions): InputOptions => ({
      offline: true,
      namespace,
      kubeVersion: watched.store.controlPlane.version,
    }));

  const isFollowed = await canReread(pathsOf(options));
  const closed = new AbortController();
  const readAll = async (own: InputOptions): Promise<Reading & { reader?: WorkerProcess }> => {
    // A child process cannot open this one's pipes.
    if (isFollowed && options.snapshots?.length) return readInWorker(own, closed.signal);
    const { cluster, ...rest } = await readFiles(own, live);
    return { ...rest, copy: packedCopyOf(cluster) };
  };
  let read = await readAll(asked);
  if (!watched && !read.given.summary.cluster)
    throw new UsageError("serve needs a cluster: pass --snapshot FILE, or set a kubeconfig context");
  let fault: Source["fault"];
  return {
    copy: () => watched?.store.copy() ?? read.copy,
    takeReader() {
      const { reader } = read;
      read.reader = undefined;
      return reader?.isAlive ? reader : undefined;
    },
    get given() {
      return read.given;
    },
    get fault() {
      return fault;
    },
    watched,
    async refresh() {
      const stamps = isFollowed ? await stampsOf(read.stamps.keys()) : read.stamps;
      if (isSame(stamps, read.stamps)) return false;
      try {
        const next = await readAll({ ...asked, onProgress: undefined });
        void read.reader?.end();
        read = next;
        fault = undefined;
      } catch (error) {
        read = { ...read, stamps };
        const reason = `a changed file cannot be read: ${(error as Error).message}`;
        fault = { since: fault?.since ?? Date.now(), reason };
      }
      return !fault;
    },
    moment() {
      const { hasCluster, now, summary } = read.given;
      if (!watched) return { hasCluster, now, summary };
      const ofWatch = summaryOf(watched, connection.name, summary);
      return { hasCluster: watched.store.capturedKinds.has("Node"), now: Date.now(), summary: ofWatch };
    },
    close() {
      closed.abort();
      connection?.close();
    },
  };
}

function summaryOf(watched: ClusterWatch, name: string, given: InputSummary): InputSummary {
  const { counts, controlPlane } = watched.store;
  const { hiddenKinds, staleSince } = watched.health();
  const hidden = hiddenKinds.map((it) => `${it.kind} could not be read (${it.reason}); what depends on it is unknown`);
  const takenAt = new Date(staleSince ?? Date.now()).toISOString();
  return {
    ...given,
    cluster: { name, live: true, ...counts, takenAt },
    kubeVersion: controlPlane.version,
    notes: [...new Set([...controlPlane.notes, ...given.notes, ...hidden])],
  };
}
