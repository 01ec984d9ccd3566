import type { Cluster } from "../cluster/cluster.js";

/** The controllers that have a reason to look at the cluster again. */
export class WorkQueue {
  /** The ids of the objects and pod owners that changed, or had a reason to act. */
  readonly touched = new Set<string>();
  private readonly due = new Set<string>();
  /** Replicas come one after another, and only the first need wake their owner. */
  private lastOwner: string | undefined;

  constructor(private readonly cluster: Cluster) {}

  add(id: string): void {
    this.due.add(id);
  }

  /** Also wakes the object's own controller. */
  wake(id: string): void {
    this.lastOwner = undefined;
    this.due.add(id);
    this.touched.add(id);
    const parent = this.cluster.objects.ownerOf(id);
    if (parent) this.due.add(parent);
  }

  wakeOwner(id: string): void {
    if (id !== this.lastOwner) this.wake(id);
    this.lastOwner = id;
  }

  forgetTouched(): void {
    this.lastOwner = undefined;
    this.touched.clear();
  }

  /**
   * ReplicaSets first: a Deployment must see the pods of its last step before it takes the next. One that was refused
   * is backing off, so quota that a pod frees goes to that pod's own controller.
   */
  take(refused: ReadonlyMap<string, unknown>): string[] {
    const turns: string[][] = [[], [], []];
    for (const id of [...this.due].sort()) turns[refused.has(id) ? 2 : id.startsWith("ReplicaSet/") ? 0 : 1]!.push(id);
    this.lastOwner = undefined;
    this.due.clear();
    return turns.flat();
  }
}
