import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, type ApiClient, type KubeObject } from "./client.js";

/** Stands in for every node's kubelet: a bound pod becomes Running and Ready, and a deleted one goes at once. */
export class FakeKubelet {
  /** The nodes whose kubelet does nothing. */
  readonly silent = new Set<string>();
  private addresses = 0;
  private stopped = false;
  private loop?: Promise<void>;

  /** `staysUnready` picks pods that run but fail their readiness probe. */
  constructor(
    private readonly api: ApiClient,
    private readonly staysUnready: (pod: KubeObject) => boolean = () => false,
  ) {}

  /** One pass over every pod. Returns how many it changed. */
  async sync(): Promise<number> {
    const due = (await this.api.list("v1", "Pod")).filter(
      ({ metadata, spec, status }) =>
        spec.nodeName && !this.silent.has(spec.nodeName) && (metadata.deletionTimestamp || status.phase === "Pending"),
    );
    const handle = (pod: KubeObject) => (pod.metadata.deletionTimestamp ? this.api.delete(pod) : this.run(pod));
    const unlessGone = (error: unknown) => {
      if (!(error instanceof ApiError && [404, 409].includes(error.status))) throw error;
    };
    await Promise.all(due.map((pod) => handle(pod).catch(unlessGone)));
    return due.length;
  }

  /** Keeps syncing until `stop`, and rides out an API server that is down. */
  start(milliseconds = 100): this {
    this.stopped = false;
    this.loop = (async () => {
      while (!this.stopped) {
        await this.sync().catch((error) => {
          if (error instanceof ApiError && error.status === 422) throw error;
        });
        await sleep(milliseconds);
      }
    })();
    return this;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.loop;
  }

  private async run(pod: KubeObject): Promise<void> {
    const now = new Date().toISOString().replace(/\.\d+/, "");
    const ready = !this.staysUnready(pod);
    const count = this.addresses++;
    const ip = `10.244.${Math.floor(count / 250)}.${(count % 250) + 1}`;
    const conditions = Object.entries({ PodScheduled: true, Initialized: true, ContainersReady: ready, Ready: ready });
    // A kubelet leaves alone the conditions that others set, such as a preemption's.
    const others = (pod.status.conditions ?? []).filter(({ type }) => !conditions.some(([own]) => own === type));
    const status = {
      phase: "Running",
      startTime: now,
      podIP: ip,
      podIPs: [{ ip }],
      conditions: [
        ...conditions.map(([type, holds]) => ({
          type,
          status: holds ? "True" : "False",
          lastTransitionTime: now,
        })),
        ...others,
      ],
    };
    // The version keeps this from reaching a newer pod of the same name.
    await this.api.patch(pod, { metadata: { resourceVersion: pod.metadata.resourceVersion }, status }, "status");
  }
}
