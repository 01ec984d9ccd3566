import { Cluster, type Change } from "../../engine/cluster/cluster.js";
import type { ControlPlaneConfig } from "../../kube/control-plane-config.js";
import { ShapeTable } from "./shape-table.js";
import { PartSharer } from "./part-sharer.js";
import type { Pod } from "../../engine/cluster/pod.js";
import type { WatchStore } from "./cluster-watch.js";
import type { KubeObject } from "../../kube/meta.js";

const SPARE_NODE_SLOTS = 64;

/** The changes that build this cluster from nothing. */
export function* contentsOf(cluster: Cluster): Generator<Change> {
  for (const object of cluster.objects.all()) yield { type: "put", object };
  for (const pod of cluster.pods.all()) yield { type: "put-pod", pod };
}

/** A cluster that takes changes for months and stays the size of what it holds. */
export class Mirror implements WatchStore {
  /** Replaced by `compact` and `rebuild`. */
  cluster: Cluster;
  shapes: ShapeTable;
  private readonly sharer = new PartSharer();

  constructor(controlPlane: ControlPlaneConfig, capturedKinds: ReadonlySet<string>) {
    this.cluster = new Cluster(controlPlane, capturedKinds);
    this.shapes = this.newTable(controlPlane);
  }

  get controlPlane(): ControlPlaneConfig {
    return this.cluster.controlPlane;
  }

  get counts(): WatchStore["counts"] {
    return { nodes: this.cluster.nodes.length, pods: this.cluster.pods.size };
  }

  withId(id: string): Pod | KubeObject | undefined {
    return this.cluster.pods.get(id) ?? this.cluster.objects.withId(id);
  }

  /** A pod gets the shape that its replicas have, and objects share equal parts. */
  apply(change: Change): Change {
    const applied =
      change.type === "put-pod"
        ? { ...change, pod: this.withSharedParts(change.pod) }
        : change.type === "put"
          ? { ...change, object: this.sharer.share(this.cluster, change.object) }
          : change;
    this.cluster.observe(applied);
    return applied;
  }

  /** A cluster never reuses a node's id, so it is replaced once most ids are of nodes that are gone. True if it was. */
  compact(): boolean {
    const { nodeSlots, nodes } = this.cluster;
    if (nodeSlots <= 2 * nodes.length + SPARE_NODE_SLOTS) return false;
    this.rebuild();
    return true;
  }

  rebuild(controlPlane = this.cluster.controlPlane, capturedKinds = this.cluster.capturedKinds): void {
    const old = this.cluster;
    if (controlPlane !== old.controlPlane) this.shapes = this.newTable(controlPlane);
    this.cluster = new Cluster(controlPlane, capturedKinds);
    for (const change of contentsOf(old)) this.apply(change);
  }

  private withSharedParts(pod: Pod): Pod {
    const nodeName = this.cluster.node(pod.nodeName)?.name ?? pod.nodeName;
    return { ...pod, shape: this.shapes.shapeOf(pod.shape), nodeName };
  }

  private newTable(controlPlane: ControlPlaneConfig): ShapeTable {
    return new ShapeTable(controlPlane, (shape) => this.cluster.pods.hasShape(shape));
  }
}
