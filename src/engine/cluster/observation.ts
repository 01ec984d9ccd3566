import { idOf, type KubeObject } from "../../kube/meta.js";
import { groupBy } from "../../util/group-by.js";
import type { Pod } from "./pod.js";
import type { ObjectLists } from "./object-store.js";
import type { PodsAsOf, ShapePods } from "./shape-pods.js";

/**
 * The cluster as it was read, before any simulated change. It is the evidence of what the real control plane did, and
 * stays available after a simulation has deleted the pods that showed it.
 */
export class Observation {
  private readonly podsByShape: readonly PodsAsOf[];
  private podsByNamespace: Map<string, PodsAsOf[]> | undefined;
  private nodes: Map<string, KubeObject> | undefined;
  private namespaces: Map<string, KubeObject> | undefined;
  private identities: Set<KubeObject> | undefined;
  private readonly lessons = new Map<unknown, Map<string, unknown>>();

  constructor(
    groups: Iterable<ShapePods>,
    private readonly objects: ObjectLists,
  ) {
    this.podsByShape = Array.from(groups, (group) => group.asOfNow());
  }

  /** What `derive` makes of one namespace, worked out once. Pass the same function each time. */
  about<T>(namespace: string, derive: (seen: ObservedNamespace) => T): T {
    if (!this.lessons.has(derive)) this.lessons.set(derive, new Map());
    const known = this.lessons.get(derive)!;
    if (!known.has(namespace))
      known.set(namespace, derive === asSeen ? this.read(namespace) : derive(this.about(namespace, asSeen)));
    return known.get(namespace) as T;
  }

  /** Whether this very object was read, and no simulated change has replaced it. */
  has(object: KubeObject): boolean {
    const { kinds, list } = this.objects;
    return (this.identities ??= new Set(kinds.flatMap((kind) => list(kind)))).has(object);
  }

  private read(name: string): ObservedNamespace {
    this.podsByNamespace ??= groupBy(this.podsByShape, ({ group }) => group.shape.namespace);
    const { kinds, list } = this.objects;
    this.nodes ??= byName(list("Node"));
    this.namespaces ??= byName(list("Namespace"));
    const namespace = this.namespaces.get(name);
    const objects = new Map(namespace && [[idOf(namespace), namespace]]);
    for (const kind of name ? kinds : []) for (const object of list(kind, name)) objects.set(idOf(object), object);
    const podsByShape = this.podsByNamespace.get(name)?.map(({ pods }) => pods) ?? [];
    return new ObservedNamespace(namespace, podsByShape, objects, this.nodes);
  }
}

function byName(objects: readonly KubeObject[]): Map<string, KubeObject> {
  const named = new Map<string, KubeObject>();
  for (const object of objects) named.set(object.metadata.name, object);
  return named;
}

export class ObservedNamespace {
  private known: readonly Pod[] | undefined;

  /**
   * @param objects By id.
   * @param nodes All of the cluster's, by name.
   */
  constructor(
    readonly namespace: KubeObject | undefined,
    private readonly podsByShape: readonly (readonly Pod[])[],
    readonly objects: ReadonlyMap<string, KubeObject>,
    readonly nodes: ReadonlyMap<string, KubeObject>,
  ) {}

  get pods(): readonly Pod[] {
    if (this.known) return this.known;
    const pods: Pod[] = [];
    for (const alike of this.podsByShape) for (const pod of alike) if (!pod.simulated) pods.push(pod);
    return (this.known = pods);
  }

  /** One pod of each shape, for what replicas have in common. */
  get samples(): Pod[] {
    return this.podsByShape.flatMap((pods) => pods.find(({ simulated }) => !simulated) ?? []);
  }
}

export function asSeen(seen: ObservedNamespace): ObservedNamespace {
  return seen;
}
