import type { Pod } from "./pod.js";
import { PodSlot } from "./shape-pods.js";

/** The slots by pod id. Those that a trial adds are kept apart, so that its end drops them all at once. */
export class PodSlots {
  /** The lasting ones, and then those of each trial from the outermost. */
  private readonly layers = [new Map<string, PodSlot>()];
  private last: PodSlot | undefined;

  /** How many trials are under way. */
  get depth(): number {
    return this.layers.length - 1;
  }

  find(id: string): PodSlot | undefined {
    // A change as a rule looks at one pod twice, and then at its next replica. A lookup is far slower.
    const { last } = this;
    let slot = last?.id === id ? last : last?.next?.id === id ? last.next : undefined;
    for (let at = 0; !slot && at < this.layers.length; at++) slot = this.layers[at]!.get(id);
    return (this.last = slot);
  }

  slotFor(id: string): PodSlot {
    let slot = this.find(id);
    if (!slot) this.layers[this.depth]!.set(id, (slot = new PodSlot(id, this.depth)));
    return slot;
  }

  /** For a slot that no trial will fill again. */
  forget({ id }: PodSlot): void {
    this.layers[0]!.delete(id);
    this.last = undefined;
  }

  pods(): Pod[] {
    const pods: Pod[] = [];
    for (const layer of this.layers) for (const { pod } of layer.values()) if (pod) pods.push(pod);
    return pods;
  }

  beginTrial(): void {
    this.layers.push(new Map());
  }

  /** Drops the slots that the innermost trial added, and gives them from the newest, to be emptied. */
  endTrial(): PodSlot[] {
    this.last = undefined;
    return [...this.layers.pop()!.values()].reverse();
  }
}
