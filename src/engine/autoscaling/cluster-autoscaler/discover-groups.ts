// The cluster autoscaler's groups, learnt from the cluster where berth.yaml declares none.
import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import { autoscalerStatusOf, STATUS_CONFIG_MAP, type GroupStatus } from "../../../kube/cluster-autoscaler.js";
import { labelOf } from "../../../kube/meta.js";
import { poolOf, providerOfLabel } from "../../../kube/providers.js";
import { groupBy } from "../../../util/group-by.js";
import { poolIdOf } from "../node-group.js";
import { clusterApiTemplates } from "./cluster-api.js";
import { autoscalerDeployment, type GroupTemplate } from "./template-pool.js";

const SHOW_STATUS = `add the ConfigMap ${STATUS_CONFIG_MAP} to the snapshot, or declare the pool under nodeTemplates in berth.yaml`;

export interface Discovery {
  templates: GroupTemplate[];
  /** The autoscaler has listed its groups, so no others exist. */
  isListed: boolean;
  /** Listed groups that can grow, and whose nodes berth cannot picture. */
  unknown: string[];
}

/** A sign on a node that the cluster autoscaler runs, even if out of sight. */
export function hasAutoscalerMark({ taints, object }: NodeState): boolean {
  return (
    taints.some(({ key }) => /ClusterAutoscaler$/.test(key)) ||
    labelOf(object.metadata.annotations, "cluster-autoscaler.kubernetes.io/scale-down-disabled") !== undefined
  );
}

/** The real nodes by their provider's pool label. Karpenter's are not the cluster autoscaler's to manage. */
export function labelledPools({ nodes }: Cluster): Map<string, NodeState[]> {
  const isManaged = (node: NodeState): boolean => {
    const key = poolOf(node.labels)?.key;
    return key !== undefined && providerOfLabel(key) !== "Karpenter" && !poolIdOf(node);
  };
  return groupBy(nodes.filter(isManaged), ({ labels }) => poolOf(labels)!.value);
}

/** How each cloud names the group of a pool. The first capture is the pool's name. */
const GROUP_NAMES = [
  /^eks-(.+)-[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/,
  /^eksctl-.+-nodegroup-(.+)-NodeGroup-\w+$/,
  /^aks-(.+)-\d+-vmss$/,
];

function poolOfGroup({ name }: GroupStatus, pools: ReadonlyMap<string, NodeState[]>): string | undefined {
  const named = GROUP_NAMES.map((pattern) => pattern.exec(name)?.[1]).find(Boolean);
  if (named) return pools.has(named) ? named : undefined;
  // GKE shortens the pool's name, but starts the name of each node with that of its group.
  const stem = name.replace(/^.*\/|-grp$/g, "");
  const byNode = [...pools].find(([, nodes]) => nodes.some((node) => node.name.startsWith(`${stem}-`)));
  if (byNode || name.endsWith("-grp")) return byNode?.[0];
  const words = `-${stem.replaceAll(".", "-")}-`;
  return [...pools.keys()].sort((a, b) => b.length - a.length).find((pool) => words.includes(`-${pool}-`));
}

function discover(cluster: Cluster): Discovery {
  const statuses = cluster.objects.list("ConfigMap").flatMap((it) => autoscalerStatusOf(it)?.nodeGroups ?? []);
  const ofClusterApi = clusterApiTemplates(cluster);
  if (ofClusterApi.length > 0) {
    const isPictured = ({ nodes, allocatable }: GroupTemplate): boolean =>
      nodes.length > 0 || Boolean(allocatable?.cpu);
    const unknown = ofClusterApi.filter((it) => !isPictured(it)).map(({ name }) => name);
    return { templates: ofClusterApi.filter(isPictured), isListed: true, unknown };
  }
  const source = "cluster autoscaler";
  if (statuses.length === 0) {
    const runs = autoscalerDeployment(cluster) !== undefined || cluster.nodes.some(hasAutoscalerMark);
    const templates = [...(runs ? labelledPools(cluster) : [])].map(([name, nodes]): GroupTemplate => {
      const reason = `without the cluster autoscaler's status, berth cannot tell whether pool ${name} may grow`;
      return { name, source, nodes, doubt: { reason, remedy: SHOW_STATUS } };
    });
    return { templates, isListed: false, unknown: [] };
  }
  const pools = labelledPools(cluster);
  // A pool that spans zones may be one group in each.
  const byPool = groupBy(statuses, (status) => poolOfGroup(status, pools));
  const templates = [...pools].flatMap(([name, nodes]): GroupTemplate[] => {
    const sum = (field: "minSize" | "maxSize"): number => byPool.get(name)!.reduce((all, it) => all + it[field], 0);
    return byPool.has(name) ? [{ name, source, nodes, minNodes: sum("minSize"), maxNodes: sum("maxSize") }] : [];
  });
  const unknown = (byPool.get(undefined) ?? []).filter(({ maxSize, target }) => maxSize > target);
  return { templates, isListed: true, unknown: unknown.map(({ name }) => name.replace(/^.*\//, "")) };
}

export function discoveredGroups(cluster: Cluster): Discovery {
  return cluster.derived(discover, [
    "Node",
    "Deployment",
    "ConfigMap",
    "MachineDeployment",
    "MachineSet",
    "MachinePool",
  ]);
}
