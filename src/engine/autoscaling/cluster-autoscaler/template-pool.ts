// A group of like nodes, which the cluster autoscaler grows by copying one.
import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import type { PodShape } from "../../cluster/pod-shape.js";
import { flagsOf, runsClusterAutoscaler, type AutoscalerFlags } from "../../../kube/cluster-autoscaler.js";
import type { NodeTemplate } from "../../../kube/declarations.js";
import { labelOf, ZONE_LABEL, type Labels } from "../../../kube/meta.js";
import type { NodeObject } from "../../../kube/objects.js";
import { poolOf } from "../../../kube/providers.js";
import type { Deployment } from "../../../kube/workloads.js";
import { alternativesOf, labelChoices } from "../label-choices.js";
import { machineNamed, typeOfNode } from "../machines/catalogue.js";
import {
  ARCH_LABEL,
  newNode,
  nextNodeName,
  OS_LABEL,
  poolIdOf,
  sharedLabels,
  sharedTaints,
  UNKNOWN_SIZE,
  valuesOn,
  type Candidate,
  type Doubt,
  type NodeGroup,
  type NodeParts,
} from "../node-group.js";

const DEFAULT_LABELS: Labels = { [OS_LABEL]: "linux", [ARCH_LABEL]: "amd64" };

/** A template, with where it comes from. */
export interface GroupTemplate extends NodeTemplate {
  source: NodeGroup["source"];
  /** The real nodes that belong to it. */
  nodes: readonly NodeState[];
  minNodes?: number;
  doubt?: Doubt;
}

const RUNS = "runs the cluster autoscaler";
const roleOf = (deployment: Deployment): string[] => (runsClusterAutoscaler(deployment) ? [RUNS] : []);

export function autoscalerDeployment(cluster: Cluster): Deployment | undefined {
  return [...cluster.objects.keyed("Deployment", roleOf, RUNS)][0];
}

export function autoscalerFlags(cluster: Cluster): AutoscalerFlags {
  return flagsOf(autoscalerDeployment(cluster));
}

function isMember({ name, labels = {} }: NodeTemplate, node: NodeState): boolean {
  const pool = poolOf(node.labels);
  if (pool?.value === name) return true;
  // The provider's own label settles it, unless the template names the pool by that very label.
  if (pool && labelOf(labels, pool.key) === undefined) return false;
  const entries = Object.entries(labels);
  return entries.length > 0 && entries.every(([key, value]) => labelOf(node.labels, key) === value);
}

export function declaredTemplates(cluster: Cluster): GroupTemplate[] {
  return (cluster.controlPlane.declarations?.nodeTemplates ?? []).map((template) => ({
    ...template,
    source: "berth.yaml",
    nodes: cluster.nodes.filter((node) => !poolIdOf(node) && isMember(template, node)),
  }));
}

/** The autoscaler copies a node that is ready and takes pods, if there is one. */
function modelOf({ nodes }: GroupTemplate): NodeState | undefined {
  return nodes.find(({ ready, cordoned }) => ready && !cordoned) ?? nodes[0];
}

/** A new node, but for its name and zone. The size is what the template, its machine type and a live node give. */
export function partsOf(cluster: Cluster, template: GroupTemplate): Omit<NodeParts, "name"> {
  const model = modelOf(template);
  const type = typeOfNode(template as { labels: Labels });
  const machine = type === undefined || (model && typeOfNode(model) === type) ? undefined : machineNamed(cluster, type);
  const shared = sharedLabels(template.nodes);
  return {
    labels: { ...DEFAULT_LABELS, ...shared, ...machine?.labels, ...template.labels },
    taints: template.taints ?? sharedTaints(template.nodes),
    allocatable: { ...(machine ?? model?.object.status)?.allocatable, ...template.allocatable },
  };
}

export function zonesOf(cluster: Cluster, { zones, labels, nodes }: GroupTemplate): readonly string[] {
  const own = labelOf(labels, ZONE_LABEL);
  const examples = nodes.length > 0 ? nodes : cluster.nodes.filter((node) => !poolIdOf(node));
  return zones ?? (own ? [own] : valuesOn(examples, ZONE_LABEL));
}

const idOfGroup = ({ name }: GroupTemplate): string => `template/${name}`;

function nodeIn(
  cluster: Cluster,
  template: GroupTemplate,
  parts: Omit<NodeParts, "name">,
  name: string,
  chosen: Labels,
): NodeObject {
  const [labels, allocatable] = [
    { ...parts.labels, ...chosen },
    { ...UNKNOWN_SIZE, ...parts.allocatable },
  ];
  return newNode(cluster, idOfGroup(template), { ...parts, name, labels, allocatable });
}

export function templatePool(cluster: Cluster, template: GroupTemplate): NodeGroup {
  const { name, source, nodes, minNodes = 0, maxNodes = Infinity } = template;
  const id = idOfGroup(template);
  const parts = partsOf(cluster, template);
  const zones = zonesOf(cluster, template);
  const members = [...nodes, ...cluster.nodes.filter((node) => poolIdOf(node) === id)];
  const text = `its maximum of ${maxNodes} node${maxNodes === 1 ? "" : "s"}`;
  const limit = { resource: "nodes", leftToday: maxNodes - nodes.length, left: maxNodes - members.length, text };
  const isSizeKnown = parts.allocatable.cpu !== undefined && parts.allocatable.memory !== undefined;
  const whyStopped = ({ priority }: PodShape): string | undefined => {
    const cutoff = autoscalerFlags(cluster)["expendable-pods-priority-cutoff"];
    if (priority < cutoff)
      return `the cluster autoscaler ignores pods of priority below ${cutoff}, and this one has ${priority}`;
    return limit.left < 1 ? `it would pass ${text}` : undefined;
  };
  return {
    id,
    name,
    source,
    members,
    model: modelOf(template),
    minNodes,
    limits: maxNodes === Infinity ? [] : [limit],
    doubt: template.doubt,
    assumptions: isSizeKnown
      ? []
      : [`the size of the nodes of pool ${name} is unknown; set its allocatable in berth.yaml`],
    candidates(shape): Candidate[] {
      const valuesOf = (key: string): readonly (string | undefined)[] =>
        key === ZONE_LABEL && zones.length > 0 ? zones : [labelOf(parts.labels, key)];
      const nodeName = nextNodeName(cluster, name);
      return alternativesOf(shape.spec)
        .flatMap((wanted) => labelChoices(shape, wanted, [], valuesOf))
        .map((chosen) => ({ node: nodeIn(cluster, template, parts, nodeName, chosen), stopped: whyStopped(shape) }));
    },
  };
}

/** With fewer, replicas would seem to crowd on one node. */
const STAND_IN_NODES = 3;

/** Stands for a cluster that berth cannot see: a few nodes of each template, and one at least in each of its zones. */
export function templateNodes(cluster: Cluster): NodeObject[] {
  return declaredTemplates(cluster).flatMap((template) => {
    const [parts, zones] = [partsOf(cluster, template), zonesOf(cluster, template)];
    const length = Math.min(Math.max(STAND_IN_NODES, zones.length), template.maxNodes ?? Infinity);
    return Array.from({ length }, (_, index) => {
      const zone = zones[index % zones.length];
      return nodeIn(cluster, template, parts, `${template.name}-${index + 1}`, zone ? { [ZONE_LABEL]: zone } : {});
    });
  });
}
