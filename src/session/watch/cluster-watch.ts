import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { InputOptions } from "../options.js";
import { readProfiles } from "../read-profiles.js";
import type { Change } from "../../engine/cluster/cluster.js";
import { PodReader } from "../../engine/cluster/pod-reader.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { referenceOf, withTemplateOf } from "../../engine/controllers/argo/workload-ref.js";
import { storedForm, withStoredKind } from "../../engine/controllers/load-cluster.js";
import type { ControlPlaneConfig } from "../../kube/control-plane-config.js";
import { controlPlaneOf } from "../../engine/scheduler/profiles/default-profile.js";
import { liveObject } from "../live-object.js";
import { idOf, valueAt, type KubeObject } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import type { PodObject } from "../../kube/pod-spec.js";
import { releaseOf } from "../../kube/release.js";
import { ClusterError } from "../../util/input-error.js";
import type { Connection } from "../../input/client/connection.js";
import { RESOURCES, type Resource } from "../../input/client/resources.js";
import { listAndWatch, type WatchStatus } from "../../input/client/watch.js";
import { HealthBook, type WatchHealth } from "./health.js";

export interface WatchOptions extends Pick<InputOptions, "kubeVersion" | "featureGates" | "schedulerConfig"> {
  /** Default: all that berth reads. */
  resources?: readonly Resource[];
  /** Changes the profiles, each time that the release is learnt. */
  adapt?: (controlPlane: ControlPlaneConfig) => ControlPlaneConfig;
}

/** Where a watch keeps what it has seen. */
export interface WatchStore {
  readonly controlPlane: ControlPlaneConfig;
  readonly counts: { nodes: number; pods: number };
  withId(id: string): Pod | KubeObject | undefined;
  /** Returns the change as it was applied. */
  apply(change: Change): Change;
  /** Called after a node has gone. True if it rebuilt itself. */
  compact?(): boolean;
  /** Called when the release or the captured kinds have changed. */
  rebuild(controlPlane?: ControlPlaneConfig): void;
}

export interface ClusterEvent {
  /** Already applied. */
  change: Change;
  /** What the store held under that id. */
  before: Pod | KubeObject | undefined;
  /** As the API server sent it, with uid and resourceVersion. After a deletion, count only on its name and uid. */
  object: KubeObject;
}

interface Events {
  /** Also for each object of the first lists. A node's heartbeat is no change. */
  change: [ClusterEvent];
  /** Once: every kind has been listed, or cannot be. */
  synced: [];
  /** The store was rebuilt with the same contents. Drop whatever was worked out from it. */
  rebuilt: [];
  status: [kind: string, status: WatchStatus];
}

/** A reader remembers every shape that it has seen, so it is replaced now and then. */
const READS_PER_READER = 1000;

/** Keeps a store up to date with a live cluster. */
export class ClusterWatch<Store extends WatchStore = WatchStore> extends EventEmitter<Events> {
  readonly store: Store;
  private readonly book: HealthBook;
  private reader = new PodReader();
  private reads = 0;
  /** By id, the Rollouts whose templates are in other objects, which may come or change later. */
  private readonly referring = new Map<string, { reference: string; rollout: KubeObject }>();

  /** @param controlPlane As `behaviourAt` gives it. */
  constructor(
    private readonly connection: Connection,
    private readonly options: WatchOptions,
    controlPlane: ControlPlaneConfig,
    Store: new (controlPlane: ControlPlaneConfig, capturedKinds: ReadonlySet<string>) => Store,
  ) {
    super();
    this.book = new HealthBook((options.resources ?? RESOURCES).length);
    this.store = new Store(controlPlane, this.book.captured);
  }

  get synced(): boolean {
    return this.book.synced;
  }

  health(graceMs = 0): WatchHealth {
    return this.book.health(graceMs);
  }

  /** Watches through any failure of the cluster until the signal aborts. Rejects only with what a listener throws. */
  async run(signal: AbortSignal): Promise<void> {
    const failed = new AbortController();
    const either = AbortSignal.any([signal, failed.signal]);
    const watches = (this.options.resources ?? RESOURCES).map((resource) =>
      listAndWatch(
        this.connection,
        resource,
        {
          upsert: (object) => this.upsert(object as KubeObject),
          remove: (object) => {
            this.referring.delete(idOf(withStoredKind(object as KubeObject)));
            this.remove(object as KubeObject);
          },
          status: (status) => this.note(resource.id, status),
        },
        either,
      ),
    );
    await Promise.all(watches).finally(() => failed.abort());
  }

