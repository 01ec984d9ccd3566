const NONE = -1;

/** Nodes that differ, for one pod, in nothing but the part of their score that needs no normalising. */
export class Cell {
  size = 0;
  /** The first of a linked list of node ids. */
  head = NONE;
  /** The highest own score among them. */
  top = -Infinity;
  /** The nodes that have `top`, the last by name first. Empty when it has to be found again. */
  leaders: number[] = [];
}

/** Sorts nodes into cells, and keeps each cell's leaders, so that a placement costs little more than one step per cell. */
export class Cells {
  /** By node id: the part of its score that needs no normalising. Set it before `add`. */
  readonly own: Int32Array;
  private readonly byKey = new Map<string, number>();
  private readonly cells: Cell[] = [];
  /** By node id: one more than its cell's index, or 0. */
  private readonly cellOf: Int32Array;
  private readonly next: Int32Array;
  private readonly previous: Int32Array;

  /**
   * @param order By node id, its place among the nodes by name.
   * @param spent Cells that are no longer needed. Allocating anew for each of thousands of workloads keeps the collector busy.
   */
  constructor(
    private readonly order: Int32Array,
    spent?: Cells,
  ) {
    const old = spent?.own.length === order.length ? spent : undefined;
    this.own = old?.own.fill(0) ?? new Int32Array(order.length);
    this.cellOf = old?.cellOf.fill(0) ?? new Int32Array(order.length);
    this.next = old?.next ?? new Int32Array(order.length);
    this.previous = old?.previous ?? new Int32Array(order.length);
  }

  occupied(): Cell[] {
    return this.cells.filter(({ size }) => size > 0);
  }

  indexOf(key: string): number {
    if (!this.byKey.has(key)) this.byKey.set(key, this.cells.push(new Cell()) - 1);
    return this.byKey.get(key)!;
  }

  /** Fills empty cells. `indexes` has the cell of each of `ids`, which are in name order. */
  addAll(ids: Int32Array, indexes: Int32Array): void {
    const { cells, cellOf, next, previous } = this;
    const heads = new Int32Array(cells.length).fill(NONE);
    const sizes = new Int32Array(cells.length);
    for (let at = 0; at < ids.length; at++) {
      const id = ids[at]!;
      const index = indexes[at]!;
      const head = heads[index]!;
      cellOf[id] = index + 1;
      next[id] = head;
      if (head !== NONE) previous[head] = id;
      heads[index] = id;
      sizes[index]!++;
    }
    cells.forEach((cell, index) => Object.assign(cell, { head: heads[index], size: sizes[index] }));
  }

  add(id: number, index: number): void {
    const cell = this.cells[index]!;
    const { leaders } = cell;
    const own = this.own[id]!;
    this.cellOf[id] = index + 1;
    this.next[id] = cell.head;
    if (cell.head !== NONE) this.previous[cell.head] = id;
    cell.head = id;
    cell.size++;
    if (leaders.length === 0 || own < cell.top) return;
    if (own > cell.top) Object.assign(cell, { top: own, leaders: [id] });
    else leaders.splice(leaders.findLastIndex((other) => this.order[other]! > this.order[id]!) + 1, 0, id);
  }

  /** Does nothing if the node is in no cell. */
  remove(id: number): void {
    const cell = this.cells[this.cellOf[id]! - 1];
    if (!cell) return;
    const next = this.next[id]!;
    if (cell.head === id) cell.head = next;
    else this.next[this.previous[id]!] = next;
    if (next !== NONE) this.previous[next] = this.previous[id]!;
    this.cellOf[id] = 0;
    cell.size--;
    const at = this.own[id] === cell.top ? cell.leaders.lastIndexOf(id) : NONE;
    if (at !== NONE) cell.leaders.splice(at, 1);
  }

  /** Makes sure that the cell's `top` and `leaders` are known. */
  lead(cell: Cell): Cell {
    if (cell.leaders.length > 0) return cell;
    const { own, next, order } = this;
    const { leaders } = cell;
    let top = own[cell.head]!;
    for (let id = cell.head; id !== NONE; id = next[id]!) {
      const score = own[id]!;
      if (score < top) continue;
      if (score > top) leaders.length = 0;
      top = score;
      leaders.push(id);
    }
    cell.top = top;
    leaders.sort((a, b) => order[b]! - order[a]!);
    return cell;
  }
}

/** Splits classes further: afterwards two positions share one only if they did before and have the same digit. */
export function refine(classes: Int32Array, classCount: number, digits: Int32Array): number {
  let min = digits[0] ?? 0;
  let max = min;
  for (let at = 0; at < classes.length; at++) {
    const digit = digits[at]!;
    if (digit < min) min = digit;
    if (digit > max) max = digit;
  }
  if (min === max) return classCount;
  const range = max - min + 1;
  if (classCount * range <= classes.length) {
    for (let at = 0; at < classes.length; at++) classes[at] = classes[at]! * range + digits[at]! - min;
    return classCount * range;
  }
  // Too sparse to number by arithmetic.
  const numbers = new Map<number, number>();
  for (let at = 0; at < classes.length; at++) {
    const pair = classes[at]! * range + digits[at]! - min;
    if (!numbers.has(pair)) numbers.set(pair, numbers.size);
    classes[at] = numbers.get(pair)!;
  }
  return numbers.size;
}
