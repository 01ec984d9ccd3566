import { setFlagsFromString } from "node:v8";

/**
 * By default V8 lets the heap grow to four times what is in use before it collects. A process that keeps running gets
 * there sooner or later, so its memory would be mostly garbage.
 */
export function limitGarbage(): void {
  setFlagsFromString("--heap-growing-percent=50");
}
