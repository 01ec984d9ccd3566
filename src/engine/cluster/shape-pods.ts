import type { PodShape } from "./pod-shape.js";
import { isWaiting, type Pod } from "./pod.js";

/** Where the pod with one id stands in the indexes, so that a change to it takes a single lookup. */
export class PodSlot {
  /** Undefined while a trial may yet bring the pod back. */
  pod: Pod | undefined = undefined;
  /** How deep the innermost trial is that has noted what the slot held before. */
  notedAt = 0;
  group: ShapePods | undefined = undefined;
  previous: PodSlot | undefined = undefined;
  next: PodSlot | undefined = undefined;
  waitingAt = 0;

  constructor(readonly id: string) {}
}

/** The pods of one shape, in the order in which they came. */
export class ShapePods {
  /** Those that are Pending, Terminating or not ready. */
  unsettled = 0;
  /** In no order. */
  waiting: PodSlot[] | undefined = undefined;
  private first: PodSlot | undefined = undefined;
  private last: PodSlot | undefined = undefined;
  private listed: readonly Pod[] | undefined = undefined;

  constructor(readonly shape: PodShape) {}

  get isEmpty(): boolean {
    return !this.first;
  }

  /** Later changes leave the result as it is. */
  get pods(): readonly Pod[] {
    if (this.listed) return this.listed;
    if (this.first && this.first === this.last) return [this.first.pod!];
    const pods: Pod[] = [];
    for (let slot = this.first; slot; slot = slot.next) pods.push(slot.pod!);
    return (this.listed = pods);
  }

  find(test: (pod: Pod) => boolean): Pod | undefined {
    for (let slot = this.first; slot; slot = slot.next) if (test(slot.pod!)) return slot.pod;
    return undefined;
  }

  join(slot: PodSlot): void {
    slot.group = this;
    slot.previous = this.last;
    if (this.last) this.last.next = slot;
    else this.first = slot;
    this.last = slot;
  }

  leave(slot: PodSlot): void {
    const { previous, next } = slot;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    slot.group = slot.previous = slot.next = undefined;
  }

  /** Counts the slot's pod in or out. */
  count(slot: PodSlot, delta: 1 | -1): void {
    const pod = slot.pod!;
    this.listed = undefined;
    if (isUnsettled(pod)) this.unsettled += delta;
    if (!isWaiting(pod)) return;
    if (delta > 0) slot.waitingAt = (this.waiting ??= []).push(slot) - 1;
    else {
      const waiting = this.waiting!;
      const moved = waiting.pop()!;
      if (moved !== slot) waiting[(moved.waitingAt = slot.waitingAt)] = moved;
      if (waiting.length === 0) this.waiting = undefined;
    }
  }
}

export function isUnsettled(pod: Pod): boolean {
  return !pod.ready || pod.terminating === true || pod.phase === "Pending";
}
