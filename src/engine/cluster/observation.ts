import { idOf, type KubeObject } from "../../kube/meta.js";
import { groupBy } from "../../util/group-by.js";
import type { Pod } from "./pod.js";

/**
 * The cluster as it was read, before any simulated change. It is the evidence of what the real control plane did, and
 * stays available after a simulation has deleted the pods that showed it.
 */
export class Observation {
  private readonly allObjects: readonly KubeObject[];
  private podsByNamespace: Map<string, (readonly Pod[])[]> | undefined;
  private objectsByNamespace: Map<string | undefined, KubeObject[]> | undefined;
  private nodes: Map<string, KubeObject> | undefined;
  private identities: Set<KubeObject> | undefined;
  private readonly lessons = new Map<unknown, Map<string, unknown>>();

  constructor(
    private readonly podsByShape: readonly (readonly Pod[])[],
    objects: Iterable<KubeObject>,
  ) {
    this.allObjects = [...objects];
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
    return (this.identities ??= new Set(this.allObjects)).has(object);
  }

  private read(name: string): ObservedNamespace {
    this.podsByNamespace ??= groupBy(this.podsByShape, (pods) => pods[0]!.shape.namespace);
    this.objectsByNamespace ??= groupBy(this.allObjects, ({ kind, metadata }) =>
      kind === "Namespace" ? metadata.name : metadata.namespace,
    );
    const objects = new Map(this.objectsByNamespace.get(name)?.map((object) => [idOf(object), object]));
    const groups = this.podsByNamespace.get(name) ?? [];
    this.nodes ??= new Map(this.allObjects.filter(({ kind }) => kind === "Node").map((it) => [it.metadata.name, it]));
    return new ObservedNamespace(objects.get(`Namespace/${name}`), groups, objects, this.nodes);
  }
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
