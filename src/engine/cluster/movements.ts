import type { NodeState } from "./node-state.js";
import type { Pod } from "./pod.js";

/** A pod began or ceased to weigh on a node. */
export interface Movement {
  pod: Pod;
  node: NodeState;
  delta: 1 | -1;
}

/** The latest entries of the endless log of movements, from which caches catch up. */
export class Movements {
  /** Of all entries ever. */
  count = 0;
  /** Entries are written over in place, since a large change would otherwise leave megabytes of them to collect. */
  private ring: Movement[] = [];
  private oldest = 0;

  /** Keeps the last `kept` entries or more. */
  push(pod: Pod, node: NodeState, delta: 1 | -1, kept: number): void {
    if (this.ring.length < kept) this.widen(2 * kept);
    const entry = (this.ring[this.count++ % this.ring.length] ??= { pod, node, delta });
    entry.pod = pod;
    entry.node = node;
    entry.delta = delta;
  }

  /** Undefined when they are too long ago. Valid until the cluster changes. */
  since(count: number): Movement[] | undefined {
    const { ring } = this;
    if (count < Math.max(this.oldest, this.count - ring.length)) return undefined;
    const entries: Movement[] = [];
    for (let at = count; at < this.count; at++) entries.push(ring[at % ring.length]!);
    return entries;
  }

  private widen(size: number): void {
    this.oldest = Math.max(this.oldest, this.count - this.ring.length);
    const entries = this.since(this.oldest)!;
    this.ring = new Array<Movement>(size);
    entries.forEach((entry, at) => (this.ring[(this.oldest + at) % size] = entry));
  }
}
