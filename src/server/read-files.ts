import type { Cluster } from "../engine/cluster/cluster.js";
import { readBaseline } from "../session/baseline.js";
import { openSession } from "../session/open-session.js";
import type { InputOptions } from "../session/options.js";
import { readConfig, type LoadedConfig } from "../session/read-config.js";
import type { SessionState } from "../session/state.js";
import { pathsOf, stampsOf, type Stamps } from "./file-stamps.js";
import type { ClusterCopy } from "./workers/cluster-copy.js";

/** The manifests, the scope and the settings, without functions, so that they can be sent to a worker. */
export type Given = Omit<SessionState, "cluster">;

/** What the main process keeps of the files. */
export interface Reading {
  given: Given;
  stamps: Stamps;
  copy: ClusterCopy;
}

/** A server is for the whole cluster unless a namespace is named, and takes only the manifests that are named. */
export async function settingsOf(asked: InputOptions): Promise<Pick<LoadedConfig, "options"> & Partial<LoadedConfig>> {
  const allNamespaces = asked.allNamespaces ?? asked.namespace === undefined;
  const own = { ...asked, allNamespaces, defaultManifests: false, plugins: undefined };
  return own.config ? readConfig(own.config, own) : { options: own };
}

/** @param live What takes the place of the options' cluster, if that one is watched. */
export async function readFiles(
  asked: InputOptions,
  live?: (options: InputOptions) => InputOptions,
): Promise<{ cluster: Cluster; given: Given; stamps: Stamps }> {
  const { options } = await settingsOf(asked);
  // Taken first, so that a change during the reading is seen afterwards.
  const named = await stampsOf(pathsOf(options));
  const baseline = options.baseline ? await readBaseline(options.baseline) : undefined;
  const { cluster, submitted, ...rest } = (await openSession({ ...options, ...live?.(options) })).state;
  const given = {
    ...rest,
    baseline,
    options: { ...options, plugins: asked.plugins, onProgress: undefined, signal: undefined },
    // Findings on rendered manifests then point into the rendered text.
    submitted: submitted?.map((it) => ({ ...it, manifest: { ...it.manifest, origin: undefined } })),
  };
  const reached = await stampsOf(rest.files.flatMap(({ name, writable }) => (writable ? name : [])));
  return { cluster, given, stamps: new Map([...reached, ...named]) };
}
