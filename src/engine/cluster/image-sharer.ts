import type { NodeObject } from "../../kube/objects.js";
import { Memo } from "../../util/memo.js";

type Image = NonNullable<NonNullable<NodeObject["status"]>["images"]>[number];

const isSame = (a: Image, b: Image): boolean =>
  a.sizeBytes === b.sizeBytes &&
  a.names?.length === b.names?.length &&
  !a.names?.some((name, at) => name !== b.names![at]);

/** Nodes list mostly the same images, which need be held only once. */
export class ImageSharer {
  private readonly known = new Memo<string | undefined, Image>(20_000);

  /** Equal to `node`. */
  share(node: NodeObject): NodeObject {
    const images = node.status?.images?.map((image) => {
      const first = this.known.get(image.names?.[0], () => image);
      return isSame(first, image) ? first : image;
    });
    return images ? { ...node, status: { ...node.status, images } } : node;
  }
}
