import type { NodeObject } from "../../kube/objects.js";
import { removeItem } from "../../util/remove-item.js";
import type { NodeState } from "./node-state.js";

export interface ListedImage {
  /** Removed nodes too. */
  nodes: NodeState[];
  /** None of them gives a larger size. */
  mostBytes: number;
}

/** The nodes that list each image name, as the scheduler's cache keeps them. */
export class ImageIndex {
  private readonly byName = new Map<string, ListedImage>();

  get(name: string): ListedImage | undefined {
    return this.byName.get(name);
  }

  /** @param before The object that the node had until now. */
  update(node: NodeState, before: NodeObject | undefined): void {
    const [old, now] = [before?.status?.images, node.object.status?.images];
    if (old === now) return;
    for (const { names } of old ?? []) for (const name of names ?? []) this.remove(name, node);
    for (const { names, sizeBytes = 0 } of now ?? []) for (const name of names ?? []) this.add(name, sizeBytes, node);
  }

  private add(name: string, bytes: number, node: NodeState): void {
    const image = this.byName.get(name);
    if (!image) return void this.byName.set(name, { nodes: [node], mostBytes: bytes });
    if (image.nodes.at(-1) !== node) image.nodes.push(node);
    if (bytes > image.mostBytes) image.mostBytes = bytes;
  }

  private remove(name: string, node: NodeState): void {
    const nodes = this.byName.get(name)?.nodes;
    if (nodes) removeItem(nodes, node);
    if (nodes?.length === 0) this.byName.delete(name);
  }
}