  private upsert(object: KubeObject): void {
    if (object.kind === "Pod") {
      if (++this.reads % READS_PER_READER === 0) this.reader = new PodReader();
      const pod = this.reader.shape(this.reader.read(object as PodObject), this.store.controlPlane);
      return this.commit({ type: "put-pod", pod }, this.store.withId(pod.id), object);
    }
    const stored = storedForm(this.resolved(object));
    if (!stored) return this.remove(object);
    const before = this.store.withId(idOf(stored)) as KubeObject | undefined;
    if (stored.kind === "ConfigMap" && isDeepStrictEqual(before, stored)) return;
    if (stored.kind === "Node" && before && isDeepStrictEqual(steadyPart(before), steadyPart(stored))) return;
    this.commit({ type: "put", object: stored }, before, object);
  }

  private resolved(object: KubeObject): KubeObject {
    const live = withStoredKind(liveObject(object, this.store.controlPlane.declarations));
    const reference = referenceOf(live);
    if (reference) this.referring.set(idOf(live), { reference, rollout: object });
    else this.referring.delete(idOf(live));
    return withTemplateOf(live, this.store.withId(reference ?? "") as KubeObject | undefined);
  }

  private remove(object: KubeObject): void {
    const id = idOf(withStoredKind(object));
    const before = this.store.withId(id);
    if (!before) return;
    this.commit({ type: object.kind === "Pod" ? "delete-pod" : "delete", id }, before, object);
    if (object.kind === "Node" && this.store.compact?.()) this.emit("rebuilt");
  }

  private commit(change: Change, before: ClusterEvent["before"], object: KubeObject): void {
    const applied = this.store.apply(change);
    this.emit("change", { change: applied, before, object });
    // A Rollout that refers to a Rollout gets no template from it.
    if (this.referring.size === 0 || object.kind === "Pod" || object.kind === "Rollout") return;
    const id = idOf(object);
    for (const { reference, rollout } of this.referring.values()) if (reference === id) this.upsert(rollout);
  }

  private note(kind: string, status: WatchStatus): void {
    const { state } = this.health();
    const captured = this.book.captured.size;
    this.book.note(kind, status);
    if (state === "syncing" && this.synced) this.emit("synced");
    else if (this.synced && this.book.captured.size !== captured) this.rebuild();
    if (state === "stale" && this.health().state === "current") void this.followUpgrade();
    this.emit("status", kind, status);
  }

  /** An API server that was away may be back as another release. */
  private async followUpgrade(): Promise<void> {
    const controlPlane = await behaviourAt(this.connection, this.options).catch(() => this.store.controlPlane);
    if (controlPlane.version !== this.store.controlPlane.version) this.rebuild(controlPlane);
  }

  private rebuild(controlPlane?: ControlPlaneConfig): void {
    this.store.rebuild(controlPlane);
    this.emit("rebuilt");
  }
}

/** Asks the server for its release. Throws `ClusterError` if it cannot be reached. */
export async function behaviourAt(connection: Connection, options: WatchOptions): Promise<ControlPlaneConfig> {
  const answer = await connection.request("GET", "/version").catch((error: unknown) => {
    if (!(error instanceof ClusterError && error.status === 403) || error.message.includes("impersonate")) throw error;
  });
  const version = valueAt(answer, ["gitVersion"]) as string | undefined;
  const release = releaseOf(options.kubeVersion ?? version, options.featureGates);
  const profiles = options.schedulerConfig ? await readProfiles(options.schedulerConfig, release) : undefined;
  const controlPlane = controlPlaneOf(release, profiles);
  return options.adapt?.(controlPlane) ?? controlPlane;
}

/** A node without what each heartbeat rewrites. */
function steadyPart({ metadata, spec, status }: NodeObject): unknown {
  const conditions = status?.conditions?.map((condition) => ({ ...condition, lastHeartbeatTime: undefined }));
  return [{ ...metadata, resourceVersion: undefined, managedFields: undefined }, spec, { ...status, conditions }];
}
