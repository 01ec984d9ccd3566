// A reader that falls further behind than this is quicker to rebuild than to catch up.
const KEPT = 20_000;

/** The latest entries of an endless log, from which caches catch up. */
export class Recent<T> {
  private entries: T[] = [];
  private dropped = 0;

  /** Of all entries ever. */
  get count(): number {
    return this.dropped + this.entries.length;
  }

  push(entry: T): void {
    if (this.entries.push(entry) < 2 * KEPT) return;
    this.entries = this.entries.slice(KEPT);
    this.dropped += KEPT;
  }

  /** Undefined when they are too long ago. */
  since(count: number): T[] | undefined {
    return count < this.dropped ? undefined : this.entries.slice(count - this.dropped);
  }
}
