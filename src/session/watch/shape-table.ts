import { makeShape, type PodShape, type ShapeSource } from "../../engine/cluster/pod-shape.js";
import type { Release } from "../../kube/release.js";

const SMALLEST_SWEEP = 1000;

/** A shape without what is worked out from it, some of which is valid in one thread only. */
export function sourceOf({ namespace, labels, owner, spec, doubts }: ShapeSource): ShapeSource {
  return { namespace, labels, owner, spec, doubts };
}

/** The same for the shapes of equal pods, wherever each was made. */
export function shapeKeyOf(shape: ShapeSource): string {
  return JSON.stringify(sourceOf(shape));
}

/** Gives equal pods one shape, and forgets the shapes that no pod has any more. */
export class ShapeTable {
  private readonly byText = new Map<string, PodShape>();
  private bySource = new WeakMap<ShapeSource, PodShape>();
  private sweepAt = SMALLEST_SWEEP;

  constructor(
    private readonly release: Release,
    private readonly isInUse: (shape: PodShape) => boolean,
  ) {}

  get size(): number {
    return this.byText.size;
  }

  shapeOf(given: ShapeSource): PodShape {
    let shape = this.bySource.get(given);
    if (shape) return shape;
    if (this.byText.size >= this.sweepAt) this.sweep();
    const text = shapeKeyOf(given);
    shape = this.byText.get(text) ?? makeShape(sourceOf(given), this.release);
    this.byText.set(text, shape);
    this.bySource.set(given, shape);
    return shape;
  }

  private sweep(): void {
    for (const [text, shape] of this.byText) if (!this.isInUse(shape)) this.byText.delete(text);
    this.bySource = new WeakMap();
    this.sweepAt = Math.max(SMALLEST_SWEEP, 2 * this.byText.size);
  }
}
