import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

// The pipe on stdin closes however the test process dies, even by SIGKILL. The subshell then ends its own process group.
const TIED_TO_PARENT = 'exec 3<&0; (read _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';
const LINES_KEPT = 40;

/** A server process that never outlives the test. */
export class Child {
  private readonly process: ChildProcess;
  private readonly closed: Promise<unknown>;
  private readonly lines: string[] = [];

  constructor(
    readonly program: string,
    readonly args: string[],
    readonly onLine?: (line: string) => void,
  ) {
    this.process = spawn("sh", ["-c", TIED_TO_PARENT, "sh", program, ...args], {
      detached: true,
      stdio: ["pipe", "ignore", "pipe"],
      // These servers are small and short-lived, so collect garbage less often.
      env: { PATH: process.env.PATH, GOGC: "400" },
    });
    this.closed = once(this.process, "close");
    createInterface({ input: this.process.stderr! }).on("line", (line) => {
      if (this.lines.push(line) > LINES_KEPT) this.lines.shift();
      onLine?.(line);
    });
  }

  get running(): boolean {
    return this.process.exitCode === null && this.process.signalCode === null;
  }

  /** The last lines that it logged. */
  get log(): string {
    return this.lines.join("\n");
  }

  assertRunning(): void {
    if (!this.running) throw new Error(`${this.program} has stopped:\n${this.log}`);
  }

  signal(name: NodeJS.Signals): void {
    this.process.kill(name);
  }

  /** Waits for it to end by itself. */
  async exitStatus(): Promise<number | null> {
    if (this.running) await once(this.process, "exit");
    await this.stop();
    return this.process.exitCode;
  }

  async stop(): Promise<void> {
    this.process.stdin!.destroy();
    await this.closed;
  }
}

/** Removes a folder when the returned function is called, or when the test process dies. */
export function removeLater(folder: string): () => Promise<unknown> {
  const janitor = spawn("sh", ["-c", 'read _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }', "sh", folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const closed = once(janitor, "close");
  return () => (janitor.stdin.destroy(), closed);
}
