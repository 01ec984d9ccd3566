import { setTimeout as sleep } from "node:timers/promises";

type Falsy = false | null | undefined;

/** Polls until `read` gives something truthy, and returns it. */
export async function until<T>(what: string, read: () => Promise<T | Falsy> | T | Falsy, seconds = 120): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  for (let pause = 10; ; pause = Math.min(pause * 1.5, 250)) {
    const value = await read();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up after ${seconds} s of waiting for ${what}.`);
    await sleep(pause);
  }
}
