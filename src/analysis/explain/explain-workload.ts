import type { Defaulted, Problem } from "../../engine/admission/problem.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import { podsOfWorkload } from "../../engine/cluster/ownership.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { nextPod } from "../../engine/controllers/create-pod.js";
import { partsOf, replicasOfWorkload, type Workload } from "../../engine/controllers/workload.js";
import type { DaemonSet } from "../../kube/workloads.js";
import { isTaken, offersFor, poolsForDaemonSet, type Offer } from "../../engine/autoscaling/offer.js";
import {
  decide,
  isUncertain,
  tryPreemption,
  withPinAsAffinity,
  type Decision,
  type Verdict,
} from "../../engine/scheduler/decide.js";
import { failureOf } from "../../engine/scheduler/failure-message.js";
import { CompiledPod, type NodeScore } from "../../engine/scheduler/compiled-pod.js";
import type { Constraint } from "../../engine/scheduler/plugin.js";
import type { Candidate } from "../../engine/scheduler/preemption.js";
import { tooManyPods } from "../../engine/simulator/pod-limit.js";
import { listOf, namesOf, plural } from "../wording.js";
import { coverageOf, type CoverageRow } from "./coverage.js";
import { diagnose, type Diagnosis } from "./find-causes.js";
import { doubtfulRefusal, heldByGang, heldByQueue, verdictWith } from "./holds.js";
import { asRows, rowsOf, type NodeRow } from "./matrix.js";
import { poolName, withPools } from "./pools.js";

/** The explanation of a workload's next pod. */
export interface Explained extends Diagnosis {
  workload: Workload;
  verdict: Verdict;
  /** Why admission refuses the pod. Paths start at the template. */
  problems: Problem[];
  constraints: readonly Constraint[];
  rows: (NodeRow & Partial<CoverageRow>)[];
  ranking: NodeScore[];
  preemption: Candidate[];
  schedulerMessage: string | undefined;
  /** What berth cannot know about it. */
  doubts: readonly string[];
  notes: string[];
  /** The pod that was judged. */
  pod: Pod | undefined;
  /** What each pool would do, when no node takes the pod. */
  offers?: Offer[];
}

export function refusedWorkload(workload: Workload, problems: Problem[]): Explained {
  const nothing = {
    constraints: [],
    rows: [],
    ranking: [],
    preemption: [],
    doubts: [],
    notes: [],
    causes: [],
    conflict: [],
  };
  return { ...nothing, workload, verdict: "rejected", problems, schedulerMessage: undefined, pod: undefined };
}

export function explainParts(cluster: Cluster, workload: Workload): Explained[] {
  return partsOf(cluster, workload).map((part) => explainWorkload(cluster, part));
}

/** Says why the next pod is one more, or what it finds in its way. A simulated pod is never said to run. */
function notesOnPods(workload: Workload, desired: number, current: readonly Pod[], old: readonly Pod[]): string[] {
  const placed = current.filter(({ nodeName, doubt }) => nodeName && !doubt);
  const isSimulated = placed.some(({ simulated }) => simulated);
  const nodes = namesOf(placed.map((pod) => ({ name: pod.nodeName! })));
  if (workload.traits.bare && placed.length > 0) {
    if (isSimulated) return [`it would be placed on ${nodes}; this is where it could go if created again`];
    const where = workload.namespace === "default" ? "" : ` -n ${workload.namespace}`;
    return [
      `it is on ${nodes} now; this is where it could go if created again`,
      `\`berth trace pod/${workload.name}${where}\` shows how far it got after binding`,
    ];
  }
  if (old.length > 0) return [`${plural(old.length, "pod")} of an earlier template still hold their places`];
  if (placed.length === 0 || placed.length < desired) return [];
  const state = isSimulated ? "would be placed" : placed.every(({ ready }) => ready) ? "run now" : "are placed";
  return [`${placed.length} of ${desired} ${state}, on ${nodes}; this is about one more`];
}

