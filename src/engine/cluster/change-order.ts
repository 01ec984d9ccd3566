const NONE = -1;

/** Node ids by when each last changed, so that a cache catches up with one step per node, however often that changed. */
export class ChangeOrder {
  /** Of all changes ever. */
  count = 0;
  private latest = NONE;
  private listed = new Int32Array(0);
  private readonly changedAt: number[] = [];
  private readonly older: number[] = [];
  private readonly newer: number[] = [];

  note(id: number): void {
    const { changedAt, older, newer, latest } = this;
    while (changedAt.length <= id) for (const list of [changedAt, older, newer]) list.push(NONE);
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
    const { changedAt, older } = this;
    if (this.listed.length < changedAt.length) this.listed = new Int32Array(2 * changedAt.length);
    const { listed } = this;
    let count = 0;
    for (let id = this.latest; id !== NONE && changedAt[id]! >= then; id = older[id]!) listed[count++] = id;
    return listed.subarray(0, count);
  }
}
