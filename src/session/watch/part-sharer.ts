import type { Cluster } from "../../engine/cluster/cluster.js";
import { ownerIdOf } from "../../engine/cluster/object-store.js";
import { idOf, type KubeObject } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import { Memo } from "../../util/memo.js";
import { shareParts } from "../../util/share-parts.js";

/** Holds once what objects have in common: a ReplicaSet repeats its Deployment's template, and nodes their images. */
export class PartSharer {
  private readonly lastOfKind = new Map<string, KubeObject>();
  private readonly images = new Memo<string | undefined, object>(20_000);

  /** Equal to `object`. */
  share({ objects }: Cluster, object: KubeObject): KubeObject {
    const like =
      objects.withId(idOf(object)) ?? objects.withId(ownerIdOf(object) ?? "") ?? this.lastOfKind.get(object.kind);
    const shared = shareParts(object, like);
    this.lastOfKind.set(object.kind, shared);
    return shared.kind === "Node" ? this.withSharedImages(shared) : shared;
  }

  private withSharedImages(node: NodeObject): NodeObject {
    const images = node.status?.images?.map((it) =>
      shareParts(
        it,
        this.images.get(it.names?.[0], () => it),
      ),
    );
    return images ? { ...node, status: { ...node.status, images } } : node;
  }
}
