import { setFlagsFromString } from "node:v8";

/** For a process that keeps running and answers many kinds of question. */
export function limitGarbage(): void {
  // By default V8 lets the heap grow to four times what is in use before it collects, so it would be mostly garbage.
  setFlagsFromString("--heap-growing-percent=50");
  // A small question keeps all that it allocates until its end. V8 would conclude that such objects live long, and
  // put those of a large question in the old generation too.
  setFlagsFromString("--no-allocation-site-pretenuring");
}
