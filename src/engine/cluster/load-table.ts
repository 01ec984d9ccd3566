import { CPU, MEMORY } from "../../kube/resources.js";

/** A row fills one cache line. */
const ROW = 8;
const ALLOCATABLE = 0;
const REQUESTED = 2;
const SCORED = 4;

/** Whether the table has a column for this resource. */
export const isTabled = (resource: number): boolean => resource === CPU || resource === MEMORY;

/** The CPU and memory of all nodes side by side, by node id. Scoring reads them millions of times. */
export class LoadTable {
  private values = new Float64Array(ROW);

  allocatable(id: number, resource: number): number {
    return this.values[id * ROW + ALLOCATABLE + resource]!;
  }

  requested(id: number, resource: number): number {
    return this.values[id * ROW + REQUESTED + resource]!;
  }

  /** As `requested`, with the defaults that scoring charges for a missing request. */
  scored(id: number, resource: number): number {
    return this.values[id * ROW + SCORED + resource]!;
  }

  setAllocatable(id: number, amounts: readonly number[]): void {
    if (id * ROW >= this.values.length) {
      const larger = new Float64Array(2 * id * ROW);
      larger.set(this.values);
      this.values = larger;
    }
    this.values[id * ROW + ALLOCATABLE + CPU] = amounts[CPU]!;
    this.values[id * ROW + ALLOCATABLE + MEMORY] = amounts[MEMORY]!;
  }

  empty(id: number): void {
    this.values.fill(0, id * ROW + REQUESTED, (id + 1) * ROW);
  }

  add(id: number, resource: number, requested: number, scored: number): void {
    this.values[id * ROW + REQUESTED + resource]! += requested;
    this.values[id * ROW + SCORED + resource]! += scored;
  }
}
