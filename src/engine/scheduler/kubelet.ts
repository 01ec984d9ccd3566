// Mirrors pkg/kubelet/lifecycle/predicate.go.
import type { NodeState } from "../cluster/node-state.js";
import { labelOf } from "../../kube/meta.js";
import type { PodSpec } from "../../kube/pod-spec.js";
import { isBestEffort, isExtended } from "../../kube/resources.js";
import { isTolerated } from "../../kube/taints.js";
import type { CompiledFilter, Constraint, PluginContext } from "./plugin.js";
import { nodeAffinityConstraints } from "./plugins/node-affinity.js";
import { nodeNameConstraint } from "./plugins/node-name.js";
import { nodePorts } from "./plugins/node-ports.js";
import { podCountConstraint, resourceConstraint } from "./plugins/node-resources-fit.js";
import { taintConstraint } from "./plugins/taint-toleration.js";

const OS_LABEL = "kubernetes.io/os";

function osOf(node: NodeState): string | undefined {
  return node.object.status?.nodeInfo?.operatingSystem || labelOf(node.labels, OS_LABEL);
}

function osConstraint(os: string, path: string[]): Constraint {
  return {
    plugin: "Kubelet",
    code: "os-mismatch",
    scope: "node",
    title: `os ${os}`,
    wanted: `a ${os} node`,
    path,
    check: (node) => (osOf(node) ?? os) === os,
    observe: (node) => ({
      reason: "PodOSNotSupported",
      unresolvable: true,
      lasting: true,
      found: osOf(node)!,
      message: `pod is for ${os}; node runs ${osOf(node)}`,
    }),
  };
}

const CRITICAL_PRIORITY = 2_000_000_000;
const MEMORY_TAINT = { key: "node.kubernetes.io/memory-pressure", effect: "NoSchedule" };

/** Mirrors Admit in pkg/kubelet/eviction/eviction_manager.go. No toleration gets a pod past disk or PID pressure. */
export function pressureConstraint(spec: PodSpec): Constraint {
  const bearsMemory = !isBestEffort(spec) || isTolerated(MEMORY_TAINT, spec.tolerations);
  const pressureOn = ({ pressures }: NodeState): string | undefined =>
    pressures.find((type) => type !== "MemoryPressure" || !bearsMemory);
  return {
    plugin: "Kubelet",
    code: "node-pressure",
    scope: "node",
    title: "PRESSURE",
    wanted: "a node that is under no pressure",
    path: ["spec", "nodeName"],
    check: (node) => (spec.priority ?? 0) >= CRITICAL_PRIORITY || pressureOn(node) === undefined,
    observe: (node) => ({
      reason: "Evicted",
      unresolvable: true,
      lasting: false,
      found: pressureOn(node)!,
      message: `node has ${pressureOn(node)}, under which its kubelet admits only critical pods`,
    }),
  };
}

/**
 * The kubelet's checks, which are the only ones for a pod with `nodeName`. They ignore NoSchedule taints and cordons.
 */
export function kubeletAdmission(context: PluginContext): CompiledFilter {
  const { cluster, pod } = context;
  const { spec, labels, requests } = pod.shape;
  const node = cluster.node(spec.nodeName);
  const osLabel = labelOf(labels, OS_LABEL);
  // The kubelet drops a request for an extended resource that its node does not have at all.
  const known = requests.filter(
    ({ name }) => !isExtended(name) || node?.object.status?.allocatable?.[name] !== undefined,
  );
  return {
    constraints: [
      nodeNameConstraint(spec.nodeName!),
      pressureConstraint(spec),
      ...(osLabel ? [osConstraint(osLabel, ["metadata", "labels", OS_LABEL])] : []),
      ...(spec.os ? [osConstraint(spec.os.name, ["spec", "os", "name"])] : []),
      podCountConstraint,
      ...known.map((request) => resourceConstraint(request, spec, cluster.controlPlane)),
      ...nodeAffinityConstraints(spec),
      ...nodePorts.filter!(context)!.constraints,
      taintConstraint(spec.tolerations, cluster.controlPlane, ["NoExecute"]),
    ],
    onlyNodes: new Set([spec.nodeName!]),
  };
}
