import { fork } from "node:child_process";
import { once } from "node:events";
import { builtFile, IS_BINARY, WORKER_ARGUMENT } from "../../api/package-files.js";
import { workerEnvironment } from "../../runtime/worker-environment.js";
import { UsageError } from "../../util/usage-error.js";
import type { FromWorker, ToWorker } from "./messages.js";

/** Berth could answer, but not now or not in time. */
export class Overloaded extends Error {}

const CUT_OFF = "the work was cut off, perhaps for lack of memory";

interface SendOptions {
  /** The process is ended if it takes longer. */
  limitMs?: number;
  onProgress?: (status: string) => void;
}

/**
 * A child process that answers one message at a time. A thread would not do: it cannot be stopped inside a built-in
 * function, and running out of memory there ends the server.
 */
export class WorkerProcess {
  private readonly child = fork(IS_BINARY ? WORKER_ARGUMENT : builtFile("serve-worker.js"), {
    serialization: "advanced",
    env: workerEnvironment(),
  });
  private readonly ended = new AbortController();

  /** @param signal Ends it. */
  constructor(signal?: AbortSignal) {
    signal?.addEventListener("abort", () => void this.end(), { signal: this.ended.signal });
    this.child.on("error", () => void this.end()).on("exit", () => this.ended.abort());
  }

  get isAlive(): boolean {
    return !this.ended.signal.aborted;
  }

  async send(message: ToWorker, { limitMs, onProgress }: SendOptions = {}): Promise<unknown> {
    const { child } = this;
    const { signal } = this.ended;
    let isLate = false;
    const onLate = (): void => {
      isLate = true;
      void this.end();
    };
    const timer = limitMs ? setTimeout(onLate, limitMs) : undefined;
    let stopListening = (): void => undefined;
    const reply = await new Promise<FromWorker | undefined>((resolve) => {
      const onEnd = (): void => resolve(undefined);
      const onMessage = (it: FromWorker): void => (it.progress === undefined ? resolve(it) : onProgress?.(it.progress));
      if (signal.aborted) return onEnd();
      child.send(message);
      child.on("message", onMessage);
      signal.addEventListener("abort", onEnd);
      stopListening = () => {
        child.off("message", onMessage);
        signal.removeEventListener("abort", onEnd);
      };
    }).finally(() => {
      clearTimeout(timer);
      stopListening();
    });
    if (!reply)
      throw new Overloaded(
        isLate ? `this took more than ${limitMs! / 1000} s and was stopped; the command line has no limit` : CUT_OFF,
      );
    const { value, failure } = reply;
    if (!failure) return value;
    if (failure.isUsers) throw new UsageError(failure.message);
    throw Object.assign(new Error(failure.message), { stack: failure.stack });
  }

  async end(): Promise<void> {
    const wasAlive = this.isAlive;
    this.ended.abort();
    if (wasAlive && this.child.kill("SIGKILL")) await once(this.child, "exit").catch(() => undefined);
  }
}
