import type { PodShape } from "./pod-shape.js";
import { isActive, isFinished, isWaiting, type Pod } from "./pod.js";
import type { NodeState } from "./node-state.js";

/** Where the pod with one id stands in the indexes, so that a change to it takes a single lookup. */
export class PodSlot {
  /** Undefined while a trial may yet bring the pod back. */
  pod: Pod | undefined = undefined;
  /** The one that the pod is bound to, even if it has been removed. */
  node: NodeState | undefined = undefined;
  group: ShapePods | undefined = undefined;
  previous: PodSlot | undefined = undefined;
  next: PodSlot | undefined = undefined;
  waitingAt = 0;

  /** @param notedAt How deep the innermost trial is that made the slot, or has noted what it held before. */
  constructor(
    readonly id: string,
    public notedAt: number,
  ) {}

  /** The node that the pod weighs on. */
  get home(): NodeState | undefined {
    return this.node?.present && !isFinished(this.pod!) ? this.node : undefined;
  }
}

/** The pods that a shape had at one moment. They are listed only when asked for, or just before they change. */
export class PodsAsOf {
  listed: readonly Pod[] | undefined = undefined;

  constructor(readonly group: ShapePods) {}

  get pods(): readonly Pod[] {
    return this.listed ?? this.group.pods;
  }
}

/** The pods of one shape, in the order in which they came. */
export class ShapePods {
  /** Those that are Pending, Terminating or not ready. */
  unsettled = 0;
  active = 0;
  /** Those that are not `isSteady`. Without any, most questions about the pods need no look at them. */
  unsteady = 0;
  /** In no order. */
  waiting: PodSlot[] | undefined = undefined;
  private size = 0;
  private first: PodSlot | undefined = undefined;
  private last: PodSlot | undefined = undefined;
  private listed: readonly Pod[] | undefined = undefined;
  private moment: PodsAsOf | undefined = undefined;

  constructor(readonly shape: PodShape) {}

  get isEmpty(): boolean {
    return !this.first;
  }

  /** Later changes leave the result as it is. */
  get pods(): readonly Pod[] {
    if (this.listed) return this.listed;
    if (this.first && this.first === this.last) return [this.first.pod!];
    const pods = new Array<Pod>(this.size);
    for (let slot = this.first, at = 0; slot; slot = slot.next) pods[at++] = slot.pod!;
    return (this.listed = pods);
  }

  /** Unlike `pods`, it keeps no list. */
  addTo(pods: Pod[]): void {
    for (let slot = this.first; slot; slot = slot.next) pods.push(slot.pod!);
  }

  asOfNow(): PodsAsOf {
    return (this.moment ??= new PodsAsOf(this));
  }

  private beforeChange(): void {
    if (this.moment) this.moment.listed = this.pods;
    this.moment = this.listed = undefined;
  }

  find(test: (pod: Pod) => boolean): Pod | undefined {
    for (let slot = this.first; slot; slot = slot.next) if (test(slot.pod!)) return slot.pod;
    return undefined;
  }

  /** Visits those that weigh on a node. */
  forEachPlaced(visit: (pod: Pod, node: NodeState) => void): void {
    for (let slot = this.first; slot; slot = slot.next) {
      const node = this.unsteady === 0 ? slot.node : slot.home;
      if (node?.present) visit(slot.pod!, node);
    }
  }

  join(slot: PodSlot): void {
    this.beforeChange();
    this.size++;
    slot.group = this;
    slot.previous = this.last;
    if (this.last) this.last.next = slot;
    else this.first = slot;
    this.last = slot;
  }

  leave(slot: PodSlot): void {
    const { previous, next } = slot;
    this.size--;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    slot.group = slot.previous = slot.next = undefined;
  }

  /** Counts the slot's pod in or out. */
  count(slot: PodSlot, delta: 1 | -1): void {
    const pod = slot.pod!;
    this.beforeChange();
    if (isActive(pod)) this.active += delta;
    if (isSteady(pod)) return;
    this.unsteady += delta;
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

/** Bound for sure, Running, ready and not deleted. */
function isSteady(pod: Pod): boolean {
  return pod.ready && pod.phase === "Running" && pod.nodeName !== undefined && !pod.terminating && !pod.doubt;
}

export function podsIn(groups: Iterable<ShapePods>): Pod[] {
  const pods: Pod[] = [];
  for (const group of groups) group.addTo(pods);
  return pods;
}
