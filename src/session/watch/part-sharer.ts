import type { Cluster } from "../../engine/cluster/cluster.js";
import { ImageSharer } from "../../engine/cluster/image-sharer.js";
import { ownerIdOf } from "../../engine/cluster/object-store.js";
import { idOf, type KubeObject } from "../../kube/meta.js";
import { shareParts } from "../../util/share-parts.js";

/** Holds once what objects have in common: a ReplicaSet repeats its Deployment's template, and nodes their images. */
export class PartSharer {
  private readonly lastOfKind = new Map<string, KubeObject>();
  private readonly images = new ImageSharer();

  /** Equal to `object`. */
  share({ objects }: Cluster, object: KubeObject): KubeObject {
    const like =
      objects.withId(idOf(object)) ?? objects.withId(ownerIdOf(object) ?? "") ?? this.lastOfKind.get(object.kind);
    const shared = shareParts(object, like);
    this.lastOfKind.set(object.kind, shared);
    return shared.kind === "Node" ? this.images.share(shared) : shared;
  }
}
