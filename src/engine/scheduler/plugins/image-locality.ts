// Mirrors pkg/scheduler/framework/plugins/imagelocality/image_locality.go.
import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import { containersOf } from "../../../kube/pod-spec.js";
import { Memo } from "../../../util/memo.js";
import type { Plugin } from "../plugin.js";

const MIB = 1024 * 1024;
const MIN_THRESHOLD = 23 * MIB;
const MAX_CONTAINER_THRESHOLD = 1000 * MIB;

interface CachedImage {
  /** The image's size, scaled by the share of nodes that have it. That keeps pods from piling onto a few nodes. */
  scaledSize: number;
  nodes: Set<NodeState>;
}

const newCache = (): Memo<string, CachedImage> => new Memo(1024);

/** At least `scaledSize`, without a look at any node. */
function mostScaledSize({ images, nodes }: Cluster, name: string): number {
  const image = images.get(name);
  return image ? image.mostBytes * (image.nodes.length / nodes.length) : 0;
}

function cachedImage(cluster: Cluster, name: string): CachedImage {
  return cluster.derived(newCache, ["Node"]).get(name, () => {
    const holders = cluster.images.get(name)?.nodes.filter(({ present }) => present) ?? [];
    const first = holders.reduce((a, b) => (b.name < a!.name ? b : a), holders[0]);
    const bytes = first?.object.status?.images?.find(({ names }) => names?.includes(name))?.sizeBytes ?? 0;
    return {
      scaledSize: Math.trunc(bytes * (holders.length / cluster.nodes.length)),
      nodes: new Set(holders),
    };
  });
}

function withTag(image: string): string {
  return image.lastIndexOf(":") <= image.lastIndexOf("/") ? `${image}:latest` : image;
}

export const imageLocality: Plugin = {
  name: "ImageLocality",
  scorer({ pod, cluster }) {
    const { spec } = pod.shape;
    const containerImages = containersOf(spec).map(({ container }) => container.image ?? "");
    const names = containerImages.map(withTag);
    for (const { image } of cluster.controlPlane.imageVolumesScore ? (spec.volumes ?? []) : [])
      if (image?.reference !== undefined) names.push(withTag(image.reference));
    if (names.reduce((sum, name) => sum + mostScaledSize(cluster, name), 0) <= MIN_THRESHOLD) return undefined;
    const cached = names.map((name) => cachedImage(cluster, name));
    if (cached.reduce((sum, { scaledSize }) => sum + scaledSize, 0) <= MIN_THRESHOLD) return undefined;

    const enough = MAX_CONTAINER_THRESHOLD * containerImages.length;
    return {
      scope: "node",
      normalization: "none",
      only: cached.map(({ nodes }) => nodes),
      score(node) {
        let sum = 0;
        for (const { nodes, scaledSize } of cached) if (nodes.has(node)) sum += scaledSize;
        const above = Math.max(MIN_THRESHOLD, Math.min(enough, sum)) - MIN_THRESHOLD;
        return Math.trunc((100 * above) / (enough - MIN_THRESHOLD));
      },
    };
  },
};
