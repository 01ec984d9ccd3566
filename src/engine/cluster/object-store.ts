import { controllerOf, objectId, type KubeObject } from "../../kube/meta.js";
import { NO_ITEMS, SetIndex } from "./set-index.js";
import type { OwnerGraph } from "./owner-graph.js";
import { NONE } from "../../util/those.js";

type KeysOf = (object: never) => readonly string[];

export interface ObjectLists {
  kinds: readonly string[];
  list(kind: string, namespace?: string): readonly KubeObject[];
}

const scopeOf = (kind: string, namespace: string | undefined): string => (namespace ? `${kind}/${namespace}` : kind);

/** Every object but the pods, as plain data that nobody mutates. Callers name the type that they expect of a kind. */
export class ObjectStore {
  private readonly byScope = new SetIndex<string, KubeObject>();
  private readonly byKey = new Map<KeysOf, { kind: string; index: SetIndex<string, KubeObject> }>();
  private readonly versions = new Map<string, number>();

  /** Of all changes ever. */
  changeCount = 0;
  /** The same, but for those of Nodes. */
  changesBesideNodes = 0;

  constructor(private readonly graph: OwnerGraph) {}

  get<T extends KubeObject = KubeObject>(kind: string, namespace: string | undefined, name: string): T | undefined {
    return this.versions.has(kind) ? this.withId<T>(objectId(kind, namespace, name)) : undefined;
  }

  withId<T extends KubeObject = KubeObject>(id: string): T | undefined {
    return this.graph.get(id)?.object as T | undefined;
  }

  list<T extends KubeObject = KubeObject>(kind: string, namespace?: string): T[] {
    const all = this.byScope.get(kind);
    if (all.size === 0) return [];
    return [...(namespace ? this.byScope.get(scopeOf(kind, namespace)) : all)] as T[];
  }

  ownedBy<T extends KubeObject = KubeObject>(ownerId: string, kind: string): T[] {
    return this.childrenOf(ownerId).filter((object) => object.kind === kind) as T[];
  }

  childrenOf(ownerId: string): KubeObject[] {
    const children: KubeObject[] = [];
    for (const { object } of this.graph.get(ownerId)?.children ?? NO_ITEMS) children.push(object!);
    return children;
  }

  /** The id of the controller of the object with this id. */
  ownerOf(id: string): string | undefined {
    return this.graph.get(id)?.owner?.id;
  }

  /** The objects of a kind that `keysOf` gives this key. Pass the same function each time: it names the index. */
  keyed<T extends KubeObject>(kind: string, keysOf: (object: T) => readonly string[], key: string): ReadonlySet<T> {
    let index = this.byKey.get(keysOf)?.index;
    if (!index) {
      this.byKey.set(keysOf, { kind, index: (index = new SetIndex()) });
      for (const object of this.list<T>(kind)) for (const each of keysOf(object)) index.update(each, object, 1);
    }
    return index.get(key) as ReadonlySet<T>;
  }

  all(): Iterable<KubeObject> {
    return this.graph.objects();
  }

  /** Later changes leave it as it is. It is quick, since it reads no object. */
  copy(): ObjectLists {
    const lists = new Map(Array.from(this.byScope.keys(), (scope) => [scope, [...this.byScope.get(scope)]]));
    return { kinds: [...this.versions.keys()], list: (kind, namespace) => lists.get(scopeOf(kind, namespace)) ?? NONE };
  }

  /** Grows with every change to the kind, undoing included, so a cache can tell that it is stale. */
  version(kind: string): number {
    return this.versions.get(kind) ?? 0;
  }

  /** Only `Cluster.apply` calls this. */
  replace(id: string, before: KubeObject | undefined, after: KubeObject | undefined): void {
    this.changeCount++;
    if ((after ?? before)!.kind !== "Node") this.changesBesideNodes++;
    if (before) this.index(before, -1);
    if (after) this.index(after, 1);
    this.graph.setObject(id, after, after && ownerIdOf(after));
  }

  private index(object: KubeObject, delta: 1 | -1): void {
    const { kind, metadata } = object;
    this.versions.set(kind, this.version(kind) + 1);
    this.byScope.update(kind, object, delta);
    if (metadata.namespace) this.byScope.update(scopeOf(kind, metadata.namespace), object, delta);
    for (const [keysOf, keyed] of this.byKey)
      if (keyed.kind === kind) for (const key of keysOf(object as never)) keyed.index.update(key, object, delta);
  }
}

export function ownerIdOf({ metadata }: KubeObject): string | undefined {
  const owner = controllerOf(metadata);
  return owner && objectId(owner.kind, metadata.namespace, owner.name);
}
