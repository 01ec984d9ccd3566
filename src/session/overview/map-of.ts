import { poolLabelOf } from "../../analysis/explain/node-origin.js";
import type { CheckedWorkload } from "../../analysis/rules/shared/checked-workload.js";
import podOnWrongNode, { misplacedPods } from "../../analysis/rules/pod-on-wrong-node.js";
import preferenceNotMet, { podsOffPreference } from "../../analysis/rules/preference-not-met.js";
import { isInScope } from "../../analysis/scope.js";
import { groupBy } from "../../util/group-by.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import { workloadIdOf } from "../../engine/cluster/ownership.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { compareText, idOf, valueAt } from "../../kube/meta.js";
import { poolOf } from "../../kube/providers.js";
import { CPU, MEMORY } from "../../kube/resources.js";
import { formatTaint } from "../../kube/taints.js";
import { API_VERSION, type Finding } from "../../documents/reports.js";
import type { ClusterMap, MapNode, MapWorkload, PodMark, Usage } from "../../documents/overview.js";
import type { SessionState } from "../state.js";
import { rowOf, rowWithoutPods, withManifests } from "./map-workloads.js";

export function mapOf(
  state: SessionState,
  subjects: readonly CheckedWorkload[],
  findings: readonly Finding[],
  accepted: ReadonlySet<string>,
): ClusterMap {
  const { cluster, scope, hasCluster } = state;
  const reported = groupBy(findings, ({ object }) => object);
  const marks = new Map<Pod, PodMark>();
  const rows = subjects.map((subject): MapWorkload => {
    const { workload } = subject;
    const counts: MapWorkload["marks"] = {};
    for (const [mark, pods] of markedPods(subject, reported.get(workload.id) ?? [])) {
      if (pods.length > 0) counts[mark] = pods.length;
      for (const pod of pods) marks.set(pod, mark);
    }
    return { ...rowOf(subject, hasCluster), marks: counts };
  });
  const workloads = withManifests(rows, state.submitted ?? [], accepted);

  const indexes = new Map(workloads.map(({ workload }, index) => [workload, index]));
  const byOwner = new Map<string, number>();
  const indexOf = (pod: Pod): number => {
    const known = byOwner.get(pod.shape.ownerId ?? "");
    if (known !== undefined) return known;
    const id = workloadIdOf(cluster, pod);
    // A pod that is being deleted may have outlived its workload.
    if (!indexes.has(id)) indexes.set(id, workloads.push(rowWithoutPods(id)) - 1);
    if (id !== pod.id) byOwner.set(pod.shape.ownerId!, indexes.get(id)!);
    return indexes.get(id)!;
  };
  const nodeOf = (node: NodeState): MapNode => {
    const { name, labels, ready, cordoned } = node;
    const usage = (at: number): Usage => ({ requested: node.requestedOf(at), allocatable: node.allocatable[at]! });
    const pods: number[] = [];
    const marked: MapNode["marked"] = [];
    for (const pod of node.pods) {
      const { simulated = false, doubt } = pod;
      const mark = doubt ? "unsure" : (marks.get(pod) ?? (simulated ? "new" : undefined));
      if (mark) marked.push({ name: pod.name, workload: indexOf(pod), mark, simulated });
      else pods.push(indexOf(pod));
    }
    pods.sort((a, b) => a - b);
    marked.sort((a, b) => compareText(a.name, b.name));
    const taints = node.taints.map(formatTaint);
    return { name, labels, taints, ready, cordoned, cpu: usage(CPU), memory: usage(MEMORY), pods, marked };
  };

  const submitted = new Set(state.submitted?.map(({ id }) => id));
  const services = cluster.objects
    .list("Service")
    .filter((it) => submitted.has(idOf(it)) || isInScope(scope, it.metadata.namespace, it.metadata.labels))
    .map((it) => ({
      service: idOf(it),
      ports: [...new Set(((valueAt(it, ["spec", "ports"]) ?? []) as { port: number }[]).map(({ port }) => port))],
    }))
    .sort((a, b) => compareText(a.service, b.service));
  return {
    apiVersion: API_VERSION,
    kind: "ClusterMap",
    input: state.summary,
    nodes: cluster.nodes.map(nodeOf),
    workloads,
    services,
    poolLabel: poolKeyOf(cluster.nodes),
  };
}

/** A provider's, if any node has one. */
function poolKeyOf(nodes: readonly NodeState[]): string | null {
  const node = nodes.find(({ labels }) => poolOf(labels)) ?? nodes.find(poolLabelOf);
  return node ? poolLabelOf(node)!.key : null;
}

/** The mildest first, so that a pod ends up with its worst. */
function* markedPods(subject: CheckedWorkload, findings: readonly Finding[]): Generator<[PodMark, readonly Pod[]]> {
  if (findings.length === 0) return;
  const has = (id: string): boolean => findings.some(({ rule }) => rule === id);
  if (has(preferenceNotMet.id)) yield ["off-preference", podsOffPreference(subject)];
  if (has(podOnWrongNode.id)) yield ["misplaced", misplacedPods(subject)];
  if (!subject.causes.some(({ kind }) => has(kind))) return;
  // Beside Pending replicas, the cause may be the very pods that run, and those would get their own places back.
  const { pending, placed, compiled, cluster } = subject;
  const isShutOut = ({ nodeName }: Pod): boolean => {
    const node = cluster.node(nodeName);
    return Boolean(node && compiled!.blockers(node).some((it) => it.lasting && it.constraint.scope === "node"));
  };
  yield ["stranded", pending.length === 0 ? placed : placed.filter(isShutOut)];
}
