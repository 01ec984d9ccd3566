import type { Labels } from "../../kube/meta.js";
import { selects, type Selector } from "../../kube/selector.js";
import type { PodShape } from "./pod-shape.js";
import { NO_ITEMS, SetIndex } from "./set-index.js";
import { NONE } from "../../util/those.js";

const ANY_LABEL = "";

/** Shapes by a label's key and then its value, which spares building a string for each lookup. */
class ByLabel {
  private readonly byKey = new Map<string, SetIndex<string, PodShape>>();

  get(key: string, value: string): ReadonlySet<PodShape> | undefined {
    return this.byKey.get(key)?.get(value);
  }

  update(key: string, value: string, shape: PodShape, delta: 1 | -1): void {
    let byValue = this.byKey.get(key);
    if (!byValue) this.byKey.set(key, (byValue = new SetIndex()));
    byValue.update(value, shape, delta);
    if (byValue.size === 0) this.byKey.delete(key);
  }
}

class NamespaceShapes {
  readonly all = new Set<PodShape>();
  readonly byLabel = new ByLabel();
  ownerless = 0;
}

/** The shapes that pods have, findable without a scan. Labels are indexed here, so replicas cost nothing more. */
export class ShapeIndex {
  private readonly byNamespace = new Map<string, NamespaceShapes>();
  /** By a label that one of their affinity terms insists on, or by `ANY_LABEL`. */
  private readonly byTarget = new ByLabel();
  private readonly byTermKey = new SetIndex<string, PodShape>();
  /** How many shapes have each. */
  private readonly priorities = new Map<number, number>();

  /** Whether the namespace has a pod without a controller. */
  hasOrphansIn(namespace: string): boolean {
    return Boolean(this.byNamespace.get(namespace)?.ownerless);
  }

  hasPriorityBelow(priority: number): boolean {
    for (const other of this.priorities.keys()) if (other < priority) return true;
    return false;
  }

  /** At least the shapes with an affinity term that selects these labels. */
  shapesAimingAt(labels: Labels): readonly PodShape[] {
    let shapes = this.byTarget.get(ANY_LABEL, ANY_LABEL) ?? NO_ITEMS;
    for (const key in labels) {
      const more = this.byTarget.get(key, labels[key]!);
      if (more?.size) shapes = shapes.size > 0 ? new Set([...shapes, ...more]) : more;
    }
    return shapes.size > 0 ? [...shapes] : NONE;
  }

  /** Whether any pod has an affinity term whose selector reads this label. */
  hasTermOn(key: string): boolean {
    return this.byTermKey.get(key).size > 0;
  }

  namespaces(): Iterable<string> {
    return this.byNamespace.keys();
  }

  shapesMatching(namespace: string, selector: Selector): PodShape[] {
    const shapes = this.byNamespace.get(namespace);
    if (!selector || !shapes) return [];
    let candidates: ReadonlySet<PodShape> = shapes.all;
    for (const { key, operator, values } of selector) {
      if (operator !== "In" || values?.length !== 1) continue;
      const labelled = shapes.byLabel.get(key, values[0]!);
      if (!labelled) return [];
      if (labelled.size < candidates.size) candidates = labelled;
    }
    const matching: PodShape[] = [];
    for (const shape of candidates) if (selects(selector, shape.labels)) matching.push(shape);
    return matching;
  }

  protected indexShape(shape: PodShape, delta: 1 | -1): void {
    const { namespace, priority, ownerId, labels } = shape;
    const alike = (this.priorities.get(priority) ?? 0) + delta;
    if (alike > 0) this.priorities.set(priority, alike);
    else this.priorities.delete(priority);
    let shapes = this.byNamespace.get(namespace);
    if (!shapes) this.byNamespace.set(namespace, (shapes = new NamespaceShapes()));
    if (delta > 0) shapes.all.add(shape);
    else shapes.all.delete(shape);
    if (shapes.all.size === 0) this.byNamespace.delete(namespace);
    if (!ownerId) shapes.ownerless += delta;
    for (const key in labels) shapes.byLabel.update(key, labels[key]!, shape, delta);
    for (const { selector = [] } of shape.terms) {
      for (const { key } of selector) this.byTermKey.update(key, shape, delta);
      // The longest value is the likeliest to be rare: `checkout-api` rather than `web`.
      const [needed] = selector
        .filter(({ operator }) => operator === "In")
        .sort((a, b) => String(b.values).length - String(a.values).length);
      if (!needed?.values) this.byTarget.update(ANY_LABEL, ANY_LABEL, shape, delta);
      else for (const value of needed.values) this.byTarget.update(needed.key, value, shape, delta);
    }
  }
}
