import { setMaxListeners } from "node:events";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { ClusterError, InputError } from "../../util/input-error.js";
import type { PlainObject } from "../manifest/manifest.js";
import { childOf, valueAt } from "../manifest/values.js";
import type { Connection } from "./connection.js";
import { backoff } from "./failures.js";
import { listResource, liveObject, servedVersions, type Listing } from "./list.js";
import { collectionPath, type Resource } from "./resources.js";

export type WatchStatus =
  /** The handlers have seen the whole kind, and changes arrive as they happen. */
  | { state: "current" }
  /** A custom resource that this cluster lacks. */
  | { state: "absent" }
  /** The kind cannot be listed. What the handlers got before is no longer kept up. */
  | { state: "hidden"; reason: string }
  /** Changes since `since`, in milliseconds since the epoch, may be missing. */
  | { state: "stale"; reason: string; since: number };

export interface WatchHandlers {
  /** An object is new or has changed. */
  upsert(object: PlainObject): void;
  /** An object is gone. If that was learnt from a new list, it has only its name, namespace and uid. */
  remove(object: PlainObject): void;
  /** Called when the state changes. */
  status?(status: WatchStatus): void;
}

/** Short watches bound how long a connection that died in silence can pass for a quiet cluster. */
const WATCH_SECONDS = 60;
const GRACE_SECONDS = 15;
/** How many times the first pause to wait before asking for a missing kind again: a minute by default. */
const RECHECK_PAUSES = 240;

/**
 * Keeps the handlers up to date with one kind until the signal aborts, through any failure of the cluster. After a
 * relist they get only the differences. It rejects only with what a handler throws.
 */
export async function listAndWatch(
  connection: Connection,
  resource: Resource,
  handlers: WatchHandlers,
  signal: AbortSignal,
): Promise<void> {
  setMaxListeners(0, signal);
  const watcher = new Watcher(connection, resource, handlers, signal);
  let wasUnreachable = false;
  for (let failures = 0; !signal.aborted;) {
    const started = Date.now();
    const heard = watcher.eventCount;
    let pause: number | undefined;
    let isRefused: boolean;
    let isUnreachable = false;
    try {
      isRefused = !(await watcher.round());
      // In a burst the server ends the watches that fall behind, and a pause would leave them further behind.
      if (watcher.eventCount > heard) pause = 0;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ClusterError || error instanceof InputError)) throw error;
      watcher.failed(error);
      // An account that may list but not watch gets a new list now and then.
      isRefused = error instanceof ClusterError && error.status === 403;
      isUnreachable = error instanceof ClusterError && error.status === undefined;
    }
    // A server that has just come back refuses everybody until it has read its roles, and has forgotten old versions.
    if (wasUnreachable && !isUnreachable) failures = 0;
    wasUnreachable = isUnreachable;
    if (isRefused && !watcher.hasWatched) pause = connection.retryMs * RECHECK_PAUSES;
    // A server that ends every watch at once must not be asked in a tight loop.
    failures = Date.now() - started > 20 * connection.retryMs ? 0 : failures + 1;
    pause ??= failures && backoff(connection.retryMs, failures - 1);
    await sleep(pause, undefined, { signal }).catch(() => undefined);
  }
}

const keyOf = ({ metadata }: PlainObject): string => `${metadata!.namespace ?? ""}/${metadata!.name}`;

class Watcher {
  /** The changes that watches have brought. */
  eventCount = 0;
  hasWatched = false;
  /** By `keyOf`, each object's uid and resourceVersion. One text takes half the memory of a record. */
  private readonly known = new Map<string, string>();
  private position: Pick<Listing, "apiVersion" | "resourceVersion"> | undefined;
  private state: WatchStatus["state"] | undefined;
  private lastHeard = Date.now();

  constructor(
    private readonly connection: Connection,
    private readonly resource: Resource,
    private readonly handlers: WatchHandlers,
    private readonly signal: AbortSignal,
  ) {}

