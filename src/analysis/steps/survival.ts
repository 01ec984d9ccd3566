import type { Cluster } from "../../engine/cluster/cluster.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import { workloadIdOf } from "../../engine/cluster/ownership.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { findWorkload, type Workload } from "../../engine/controllers/workload.js";
import { compareText } from "../../kube/meta.js";
import { isSpot } from "../../kube/providers.js";
import { groupBy } from "../../util/group-by.js";
import { historiesOf } from "../state/history.js";
import { deleteNodes, failNodes, zoneOf } from "./node-life.js";
import { WorkloadState } from "../state/workload-state.js";
import { shortfallReasons } from "../state/shortfall.js";
import type { Fate, SurvivalCell, SurvivalTable } from "../state/results.js";
import type { Simulator } from "../../engine/simulator/simulator.js";
import type { FailureKind } from "../state/results.js";
import { doubtfulHomes } from "./sure-recovery.js";
import { belongsToItsNode } from "../../kube/workload-kinds/index.js";
import { FATES } from "../state/fates.js";

interface Row {
  workload: Workload;
  /** Its ready pods, by node. */
  homes: Map<NodeState, Pod[]>;
  ready: number;
  cells: Map<FailureKind, SurvivalCell>;
}

interface Ending {
  lowest: number;
  recovered: number;
  unknown?: boolean;
  reason?: () => string | undefined;
}

function casesOf(cluster: Cluster, failure: FailureKind): [name: string | null, nodes: NodeState[]][] {
  if (failure === "node") return cluster.nodes.map((node) => [node.name, [node]]);
  const spot = cluster.nodes.filter(({ labels }) => isSpot(labels));
  if (failure === "spot") return spot.length > 0 ? [[null, spot]] : [];
  const zones = groupBy(cluster.nodes.filter(zoneOf), (node) => zoneOf(node)!);
  return [...zones].sort(([a], [b]) => compareText(a, b));
}

/** Keeps the worst ending, and of equal ones the first by name. */
function record(
  row: Row,
  failure: FailureKind,
  name: string | null,
  { lowest, recovered, unknown, reason }: Ending,
): void {
  const cell = row.cells.get(failure)!;
  const serving: Fate = unknown ? "unknown" : recovered < row.ready ? "degraded" : "survives";
  const fate: Fate = lowest > 0 ? serving : recovered > 0 || unknown ? "interrupted" : "down";
  if (fate !== "survives") cell.harmfulCases++;
  const order =
    FATES.indexOf(fate) - FATES.indexOf(cell.fate) ||
    cell.recovered - recovered ||
    cell.lowest - lowest ||
    (cell.worst !== null && name !== null ? compareText(cell.worst, name) : 0);
  if (order > 0)
    Object.assign(cell, {
      fate,
      lowest,
      recovered,
      worst: fate === "survives" ? null : name,
      reason: reason?.() ?? null,
    });
}

/** Plays one failure out, and records its ending for every row that it touches. */
function play(
  parent: Simulator,
  rows: Map<string, Row>,
  failure: FailureKind,
  name: string | null,
  nodes: NodeState[],
): void {
  const { cluster } = parent;
  cluster.trial(() => {
    const simulator = parent.branch();
    // A cloud removes the Node of a machine that is gone. In an outage it cannot, and the zone still counts for spreading.
    if (failure === "zone") failNodes(simulator, nodes, true);
    else deleteNodes(simulator, nodes);
    simulator.settle();
    for (const [id, history] of historiesOf(simulator.events)) {
      const row = rows.get(id);
      if (!row || history.lowestChange === 0) continue;
      const outcome = new WorkloadState(simulator, findWorkload(cluster, id) ?? row.workload);
      record(row, failure, name, {
        lowest: row.ready + history.lowestChange,
        recovered: Math.min(row.ready, row.ready + history.change + outcome.needsNode),
        unknown: outcome.unknown > 0 || outcome.scaleUp?.doubt !== undefined,
        reason: () => (history.change < 0 ? shortfallReasons(outcome)[0] : undefined),
      });
    }
  });
}

