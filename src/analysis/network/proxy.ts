import type { Cluster } from "../../engine/cluster/cluster.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import { labelOf, ZONE_LABEL } from "../../kube/meta.js";
import type { Endpoint } from "./endpoints.js";
import { traitsOf } from "../../kube/workload-kinds/index.js";

/** Why the proxy uses these endpoints. `terminating`: none is ready, so it falls back on those that still serve. */
export type Basis = "all" | "local" | "same-node" | "same-zone" | "terminating";

export interface Choice {
  basis: Basis;
  endpoints: Endpoint[];
}

/** The endpoints that kube-proxy on `node` spreads connections over. */
export function chooseEndpoints(
  cluster: Cluster,
  endpoints: readonly Endpoint[],
  node: string | undefined,
  local: boolean,
): Choice {
  const pool = local ? endpoints.filter((it) => it.node === node) : endpoints;
  const ready = pool.filter((it) => it.ready);
  if (ready.length === 0) return { basis: "terminating", endpoints: pool.filter((it) => it.serving && it.terminating) };
  if (local) return { basis: "local", endpoints: ready };
  // kube-proxy ignores hints if any ready endpoint lacks one, or if none names the client's zone or node.
  const hinted = (hints: "forNodes" | "forZones", place = ""): Endpoint[] =>
    ready.every((it) => it[hints].length > 0) ? ready.filter((it) => it[hints].includes(place)) : [];
  const onNode = hinted("forNodes", node);
  if (onNode.length > 0) return { basis: "same-node", endpoints: onNode };
  const inZone = hinted("forZones", labelOf(cluster.node(node)?.labels, ZONE_LABEL));
  return inZone.length > 0 ? { basis: "same-zone", endpoints: inZone } : { basis: "all", endpoints: ready };
}

/** The nodes where a client may run: those open to any pod, and those that run pods other than DaemonSets'. */
export function clientNodes(cluster: Cluster): NodeState[] {
  const isOpen = (node: NodeState): boolean =>
    !node.cordoned && node.taints.every(({ effect }) => effect === "PreferNoSchedule");
  const runsClients = (node: NodeState): boolean =>
    node.pods.some(({ shape }) => !shape.spec.hostNetwork && !traitsOf(shape.owner?.kind).onePerNode);
  return cluster.nodes.filter((node) => node.ready && (isOpen(node) || runsClients(node)));
}

export function nodesWithout(nodes: readonly NodeState[], endpoints: readonly Endpoint[]): NodeState[] {
  const served = new Set(endpoints.filter((it) => it.ready || it.serving).map(({ node }) => node));
  return nodes.filter(({ name }) => !served.has(name));
}
