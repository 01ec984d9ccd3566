import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { InputOptions } from "../options.js";
import { readProfiles } from "../read-profiles.js";
import type { Change, Cluster } from "../../engine/cluster/cluster.js";
import { PodReader } from "../../engine/cluster/pod-reader.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { referenceOf, withTemplateOf } from "../../engine/controllers/argo/workload-ref.js";
import { storedForm, withStoredKind } from "../../engine/controllers/load-cluster.js";
import { adoption } from "../../engine/controllers/revisions.js";
import type { ControlPlaneConfig } from "../../kube/control-plane-config.js";
import { controlPlaneOf } from "../../engine/scheduler/profiles/default-profile.js";
import { liveObject } from "../live-object.js";
import { idOf, valueAt, type KubeObject } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import type { PodObject } from "../../kube/pod-spec.js";
import { releaseOf } from "../../kube/release.js";
import { loadCel } from "../../engine/simulator/prepare-engine.js";
import { ClusterError } from "../../util/input-error.js";
import type { Connection } from "../../input/client/connection.js";
import { RESOURCES, type Resource } from "../../input/client/resources.js";
import { listAndWatch, type WatchStatus } from "../../input/client/watch.js";
import { HealthBook, type WatchHealth } from "./health.js";
import { Mirror } from "./mirror.js";

export interface WatchOptions extends Pick<InputOptions, "kubeVersion" | "featureGates" | "schedulerConfig"> {
  /** Default: all that berth reads. */
  resources?: readonly Resource[];
  /** Changes the profiles, each time that the release is learnt. */
  adapt?: (controlPlane: ControlPlaneConfig) => ControlPlaneConfig;
}

export interface ClusterEvent {
  /** Already applied. */
  change: Change;
  /** What the cluster held under that id. */
  before: Pod | KubeObject | undefined;
  /** As the API server sent it, with uid and resourceVersion. After a deletion, count only on its name and uid. */
  object: KubeObject;
}

interface Events {
  /** Also for each object of the first lists. A node's heartbeat is no change. */
  change: [ClusterEvent];
  /** Once: every kind has been listed, or cannot be. */
  synced: [];
  /** `cluster` is another object now, with the same contents. Drop whatever holds its nodes. */
  rebuilt: [];
  status: [kind: string, status: WatchStatus];
}

/** A reader remembers every shape that it has seen, so it is replaced now and then. */
const READS_PER_READER = 1000;

/**
 * An engine cluster that follows a live one. Changes arrive between turns of the event loop, so never await within a
 * trial. What a listener applies to `cluster` stays until the API server next reports that object.
 */
export class WatchedCluster extends EventEmitter<Events> {
  private readonly book: HealthBook;
  private readonly mirror: Mirror;
  private reader = new PodReader();
  private reads = 0;
  /** By id, the Rollouts whose templates are in other objects, which may come or change later. */
  private readonly referring = new Map<string, { reference: string; rollout: KubeObject }>();

  /** Asks the server for its release. Throws `ClusterError` if it cannot be reached. */
  static async connect(connection: Connection, options: WatchOptions = {}): Promise<WatchedCluster> {
    const [controlPlane] = await Promise.all([behaviourAt(connection, options), loadCel()]);
    return new WatchedCluster(connection, options, controlPlane);
  }

  private constructor(
    private readonly connection: Connection,
    private readonly options: WatchOptions,
    controlPlane: ControlPlaneConfig,
  ) {
    super();
    this.book = new HealthBook((options.resources ?? RESOURCES).length);
    this.mirror = new Mirror(controlPlane, this.book.captured);
  }

  /** Read it anew each time: see the `rebuilt` event. */
  get cluster(): Cluster {
    return this.mirror.cluster;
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
      const pod = this.reader.shape(this.reader.read(object as PodObject), this.cluster.controlPlane);
      return this.commit({ type: "put-pod", pod }, this.cluster.pods.get(pod.id), object);
    }
    const stored = storedForm(this.resolved(object));
    if (!stored) return this.remove(object);
    const before = this.cluster.objects.withId(idOf(stored));
    if (stored.kind === "ConfigMap" && isDeepStrictEqual(before, stored)) return;
    if (stored.kind === "Node" && before && isDeepStrictEqual(steadyPart(before), steadyPart(stored))) return;
    // A Deployment's ReplicaSets come by their own watch.
    const [adopted] = stored.kind === "Deployment" ? [] : adoption(this.cluster, stored, "snapshot");
    this.commit(adopted ?? { type: "put", object: stored }, before, object);
  }

  private resolved(object: KubeObject): KubeObject {
    const live = withStoredKind(liveObject(object, this.cluster.controlPlane.declarations));
    const reference = referenceOf(live);
    if (reference) this.referring.set(idOf(live), { reference, rollout: object });
    else this.referring.delete(idOf(live));
    return withTemplateOf(live, this.cluster.objects.withId(reference ?? ""));
  }

  private remove(object: KubeObject): void {
    const id = idOf(withStoredKind(object));
    const before = this.cluster.pods.get(id) ?? this.cluster.objects.withId(id);
    if (!before) return;
    this.commit({ type: object.kind === "Pod" ? "delete-pod" : "delete", id }, before, object);
    if (object.kind === "Node" && this.mirror.compact()) this.emit("rebuilt");
  }

  private commit(change: Change, before: ClusterEvent["before"], object: KubeObject): void {
    const applied = this.mirror.apply(change);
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
    const controlPlane = await behaviourAt(this.connection, this.options).catch(() => this.cluster.controlPlane);
    if (controlPlane.version !== this.cluster.controlPlane.version) this.rebuild(controlPlane);
  }

  private rebuild(controlPlane?: ControlPlaneConfig): void {
    this.mirror.rebuild(controlPlane);
    this.emit("rebuilt");
  }
}

async function behaviourAt(connection: Connection, options: WatchOptions): Promise<ControlPlaneConfig> {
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
