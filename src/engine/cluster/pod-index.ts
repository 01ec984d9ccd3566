import type { Selector } from "../../kube/selector.js";
import type { PodShape } from "./pod-shape.js";
import { isActive, isWaiting, type Pod } from "./pod.js";
import { NO_ITEMS, SetIndex } from "./set-index.js";
import { ShapeIndex } from "./shape-index.js";
import { podsIn, isUnsettled, type PodSlot, ShapePods } from "./shape-pods.js";
import type { OwnerGraph } from "./owner-graph.js";
import { NONE } from "../../util/those.js";
import type { PodSlots } from "./pod-slots.js";

const MOST_CHANGES_WATCHED = 4096;

/** Every pod, findable without a scan. */
export class PodIndex extends ShapeIndex {
  size = 0;
  waitingCount = 0;
  private readonly byShape = new Map<PodShape, ShapePods>();
  private readonly withWaiting = new Set<ShapePods>();
  private readonly byNominatedNode = new SetIndex<string, Pod>();
  /** By owner id, for the owners that are watched. */
  private readonly changedPods = new Map<string, Pod[]>();

  constructor(
    private readonly slots: PodSlots,
    private readonly graph: OwnerGraph,
  ) {
    super();
  }

  get(id: string): Pod | undefined {
    return this.slots.find(id)?.pod;
  }

  all(): Pod[] {
    return this.slots.pods();
  }

  /** One for each shape. */
  groups(): Iterable<ShapePods> {
    return this.byShape.values();
  }

  /** Those that are Pending, Terminating or not ready. */
  unsettled(): Pod[] {
    const found: Pod[] = [];
    for (const group of this.byShape.values())
      if (group.unsettled > 0) for (const pod of group.pods) if (isUnsettled(pod)) found.push(pod);
    return found;
  }

  ofShape(shape: PodShape): readonly Pod[] {
    return this.byShape.get(shape)?.pods ?? NONE;
  }

  firstOf(shape: PodShape, test: (pod: Pod) => boolean): Pod | undefined {
    return this.byShape.get(shape)?.find(test);
  }

  firstActive(shape: PodShape): Pod | undefined {
    return this.firstOf(shape, isActive);
  }

  hasShape(shape: PodShape): boolean {
    return this.byShape.has(shape);
  }

  groupOf(shape: PodShape): ShapePods | undefined {
    return this.byShape.get(shape);
  }

  /** One for each shape. */
  groupsOwnedBy(ownerId: string): ReadonlySet<ShapePods> {
    return this.graph.get(ownerId)?.groups ?? NO_ITEMS;
  }

  ownedBy(ownerId: string): Pod[] {
    return podsIn(this.groupsOwnedBy(ownerId));
  }

  /** Starts to note the changes to an owner's pods. */
  watch(ownerId: string): void {
    this.changedPods.set(ownerId, []);
  }

  /** Ends the watch, and gives the old and new record of each change. Undefined if there were too many, or no watch. */
  endWatch(ownerId: string): Pod[] | undefined {
    const changed = this.changedPods.get(ownerId);
    this.changedPods.delete(ownerId);
    return changed;
  }

  nominatedTo(nodeName: string): ReadonlySet<Pod> {
    return this.byNominatedNode.get(nodeName);
  }

  nominatedNodes(): Iterable<string> {
    return this.byNominatedNode.keys();
  }

  get hasNominations(): boolean {
    return this.byNominatedNode.size > 0;
  }

  get waiting(): Pod[] {
    return this.waitingOf(() => true);
  }

  /** The waiting pods of the shapes that pass a test. */
  waitingOf(isWanted: (shape: PodShape) => boolean): Pod[] {
    const pods: Pod[] = [];
    for (const { shape, waiting } of this.withWaiting)
      if (isWanted(shape)) for (const { pod } of waiting!) pods.push(pod!);
    return pods;
  }

  matching(namespace: string, selector: Selector): Pod[] {
    return podsIn(this.shapesMatching(namespace, selector).map((shape) => this.byShape.get(shape)!));
  }

  /** Only `Cluster` calls this. */
  replace(slot: PodSlot, after: Pod | undefined): void {
    const { pod: before, group } = slot;
    if (before) this.index(slot, -1);
    if (group && group.shape !== after?.shape) this.leaveShape(slot, group);
    slot.pod = after;
    if (after && !slot.group) this.groupFor(after.shape).join(slot);
    if (after) this.index(slot, 1);
    else if (slot.notedAt === 0) this.slots.forget(slot);
  }

  private groupFor(shape: PodShape): ShapePods {
    let group = this.byShape.get(shape);
    if (group) return group;
    this.byShape.set(shape, (group = new ShapePods(shape)));
    this.indexShape(shape, 1);
    if (shape.ownerId) this.graph.setGroup(shape.ownerId, group, 1);
    return group;
  }

  private leaveShape(slot: PodSlot, group: ShapePods): void {
    group.leave(slot);
    if (!group.isEmpty) return;
    this.byShape.delete(group.shape);
    this.indexShape(group.shape, -1);
    if (group.shape.ownerId) this.graph.setGroup(group.shape.ownerId, group, -1);
  }

  private index(slot: PodSlot, delta: 1 | -1): void {
    const pod = slot.pod!;
    const group = slot.group!;
    const { shape } = pod;
    this.size += delta;
    if (this.changedPods.size > 0 && (this.changedPods.get(shape.ownerId!)?.push(pod) ?? 0) > MOST_CHANGES_WATCHED)
      this.changedPods.delete(shape.ownerId!);
    group.count(slot, delta);
    if (!isWaiting(pod)) return;
    if (!group.waiting) this.withWaiting.delete(group);
    else if (delta > 0 && group.waiting.length === 1) this.withWaiting.add(group);
    this.waitingCount += delta;
    if (pod.nominatedNode) this.byNominatedNode.update(pod.nominatedNode, pod, delta);
  }
}
