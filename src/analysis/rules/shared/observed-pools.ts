import type { Cluster } from "../../../engine/cluster/cluster.js";
import type { NodeState } from "../../../engine/cluster/node-state.js";
import { writtenTerms } from "../../../engine/cluster/pod-shape.js";
import { workloadIdOf } from "../../../engine/cluster/ownership.js";
import { timeOf, type Labels } from "../../../kube/meta.js";
import { poolOf, type Label } from "../../../kube/providers.js";
import { formatTaint } from "../../../kube/taints.js";
import { requiredEntries } from "../../explain/causes/selector.js";
import { isSetByMachine, poolLabelOf } from "../../explain/node-origin.js";
import { groupBy } from "../../../util/group-by.js";
import { MINUTE } from "./age.js";
import { reservingTaints } from "./node-sets.js";
import { Memo } from "../../../util/memo.js";
import { SetIndex } from "../../../engine/cluster/set-index.js";

export interface ObservedPool extends Label {
  nodes: NodeState[];
  /** A provider makes its nodes from a template, and replaces them. */
  managed: boolean;
}

interface Reading {
  pool: string | undefined;
  /** The label keys that people choose, as opposed to those set from the machine's properties. */
  ownKeys: string[];
}

const readings = new WeakMap<Labels, Reading>();

/** Cached by labels object, since a simulation changes the labels of few nodes. */
function readingOf(node: NodeState): Reading {
  const { labels } = node;
  if (!readings.has(labels)) {
    const ownKeys = Object.keys(labels).filter((key) => !machineKeys.get(key, isSetByMachine));
    readings.set(labels, { pool: JSON.stringify(poolLabelOf(node)), ownKeys });
  }
  return readings.get(labels)!;
}

const machineKeys = new Memo<string, boolean>(1024);

function findPools(cluster: Cluster): ObservedPool[] {
  const groups = groupBy(cluster.nodes, (node) => readingOf(node).pool);
  groups.delete(undefined);
  return [...groups.values()].map((nodes) => ({
    ...poolLabelOf(nodes[0]!)!,
    nodes,
    managed: Boolean(poolOf(nodes[0]!.labels)),
  }));
}

export function poolsOf(cluster: Cluster): readonly ObservedPool[] {
  return cluster.derived(findPools, ["Node"]);
}

/** A label's key or a whole taint that only some nodes of a pool have. */
export interface Drift {
  pool: ObservedPool;
  type: "label" | "taint";
  key: string;
  holders: NodeState[];
  others: NodeState[];
  /** Set when every node of one side is newer than every node of the other. */
  newer: "have" | "lack" | undefined;
}

function newerSide(holders: NodeState[], others: NodeState[]): Drift["newer"] {
  const born = (nodes: NodeState[]): number[] =>
    nodes.map(({ object }) => timeOf(object.metadata.creationTimestamp) ?? NaN);
  // Nodes that joined within minutes of each other are one generation.
  const allAfter = (late: NodeState[], early: NodeState[]): boolean =>
    Math.min(...born(late)) > Math.max(...born(early)) + 10 * MINUTE;
  return allAfter(holders, others) ? "have" : allAfter(others, holders) ? "lack" : undefined;
}

function findDrifts(cluster: Cluster): Drift[] {
  const marksOf = {
    label: (node: NodeState) => readingOf(node).ownKeys,
    taint: (node: NodeState) => reservingTaints(node).map(formatTaint),
  };
  return poolsOf(cluster).flatMap((pool) =>
    (["label", "taint"] as const).flatMap((type) => {
      // A node that is still starting has yet to get some of its labels and lose some of its taints.
      const nodes = pool.nodes.filter((node) => node.ready);
      const carriers = new SetIndex<string, NodeState>();
      for (const node of nodes) for (const key of marksOf[type](node)) carriers.update(key, node, 1);
      return [...carriers.keys()]
        .filter((key) => carriers.get(key).size < nodes.length)
        .map((key): Drift => {
          const holders = carriers.get(key);
          const others = nodes.filter((node) => !holders.has(node));
          return { pool, type, key, holders: [...holders], others, newer: newerSide([...holders], others) };
        });
    }),
  );
}

export function driftsOf(cluster: Cluster): readonly Drift[] {
  return cluster.derived(findDrifts, ["Node"]);
}

export function labelDriftsOf(cluster: Cluster, key: string): Drift[] {
  if (cluster.topology(key).complete) return [];
  return driftsOf(cluster).filter((it) => it.type === "label" && it.key === key);
}

/** For each node label, the workloads whose pods select or spread by it. It reads every shape once. */
export function labelUsers(cluster: Cluster): Map<string, Set<string>> {
  const users = new Map<string, Set<string>>();
  for (const namespace of cluster.pods.namespaces()) {
    for (const shape of cluster.pods.shapesMatching(namespace, [])) {
      const keys = [
        ...requiredEntries(shape.spec).map(({ requirement }) => requirement.key),
        ...(shape.spec.topologySpreadConstraints ?? []).map(({ topologyKey }) => topologyKey),
        ...writtenTerms(shape.spec).map(({ term }) => term.topologyKey),
      ];
      const [pod] = cluster.pods.ofShape(shape);
      for (const key of keys) users.set(key, (users.get(key) ?? new Set<string>()).add(workloadIdOf(cluster, pod!)));
    }
  }
  return users;
}