/** Judges the workload's next pod alone, and leaves the cluster as it was. */
export function explainWorkload(cluster: Cluster, workload: Workload): Explained {
  const { desired, current, old } = replicasOfWorkload(cluster, workload);
  const isDaemon = workload.traits.onePerNode && workload.object !== undefined;
  const notes = isDaemon ? [] : notesOnPods(workload, desired, current, old);
  const excess = tooManyPods(desired);
  if (excess) return refusedWorkload(workload, [excess]);

  return cluster.trial(() => {
    // Skip quotas: a DaemonSet's pod replaces an existing one, and a Pending pod is already counted.
    const replaced = isDaemon ? podsOfWorkload(cluster, workload.id) : [];
    const waiting = isDaemon ? undefined : current.find((pod) => !pod.nodeName);
    for (const { id } of replaced) cluster.apply({ type: "delete-pod", id });
    const queue = heldByQueue(cluster, workload);
    const next = nextPod(cluster, workload, { quotas: !waiting && !queue?.verdict });
    const pod = waiting ?? next.pod;
    if (!pod) {
      const rows = isDaemon ? coverageOf(cluster, workload.object as DaemonSet) : {};
      return { ...refusedWorkload(workload, next.problems), ...rows };
    }
    const gang = heldByGang(cluster, pod, pod === waiting);
    cluster.apply({ type: "delete-pod", id: pod.id });
    for (const change of pod === next.pod ? next.changes : []) cluster.apply(change);
    const judged = isDaemon
      ? judgeDaemon(cluster, workload, pod, next.defaulted)
      : judge(decide(cluster, pod), next.defaulted);
    const allNotes = [notes, ...[queue, gang, judged].map((it) => it?.notes ?? [])].flat();
    const refusal = waiting ? undefined : doubtfulRefusal(cluster, workload);
    const doubts = [...judged.doubts, ...(refusal ? [`today ${refusal.message}`] : [])];
    const verdict = verdictWith(refusal && judged.verdict === "fits" ? "unknown" : judged.verdict, queue, gang);
    const ranking = verdict === "unschedulable" ? [] : judged.ranking;
    return { ...judged, verdict, doubts, ranking, workload, problems: [], notes: allNotes, pod };
  });
}

type Judged = Omit<Explained, "workload" | "problems" | "notes" | "pod"> & { notes?: string[] };

const NO_DIAGNOSIS: Diagnosis = { causes: [], conflict: [] };

function judge({ compiled, verdict, ranking, preemption, message }: Decision, defaulted: readonly Defaulted[]): Judged {
  const rows = compiled.cluster.nodes.map((node) => ({ node, blockers: compiled.blockers(node) }));
  const diagnosis =
    ranking.length > 0 || compiled.foreign ? NO_DIAGNOSIS : diagnose(compiled, rowsOf(compiled), defaulted);
  const doubts = [...compiled.doubts, ...(ranking.length > 1 ? compiled.scoreDoubts : [])];
  const judged = {
    ...diagnosis,
    verdict,
    constraints: compiled.constraints,
    rows,
    ranking,
    preemption,
    schedulerMessage: message,
    doubts,
  };
  if (verdict !== "unschedulable") return judged;
  const offers = offersFor(compiled);
  const pools = offers.filter(isTaken).map(({ pool }) => pool);
  if (pools.length === 0)
    return { ...judged, offers, causes: withPools(compiled, diagnosis.causes, offers, defaulted) };
  if (pools.every(({ doubt }) => doubt)) {
    const { reason, remedy } = pools[0]!.doubt!;
    return { ...judged, verdict: "unknown", offers, doubts: [...doubts, reason], notes: [remedy] };
  }
  const notes = [`${listOf(pools.map(poolName), 3, "or")} would add one`, ...pools[0]!.assumptions];
  // A missing label or size is not a fault if an autoscaler's pool can supply it.
  const causes = diagnosis.causes.filter(({ lasting }) => !lasting);
  return {
    ...judged,
    verdict: "needs-node",
    offers,
    notes,
    causes,
    conflict: causes.length > 0 ? diagnosis.conflict : [],
  };
}

function judgeDaemon(cluster: Cluster, workload: Workload, pod: Pod, defaulted: readonly Defaulted[]): Judged {
  const compiled = new CompiledPod(cluster, pod);
  const { constraints, rows } = coverageOf(cluster, workload.object as DaemonSet, compiled);
  const full = rows.filter(({ miss }) => miss === "room");
  const preemption = full.flatMap(({ node }) => tryPreemption(compiled, [node])?.best ?? []);
  const stuck = full.filter(({ node }) => !preemption.some((candidate) => candidate.node === node));
  const base = { constraints, rows, ranking: [], preemption, doubts: compiled.doubts, schedulerMessage: undefined };
  const fails = stuck.length > 0 || !rows.some(({ targeted }) => targeted);
  const outcome = fails ? "unschedulable" : preemption.length > 0 ? "preempts" : "fits";
  const verdict = compiled.gated ? "gated" : isUncertain(compiled) ? "unknown" : outcome;
  if (!fails) return { ...base, ...NO_DIAGNOSIS, verdict };
  if (stuck.length > 0) {
    const pinned = new CompiledPod(cluster, withPinAsAffinity(cluster, { ...pod, pinnedTo: stuck[0]!.node.name }));
    const schedulerMessage = pinned.direct
      ? undefined
      : failureOf(pinned, tryPreemption(pinned, cluster.nodes))?.message;
    return { ...base, ...diagnose(compiled, asRows(stuck), defaulted), verdict, schedulerMessage };
  }
  const pools = verdict === "unschedulable" ? poolsForDaemonSet(cluster, workload.object as DaemonSet) : [];
  if (pools.length === 0) return { ...base, ...diagnose(compiled, asRows(rows), defaulted), verdict };
  const notes = [
    `it will run on the nodes that ${listOf(pools.map(poolName))} may add; a DaemonSet makes no pool grow`,
  ];
  return { ...base, ...NO_DIAGNOSIS, verdict: "needs-node", notes };
}
