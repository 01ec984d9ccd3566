import type { NodeObject } from "../../kube/objects.js";
import { isCopy } from "../../kube/template-identity.js";
import { Memo } from "../../util/memo.js";

type Image = NonNullable<NonNullable<NodeObject["status"]>["images"]>[number];

/** Nodes list mostly the same images, which need be held only once. */
export class ImageSharer {
  private readonly known = new Memo<string | undefined, Image>(20_000);

  /** Equal to `node`. */
  share(node: NodeObject): NodeObject {
    const images = node.status?.images?.map((image) => {
      const first = this.known.get(image.names?.[0], () => image);
      return isCopy(first, image) ? first : image;
    });
    return images ? { ...node, status: { ...node.status, images } } : node;
  }
}
