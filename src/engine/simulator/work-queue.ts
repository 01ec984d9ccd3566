import type { Cluster } from "../cluster/cluster.js";

/** The controllers that have a reason to look at the cluster again. */
export class WorkQueue {
  /** The ids of the objects and pod owners that changed, or had a reason to act. */
  readonly touched = new Set<string>();
  private due = new Set<string>();
  /** Only the first of its replicas need wake an owner. */
  private wokenOwners = new Set<string>();
  private lastOwner: string | undefined;

  constructor(private readonly cluster: Cluster) {}

  add(id: string): void {
    this.due.add(id);
  }

  /** Also wakes the object's own controller. */
  wake(id: string): void {
    this.due.add(id);
    this.touched.add(id);
    const parent = this.cluster.objects.ownerOf(id);
    if (parent) this.due.add(parent);
  }

  wakeOwner(id: string): void {
    if (id === this.lastOwner) return;
    this.lastOwner = id;
    if (this.wokenOwners.has(id)) return;
    this.wokenOwners.add(id);
    this.wake(id);
  }

  forgetTouched(): void {
    this.forgetOwners();
    this.touched.clear();
  }

  private forgetOwners(): void {
    this.wokenOwners = new Set();
    this.lastOwner = undefined;
  }

  /**
   * ReplicaSets first: a Deployment must see the pods of its last step before it takes the next. One that was refused
   * is backing off, so quota that a pod frees goes to that pod's own controller.
   * @param first Acts before all these, whether or not it is due.
   */
  take(refused: ReadonlyMap<string, unknown>, first?: string): string[] {
    if (first !== undefined) this.wake(first);
    if (this.due.size === 0) return [];
    const turns: [string[], string[], string[]] = [[], [], []];
    for (const id of this.due)
      if (id !== first) turns[refused.has(id) ? 2 : id.startsWith("ReplicaSet/") ? 0 : 1].push(id);
    this.forgetOwners();
    this.due = new Set();
    return (first === undefined ? [] : [first]).concat(turns[0].sort(), turns[1].sort(), turns[2].sort());
  }
}
