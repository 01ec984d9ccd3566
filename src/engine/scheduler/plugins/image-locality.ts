import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import { containersOf } from "../../kube/pod-spec.js";
import type { Plugin } from "../plugin.js";

const MIB = 1024 * 1024;
const WORTHLESS_BELOW = 23 * MIB;
const ENOUGH_PER_CONTAINER = 1000 * MIB;

interface CachedImage {
  bytes: number;
  nodes: Set<NodeState>;
}

function cachedImages(cluster: Cluster): Map<string, CachedImage> {
  const images = new Map<string, CachedImage>();
  for (const node of cluster.nodes) {
    for (const { names = [], sizeBytes = 0 } of node.object.status?.images ?? []) {
      for (const name of names) {
        if (!images.has(name)) images.set(name, { bytes: sizeBytes, nodes: new Set() });
        images.get(name)!.nodes.add(node);
      }
    }
  }
  return images;
}

function withTag(image: string): string {
  return image.lastIndexOf(":") <= image.lastIndexOf("/") ? `${image}:latest` : image;
}

export const imageLocality: Plugin = {
  name: "ImageLocality",
  scorer({ pod, cluster }) {
    const { spec } = pod.shape;
    const volumes = cluster.behaviour.imageVolumesScore ? (spec.volumes ?? []) : [];
    const containerImages = containersOf(spec).map(({ container }) => container.image ?? "");
    const volumeImages = volumes.flatMap(({ image }) => image?.reference ?? []);
    const known = cluster.derived(cachedImages, ["Node"]);
    // An image that few nodes have counts for less, or its pods would all pile onto them.
    const cached = [...containerImages, ...volumeImages]
      .flatMap((image) => known.get(withTag(image)) ?? [])
      .map(({ bytes, nodes }) => ({ nodes, worth: Math.trunc(bytes * (nodes.size / cluster.nodes.length)) }));
    if (cached.length === 0) return undefined;
    const enough = ENOUGH_PER_CONTAINER * containerImages.length;
    return {
      scope: "node",
      normalization: "none",
      score(node) {
        let sum = 0;
        for (const { nodes, worth } of cached) if (nodes.has(node)) sum += worth;
        const above = Math.max(WORTHLESS_BELOW, Math.min(enough, sum)) - WORTHLESS_BELOW;
        return Math.trunc((100 * above) / (enough - WORTHLESS_BELOW));
      },
    };
  },
};
