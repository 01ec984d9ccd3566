import type { Change } from "../../engine/cluster/cluster.js";
import { UsageError } from "../../util/usage-error.js";
import type { Given } from "../read-files.js";
import type { Source } from "../source.js";
import { batchesOf, idOfChange, type Batch } from "./cluster-copy.js";
import type { Answer, JobName, Question } from "./messages.js";
import { Overloaded, WorkerProcess } from "./worker-process.js";

export interface WorkerOptions {
  /** A job that takes longer is stopped. */
  limitMs: number;
  /** More jobs than this are turned away. */
  mostWaiting: number;
  /** The worker and its copy of the cluster are dropped after this long without a job. */
  idleMs?: number;
}

/** Runs the engine in a child process, one job at a time, and brings its cluster up to date before each job. */
export class AnalysisWorker {
  private worker: WorkerProcess | undefined;
  /** The last change to each object that the worker has not seen. Undefined when it must be sent everything. */
  private unsent: Map<string, Change> | undefined;
  /** What the worker was started with. Once the files are read again, it must be sent everything. */
  private sentGiven: Given | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private waiting = 0;
  private idle: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly source: Source,
    private readonly options: WorkerOptions,
  ) {
    source.watched?.on("change", ({ change }) => {
      if (this.worker?.isAlive) this.unsent?.set(idOfChange(change), change);
    });
    source.watched?.on("rebuilt", () => (this.unsent = undefined));
  }

  /** Whether the cluster has changed since the last job began. */
  get isBehind(): boolean {
    return !this.worker?.isAlive || this.unsent?.size !== 0 || this.sentGiven !== this.source.given;
  }

  get limitMs(): number {
    return this.options.limitMs;
  }

  /** A job whose signal aborts before its turn is dropped. */
  async ask<Name extends JobName>(name: Name, question: Question<Name>, signal?: AbortSignal): Promise<Answer<Name>> {
    if (this.waiting >= this.options.mostWaiting) throw new Overloaded("berth is busy; try again in a moment");
    this.waiting++;
    const answer = this.queue.then(async () => {
      if (signal?.aborted || this.closed) throw new Overloaded("the request was given up");
      clearTimeout(this.idle);
      try {
        const worker = await this.caughtUp();
        const job = { type: "job", name, question, moment: this.source.moment() } as const;
        return await worker.send(job, { limitMs: this.options.limitMs });
      } catch (error) {
        // After a bug, its cluster cannot be trusted.
        if (!(error instanceof UsageError)) this.unsent = undefined;
        throw this.closed ? new Overloaded("berth is stopping") : error;
      }
    });
    this.queue = answer
      .catch(() => undefined)
      .then(() => {
        const { idleMs } = this.options;
        clearTimeout(this.idle);
        if (--this.waiting === 0 && idleMs) this.idle = setTimeout(() => void this.worker?.end(), idleMs).unref();
      });
    return (await answer) as Answer<Name>;
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.worker?.end();
  }

  private async caughtUp(): Promise<WorkerProcess> {
    const { source } = this;
    const { given } = source;
    const unsent = this.worker?.isAlive && given === this.sentGiven ? this.unsent : undefined;
    [this.sentGiven, this.unsent] = [given, new Map()];
    const reader = source.takeReader();
    if (reader) {
      void this.worker?.end();
      return (this.worker = reader);
    }
    const worker = (this.worker = this.worker?.isAlive ? this.worker : new WorkerProcess());
    let batches: Iterable<Batch>;
    if (unsent) batches = batchesOf([...unsent.values()]);
    else {
      const { controlPlane, kinds, batches: all } = source.copy();
      batches = all;
      await worker
        .send({ type: "start", given, controlPlane, kinds, isWatched: source.watched !== undefined })
        .catch((error: unknown) => {
          this.unsent = undefined;
          throw error;
        });
    }
    for (const batch of batches) await worker.send({ type: "changes", batch });
    return worker;
  }
}
