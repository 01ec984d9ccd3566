// All that a sizing reads of the session, as plain values. The search then works on clusters of its own.
import { machineOfNode } from "../../engine/autoscaling/machines/catalogue.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import { isActive, type Pod } from "../../engine/cluster/pod.js";
import type { Progress } from "../../engine/simulator/simulator.js";
import type { ControlPlaneConfig } from "../../kube/control-plane-config.js";
import { valueAt, type KubeObject } from "../../kube/meta.js";
import { isSpot } from "../../kube/providers.js";
import { podRequests } from "../../kube/resources.js";
import { belongsToItsNode } from "../../kube/workload-kinds/index.js";
import { makesPods } from "../../kube/workloads.js";
import { applyStep, DryRun } from "../evaluation/dry-run.js";
import type { CheckInputs } from "../rules/shared/context.js";
import { runStep } from "../steps/verbs/index.js";
import { capacityChanges, priceAs, type CapacityChoice } from "./capacity-type.js";
import { demandOf, makeRoom, scaleToMaximum, seedEmptyPools, type Replicas } from "./demand.js";
import { machinesFor, type MachineChoice } from "./machines.js";
import { poolWithOffers, zoneNameOf, type Pool } from "./offers.js";
import { findPools, isVirtual, selectedLabels, specsOf } from "./pools.js";
import type { KeptNode, UnplaceableWorkload } from "./results.js";

export interface Problem {
  controlPlane: ControlPlaneConfig;
  capturedKinds: ReadonlySet<string>;
  /** All but the nodes that may be replaced, and what belongs to those. */
  objects: KubeObject[];
  kept: KeptNode[];
  /** The pods of the kept nodes that go nowhere else when their node is lost. */
  residents: Pod[];
  pools: Pool[];
  replicas: Replicas[];
  /** What the API server does not let in. */
  refused: UnplaceableWorkload[];
}

function nodeNameOf(object: KubeObject): unknown {
  if (object.kind === "Node" || object.kind === "CSINode") return object.metadata.name;
  return object.kind === "VolumeAttachment" ? valueAt(object, ["spec", "nodeName"]) : undefined;
}

export function problemOf(
  inputs: CheckInputs,
  choice: MachineChoice & CapacityChoice & { hpaMax?: boolean },
  progress: Progress,
): Problem {
  const { cluster, submitted } = inputs;
  const read = (dryRun: DryRun): Problem => {
    const simulator = dryRun.simulator();
    // In a dump without Pods, the controllers have yet to make theirs.
    if (!cluster.captured("Pod")) simulator.resume();
    const applied = applyStep(submitted, inputs.rendering?.pruned).flatMap(
      (step) => runStep(simulator, step).applied ?? [],
    );
    if (choice.hpaMax) scaleToMaximum(simulator);
    simulator.settle();
    const seeds = seedEmptyPools(simulator);

    const specs = specsOf(cluster);
    const selected = selectedLabels(specs);
    const resources = [...new Set(["cpu", "memory", "pods", ...specs.flatMap((it) => [...podRequests(it).keys()])])];
    const { pools: found, kept } = findPools(cluster, specs, selected);
    const priceOf = (node: NodeState): number | undefined =>
      priceAs(cluster, machineOfNode(cluster, node), isSpot(node.labels));
    const changes = capacityChanges(found, choice);
    const zones = [...new Set(found.flatMap(({ nodes }) => nodes.map(zoneNameOf)))].sort();
    const pools = found.map((it) => {
      const isZonal = it.nodes.some(zoneNameOf);
      const spot = isSpot(it.nodes[0]!.labels) !== changes.has(it);
      const machines = machinesFor(cluster, it, choice, resources, selected, spot);
      const pool = poolWithOffers(
        cluster,
        it,
        machines,
        isZonal ? zones.filter(Boolean) : [""],
        priceOf,
        changes.get(it),
      );
      pool.today = pool.today.filter(({ name }) => !seeds.has(name));
      return pool;
    });
    const isSized = (_: unknown, at: number): boolean => pools[at]!.offers.length > 0;
    for (const { nodes } of found.filter((it, at) => !isSized(it, at)))
      for (const node of nodes) kept.set(node, "no machine on offer suits its pool");
    for (const node of kept.keys()) if (seeds.has(node.name)) kept.delete(node);
    const keptNames = new Set([...kept.keys()].map(({ name }) => name));

    makeRoom(simulator, found.filter(isSized), resources);
    const { replicas, refused } = demandOf(simulator, (name) => keptNames.has(name));
    const isOnVirtual = ({ nodeName }: Pod): boolean => nodeName !== undefined && isVirtual(cluster.node(nodeName)!);
    const invalid = applied.filter(({ object, problems }) => problems.length > 0 && makesPods(object));
    return {
      controlPlane: cluster.controlPlane,
      capturedKinds: new Set([...cluster.capturedKinds, "Pod"]),
      objects: [...cluster.objects.all()].filter((it) => {
        const name = nodeNameOf(it);
        return typeof name !== "string" || keptNames.has(name);
      }),
      kept: [...kept].map(([node, reason]) => ({ node: node.name, reason, monthlyCost: priceOf(node) ?? null })),
      residents: [...kept.keys()].flatMap((node) =>
        [...node.pods].filter((pod) => isActive(pod) && (belongsToItsNode(pod.shape.owner) || isVirtual(node))),
      ),
      pools: pools.filter(isSized),
      replicas: replicas.map((it) =>
        it.pods.some(isOnVirtual) ? { ...it, pods: it.pods.filter((pod) => !isOnVirtual(pod)), extra: [] } : it,
      ),
      refused: [
        ...invalid.map(({ id, problems }) => ({ workload: id, pods: 0, reason: problems[0]!.message })),
        ...refused,
      ],
    };
  };
  return DryRun.of(inputs, read, progress);
}