function loseEachNode(simulator: Simulator, rows: Map<string, Row>, exhaustive: boolean): void {
  const { cluster } = simulator;
  const doubtful = new Set<NodeState>(exhaustive ? cluster.nodes : []);
  let done = 0;
  for (const { workload, homes } of exhaustive ? [] : rows.values()) {
    if (++done % 64 === 0) simulator.progress(`losing each node: ${done} of ${rows.size} workloads`);
    for (const node of doubtfulHomes(new WorkloadState(simulator, workload), homes)) doubtful.add(node);
  }
  // A pod of a workload that was not asked about may still preempt one that was.
  const lowest = [...rows.values()].reduce(
    (min, { homes }) => Math.min(min, [...homes.values()][0]![0]!.shape.priority),
    Infinity,
  );
  const asked = new Set([...rows.values()].flatMap(({ homes }) => [...homes.values()].flat()));
  const mayPreempt = (pod: Pod): boolean =>
    pod.shape.priority > lowest &&
    !asked.has(pod) &&
    pod.shape.owner !== undefined &&
    !belongsToItsNode(pod.shape.owner);
  for (const node of cluster.nodes) {
    if (doubtful.has(node) || !node.pods.some(mayPreempt)) continue;
    for (const [id, own] of groupBy(node.pods.filter(mayPreempt), (pod) => workloadIdOf(cluster, pod))) {
      const workload = findWorkload(cluster, id);
      if (workload && doubtfulHomes(new WorkloadState(simulator, workload), new Map([[node, own]])).length > 0)
        doubtful.add(node);
    }
  }
  for (const row of rows.values()) {
    for (const [node, { length }] of row.homes)
      if (!doubtful.has(node)) record(row, "node", node.name, { lowest: row.ready - length, recovered: row.ready });
  }
  [...doubtful].forEach((node, at) => {
    simulator.progress(`losing ${node.name} (${at + 1} of ${doubtful.size})`);
    play(simulator, rows, "node", node.name, [node]);
  });
}

function rowOf(simulator: Simulator, workload: Workload, failures: readonly FailureKind[]): Row | undefined {
  const { cluster } = simulator;
  const pods = new WorkloadState(simulator, workload).ready.filter((pod) => cluster.nodeOf(pod));
  // These belong to their nodes, or do not serve.
  if (
    pods.length === 0 ||
    workload.traits.onePerNode ||
    workload.traits.runsToCompletion ||
    pods[0]!.shape.owner?.kind === "Node"
  )
    return undefined;
  const ready = pods.length;
  const unharmed = {
    fate: "survives",
    worst: null,
    harmfulCases: 0,
    lowest: ready,
    recovered: ready,
    reason: null,
  } as const;
  return {
    workload,
    ready,
    homes: groupBy(pods, (pod) => cluster.nodeOf(pod)!),
    cells: new Map(failures.map((failure) => [failure, { failure, ...unharmed }])),
  };
}

/**
 * How each workload fares in the worst failure of each kind. Leaves the cluster as it was.
 * `exhaustive` plays the loss of every node, also where the ending can be proved: it is the reference for tests.
 */
export function survivalOf(
  simulator: Simulator,
  workloads: readonly Workload[],
  failures: readonly FailureKind[],
  exhaustive = false,
): SurvivalTable {
  const rows = new Map(
    workloads.flatMap((it) => rowOf(simulator, it, failures) ?? []).map((row) => [row.workload.id, row]),
  );
  const tried = failures.map((failure) => {
    const cases = casesOf(simulator.cluster, failure);
    if (failure === "node") loseEachNode(simulator, rows, exhaustive);
    for (const [name, nodes] of failure === "node" || rows.size === 0 ? [] : cases) {
      simulator.progress(`losing ${name ?? "the spot nodes"}`);
      play(simulator, rows, failure, name, nodes);
    }
    return { failure, cases: cases.length };
  });
  return {
    failures: tried,
    rows: [...rows.values()].map(({ workload, ready, cells }) => ({
      workload: workload.id,
      ready,
      cells: [...cells.values()],
    })),
  };
}
