const NONE = -1;

/** Node ids by when each last changed, so that a cache catches up with one step per node, however often that changed. */
export class ChangeOrder {
  /** Of all changes ever. */
  count = 0;
  private latest = NONE;
  private listed = new Int32Array(0);
  private changedAt = new Float64Array(0);
  private older = new Int32Array(0);
  private newer = new Int32Array(0);

  private widen(size: number): void {
    const { changedAt, older, newer } = this;
    this.listed = new Int32Array(size);
    (this.changedAt = new Float64Array(size)).set(changedAt);
    (this.older = new Int32Array(size).fill(NONE)).set(older);
    (this.newer = new Int32Array(size).fill(NONE)).set(newer);
  }

  note(id: number): void {
    if (id >= this.older.length) this.widen(2 * id + 16);
    const { changedAt, older, newer, latest } = this;
    changedAt[id] = this.count++;
    if (id === latest) return;
    if (older[id] !== NONE) newer[older[id]!] = newer[id]!;
    if (newer[id] !== NONE) older[newer[id]!] = older[id]!;
    older[id] = latest;
    newer[id] = NONE;
    if (latest !== NONE) newer[latest] = id;
    this.latest = id;
  }

  /** Those that have changed since `count` was `then`, the latest first. Valid until the next call. */
  since(then: number): Int32Array {
    const { changedAt, older, listed } = this;
    let count = 0;
    for (let id = this.latest; id !== NONE && changedAt[id]! >= then; id = older[id]!) listed[count++] = id;
    return listed.subarray(0, count);
  }
}
