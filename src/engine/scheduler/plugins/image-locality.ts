// Mirrors pkg/scheduler/framework/plugins/imagelocality/image_locality.go.
import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import type { NodeObject } from "../../../kube/objects.js";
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

const imageNames = (node: NodeObject): string[] => (node.status?.images ?? []).flatMap(({ names = [] }) => names);
const newCache = (): Memo<string, CachedImage> => new Memo(1024);

// Indexing every node's images costs as much as this many scans, and one pod needs only a few.
const SCANS_BEFORE_INDEXING = 12;
const newCounter = (): { scans: number } => ({ scans: 0 });

function holdersOf(cluster: Cluster, name: string): NodeState[] {
  if (cluster.derived(newCounter, []).scans++ < SCANS_BEFORE_INDEXING) {
    return cluster.nodes.filter(({ object }) => object.status?.images?.some(({ names }) => names?.includes(name)));
  }
  return [...cluster.objects.keyed("Node", imageNames, name)].map(({ metadata }) => cluster.node(metadata.name)!);
}

function cachedImage(cluster: Cluster, name: string): CachedImage {
  return cluster.derived(newCache, ["Node"]).get(name, () => {
    const holders = holdersOf(cluster, name);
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
    const volumes = cluster.controlPlane.imageVolumesScore ? (spec.volumes ?? []) : [];
    const containerImages = containersOf(spec).map(({ container }) => container.image ?? "");
    const volumeImages = volumes.flatMap(({ image }) => image?.reference ?? []);
    const cached = [...containerImages, ...volumeImages].map((image) => cachedImage(cluster, withTag(image)));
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
