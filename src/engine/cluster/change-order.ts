const NONE = -1;

/** Node ids by when each last changed, so that a cache catches up with one step per node, however often that changed. */
export class ChangeOrder {
  /** Of all changes ever. */
  count = 0;
  private latest = NONE;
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

  /** Visits those that have changed since `count` was `then`. */
  forEachSince(then: number, visit: (id: number) => void): void {
    for (let id = this.latest; id !== NONE && this.changedAt[id]! >= then; id = this.older[id]!) visit(id);
  }
}
