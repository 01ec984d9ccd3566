import type { Json, KubeObject } from "../support/client.js";
import type { Random } from "./random.js";

export const HOSTNAME = "kubernetes.io/hostname";
export const ZONE = "topology.kubernetes.io/zone";
export const REGION = "topology.kubernetes.io/region";
export const ZONES = ["a", "b", "c"];
export const NAMESPACES = ["alpha", "beta", "gamma"];

export const NODE_LABELS: Record<string, string[]> = {
  [ZONE]: ZONES,
  [REGION]: ["north", "north", "south"],
  pool: ["general", "general", "batch", "edge"],
  disk: ["ssd", "hdd", ""],
  generation: ["1", "2", "3", "10", "07", "new"],
};

export const POD_LABELS: Record<string, string[]> = {
  app: ["web", "db", "cache"],
  tier: ["front", "back"],
  rev: ["1", "2"],
};

/** A cluster while it is being made. */
export interface World {
  random: Random;
  minor: number;
  nodes: KubeObject[];
  residents: KubeObject[];
  /** Everything but nodes and pods. */
  objects: KubeObject[];
}

/** One subject of scheduling: what it adds to the cluster, to a pod that runs there, and to a probe. */
export interface Trait {
  cluster?(world: World): void;
  resident?(pod: KubeObject, world: World): void;
  probe?(pod: KubeObject, world: World): void;
}

export function make(type: string, id: string, fields: Json = {}): KubeObject {
  const [kind, ...group] = type.split("/").reverse();
  const [name, namespace] = id.split("/").reverse();
  const metadata = { name, namespace, ...fields.metadata };
  return { apiVersion: group.reverse().join("/") || "v1", kind, ...fields, metadata };
}

export const ofKind = ({ objects }: World, kind: string, namespace?: string): KubeObject[] =>
  objects.filter((object) => object.kind === kind && (!namespace || object.metadata.namespace === namespace));

export const namesOf = (objects: KubeObject[]): string[] => objects.map((object) => object.metadata.name);

/** Each key with the given probability, and one of its values. */
export function someLabels(random: Random, choices: Record<string, string[]>, probability: number): Json {
  const present = Object.entries(choices).filter(() => random.chance(probability));
  return Object.fromEntries(present.map(([key, values]) => [key, random.pick(values)]));
}

export function requirement(random: Random, choices: Record<string, string[]>): Json {
  const key = random.pick(Object.keys(choices));
  const operator = random.pick(["In", "In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist"]);
  return { key, operator, values: operator.endsWith("In") ? random.some([...choices[key], "other"], 1, 3) : undefined };
}

/** Mostly one that the pod itself matches, as people write them. */
export function podSelector(random: Random, own: Json = {}): Json {
  const roll = random.int(1, 20);
  if (roll === 1) return {};
  if (roll === 2) return undefined;
  if (roll <= 7) return { matchExpressions: random.times(1, 2, () => requirement(random, POD_LABELS)) };
  const app = (roll <= 15 && own.app) || random.pick(POD_LABELS.app);
  return { matchLabels: { app, tier: random.maybe(0.15, random.pick(POD_LABELS.tier)) } };
}

export function plainNode(random: Random, index: number): KubeObject {
  const name = `node-${index}`;
  const hostname = random.chance(0.92) ? name : random.pick([`host-${index}`, "node-0", undefined]);
  const labels = { [HOSTNAME]: hostname, ...someLabels(random, NODE_LABELS, 0.88) };
  if (random.chance(0.02)) labels[ZONE] = "";
  const allocatable = {
    cpu: random.pick(["2", "4", "4", "3920m", "8", "7.91", "16"]),
    memory: random.pick(["4Gi", "8Gi", "8Gi", "7901232Ki", "15.5Gi", "32G"]),
    pods: random.chance(0.08) ? String(random.int(1, 5)) : "110",
  };
  const conditions = [{ type: "Ready", status: "True" }];
  return make("Node", name, {
    metadata: { labels },
    spec: {},
    status: { allocatable, capacity: allocatable, conditions },
  });
}

export function plainPod(random: Random, name: string, namespaces: string[]): KubeObject {
  const requests = {
    cpu: random.maybe(0.85, random.pick(["50m", "100m", "250m", "500m", "1"])),
    memory: random.maybe(0.85, random.pick(["64Mi", "128Mi", "500M", "1Gi"])),
  };
  return make("Pod", `${random.pick(namespaces)}/${name}`, {
    metadata: { labels: someLabels(random, POD_LABELS, 0.85) },
    spec: { containers: [{ name: "main", image: "example.com/app:1", resources: { requests } }] },
  });
}
