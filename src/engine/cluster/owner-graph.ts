import type { KubeObject } from "../../kube/meta.js";
import type { ShapePods } from "./shape-pods.js";

/** All that stands under one object's id, so that a single lookup finds it. */
export class OwnerEntry {
  /** Undefined if only the owner references of others name it. */
  object: KubeObject | undefined = undefined;
  /** Its controller. */
  owner: OwnerEntry | undefined = undefined;
  children: Set<OwnerEntry> | undefined = undefined;
  /** The pods that it controls, by shape. */
  groups: Set<ShapePods> | undefined = undefined;

  constructor(readonly id: string) {}
}

/** Which objects and pods each object controls. */
export class OwnerGraph {
  private readonly entries = new Map<string, OwnerEntry>();

  get(id: string): OwnerEntry | undefined {
    return this.entries.get(id);
  }

  all(): Iterable<OwnerEntry> {
    return this.entries.values();
  }

  objects(): KubeObject[] {
    const objects: KubeObject[] = [];
    for (const { object } of this.entries.values()) if (object) objects.push(object);
    return objects;
  }

  setObject(id: string, object: KubeObject | undefined, ownerId: string | undefined): void {
    const entry = this.entryFor(id);
    const former = entry.owner;
    former?.children!.delete(entry);
    entry.object = object;
    entry.owner = ownerId === undefined ? undefined : this.entryFor(ownerId);
    if (entry.owner) (entry.owner.children ??= new Set()).add(entry);
    if (former) this.prune(former);
    this.prune(entry);
  }

  setGroup(ownerId: string, group: ShapePods, delta: 1 | -1): void {
    const entry = this.entryFor(ownerId);
    if (delta > 0) (entry.groups ??= new Set()).add(group);
    else entry.groups!.delete(group);
    this.prune(entry);
  }

  private entryFor(id: string): OwnerEntry {
    let entry = this.entries.get(id);
    if (!entry) this.entries.set(id, (entry = new OwnerEntry(id)));
    return entry;
  }

  private prune({ id, object, children, groups }: OwnerEntry): void {
    if (!object && !children?.size && !groups?.size) this.entries.delete(id);
  }
}