  /** Lists if it must, and then follows one watch to its end. False if the kind cannot be listed. */
  async round(): Promise<boolean> {
    const { connection, resource, signal } = this;
    if (!this.position) {
      const served = resource.group ? await servedVersions(connection, signal) : undefined;
      const result = await listResource(connection, resource, served, { signal });
      if (result.state === "absent") await this.replace([]);
      if (result.state !== "listed") {
        this.report(result);
        return false;
      }
      await this.replace(result.objects);
      this.position = { apiVersion: result.apiVersion, resourceVersion: result.resourceVersion };
    }

    const { position } = this;
    const seconds = Math.round(WATCH_SECONDS * (1 + Math.random() / 2));
    const query = { watch: "1", allowWatchBookmarks: "true", timeoutSeconds: String(seconds) };
    const path = collectionPath(resource, position.apiVersion, { ...query, resourceVersion: position.resourceVersion });
    const events = await connection.watch(path, (seconds + GRACE_SECONDS) * 1000, signal);
    this.hasWatched = true;
    this.report({ state: "current" });
    for await (const event of events) {
      const [type, item] = [childOf(event, "type"), childOf(event, "object")];
      if (type === "ERROR") {
        const message = `the watch of ${resource.plural} failed: ${String(childOf(item, "message"))}`;
        throw new ClusterError(message, { status: Number(childOf(item, "code")) });
      }
      position.resourceVersion = String(valueAt(item, ["metadata", "resourceVersion"]) ?? position.resourceVersion);
      if (type !== "BOOKMARK") this.eventCount++;
      if (type === "DELETED") this.remove(liveObject(item, resource, position.apiVersion));
      else if (type !== "BOOKMARK") this.upsert(liveObject(item, resource, position.apiVersion));
      this.lastHeard = Date.now();
    }
    this.lastHeard = Date.now();
    return true;
  }

  failed(error: ClusterError | InputError): void {
    const status = error instanceof ClusterError ? error.status : undefined;
    // The version is too old (410) or, after etcd was restored, too new (504); or the kind or the right to it is gone.
    if (status === 410 || status === 504 || status === 404 || status === 403) this.position = undefined;
    this.report({ state: "stale", reason: error.message, since: this.lastHeard });
  }

  private report(status: WatchStatus): void {
    if (status.state === "current") this.lastHeard = Date.now();
    if (status.state === this.state) return;
    this.state = status.state;
    this.handlers.status?.(status);
  }

  private async replace(objects: Iterable<PlainObject>): Promise<void> {
    let count = 0;
    const gone = new Set(this.known.keys());
    for (const object of objects) {
      gone.delete(keyOf(object));
      this.upsert(object);
      // A large list must not keep the process from answering.
      if (++count % 500 === 0) await setImmediate();
    }
    for (const key of gone) this.remove(this.remains(key));
    this.lastHeard = Date.now();
  }

  private remains(key: string): PlainObject {
    const { group, versions, kind } = this.resource;
    const [, namespace, name] = /^([^/]*)\/(.*)$/s.exec(key)!;
    const [uid] = JSON.parse(this.known.get(key)!) as unknown[];
    const metadata = { name: name!, ...(namespace && { namespace }), uid: uid ?? undefined };
    return { apiVersion: `${group}/${versions[0]}`.replace(/^\//, ""), kind, metadata };
  }

  private upsert(object: PlainObject): void {
    const { uid = null, resourceVersion: version } = object.metadata!;
    const key = keyOf(object);
    const [old, now] = [this.known.get(key), JSON.stringify([uid, version])];
    if (old === now && version !== undefined) return;
    // The name was taken again by another object while nobody watched.
    if (old && (JSON.parse(old) as unknown[])[0] !== uid) this.handlers.remove(this.remains(key));
    this.known.set(key, now);
    this.handlers.upsert(object);
  }

  private remove(object: PlainObject): void {
    if (this.known.delete(keyOf(object))) this.handlers.remove(object);
  }
}
