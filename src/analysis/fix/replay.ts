import { workloadIdOf } from "../../engine/cluster/ownership.js";
import { planApply } from "../../engine/controllers/apply.js";
import { findWorkload } from "../../engine/controllers/workload.js";
import { LAST_APPLIED_ANNOTATION } from "../../kube/apply-merge.js";
import { parseId, type KubeObject } from "../../kube/meta.js";
import { templatePathOf } from "../../kube/workloads.js";
import type { CheckContext, CheckInputs } from "../rules/shared/context.js";
import { applyStep, type DryRun } from "../evaluation/dry-run.js";
import type { Finding } from "../finding.js";
import { RULES } from "../rules/index.js";
import { CheckedWorkload } from "../rules/shared/checked-workload.js";
import { store } from "../explain/explain-manifest.js";
import { suppress } from "../evaluation/suppression/suppress.js";
import { runRules, withoutSymptoms } from "../rules/run-rules.js";
import { isWellFormed, type Submitted } from "../submitted.js";
import { simulateCommand } from "./simulate-command.js";
import { isLive, manifestOfLive } from "./rewrite.js";

/** How a workload ends up. */
export interface Placement {
  desired: number;
  scheduled: number;
  unknown: number;
  needsNode: number;
  nodes: string[];
}

export interface Replay {
  /** What `check` would report, before any baseline. */
  findings: Finding[];
  /** Of the object in question, if it is a workload and there are nodes. */
  placement: Placement | undefined;
}

/** Work is in units of one workload judged on one node. Parsing, admission and the rules cost as much as this many. */
const OVERHEAD = 500;
const PLACEMENTS_PER_SUBJECT = 10;

const CHECK_RULES = RULES.filter(({ only }) => only !== "simulate");

/** Tries edited manifests on a dry run, again and again, and counts the work. */
export class Replayer {
  /** The work of the replays so far. Counted and not timed, so that the same input gives the same output. */
  work = 0;
  readonly inputs: CheckInputs;

  constructor(readonly dryRun: DryRun) {
    this.inputs = dryRun.inputs;
  }

  /** The work of a replay with so many workloads. */
  costOf(workloads: number): number {
    return (workloads + 1) * (this.inputs.cluster.nodes.length + OVERHEAD);
  }

  /**
   * Runs `attempt` with the manifests applied. A pod that is stuck takes no room, yet each replay would try it again. So,
   * unless a quota counts them, only `wanted` workloads keep such pods, and those that never `moved` one are just stored.
   */
  beside(
    others: readonly Submitted[],
    moved: ReadonlySet<string>,
    wanted: ReadonlySet<string>,
    attempt: () => void,
  ): void {
    const { cluster } = this.inputs;
    const hasQuota = (namespace?: string): boolean => cluster.objects.list("ResourceQuota", namespace).length > 0;
    const isIdle = ({ id, object }: Submitted): boolean =>
      Boolean(templatePathOf(object)?.length) && !moved.has(id) && !hasQuota(object.metadata.namespace);
    // Asking for a runner here notes the replica counts while the cluster is still at rest.
    const { simulator } = this.dryRun.runner();
    cluster.trial(() => {
      const readable = others.filter(isWellFormed);
      const active = readable.filter((it) => !isIdle(it));
      if (active.length > 0) {
        simulator.applyManifests(active);
        simulator.settle();
      }
      for (const it of readable.filter(isIdle)) store(cluster, planApply(cluster, it));
      for (const pod of cluster.pods.waiting) {
        if (hasQuota(pod.shape.namespace) || wanted.has(workloadIdOf(cluster, pod))) continue;
        cluster.apply({ type: "delete-pod", id: pod.id });
      }
      attempt();
    });
  }

  /** Runs a kubectl command, applies the manifests, and checks what they touch. Undefined if the command cannot be run. */
  replay(id: string, manifests: readonly Submitted[], command?: readonly string[]): Replay | undefined {
    const { cluster, hasCluster, scope } = this.inputs;
    const runner = this.dryRun.runner();
    const { simulator } = runner;
    return cluster.trial(() => {
      const nodes = command ? cluster.nodes.map(({ object }) => object) : [];
      // A pod that is deleted before the apply would only come back as it was.
      if (command?.[0] === "delete") simulator.applyManifests(manifests.filter(isWellFormed));
      if (command && !simulateCommand(simulator, command, scope.namespace)) return undefined;
      for (const manifest of manifests.filter(isLive)) this.recordAsApplied(manifest.id);
      for (const step of applyStep(manifests, this.inputs.rendering?.pruned)) runner.next(step);
      const after = manifests.length > 0 ? this.dryRun.contextAfter(runner) : this.dryRun.contextOf(runner, [], []);
      const changedNodes = nodes.filter((it) => cluster.node(it.metadata.name)?.object !== it);
      const context = this.inputs.submitted ? after : narrowClusterCheck(after, id, changedNodes);
      const findings = suppress(withoutSymptoms(runRules(context, CHECK_RULES)), context).kept;
      const placed = simulator.events.length / PLACEMENTS_PER_SUBJECT;
      this.work += this.costOf(context.subjects.length + placed + simulator.refusals.size / PLACEMENTS_PER_SUBJECT);
      const subject = hasCluster ? context.subjects.find(({ workload }) => workload.id === id) : undefined;
      return { findings, placement: subject && placementOf(subject) };
    });
  }

  /** So that applying an edited copy removes what the edit removes. */
  protected recordAsApplied(id: string): void {
    const { cluster } = this.inputs;
    const live = cluster.objects.withId(id)!;
    const record = JSON.stringify(manifestOfLive(live).object);
    const annotations = { ...live.metadata.annotations, [LAST_APPLIED_ANNOTATION]: record };
    cluster.apply({ type: "put", object: { ...live, metadata: { ...live.metadata, annotations } } });
  }
}

export function placementOf({ desired, scheduled, unknown, needsNode, placed }: CheckedWorkload): Placement {
  const nodes = new Set(placed.filter(({ doubt }) => !doubt).map(({ nodeName }) => nodeName!));
  return { desired, scheduled, unknown, needsNode, nodes: [...nodes].sort() };
}

/** The check of a cluster, for one object, the workloads that lost pods, and those on the nodes that changed. */
function narrowClusterCheck(after: CheckContext, id: string, changedNodes: readonly KubeObject[]): CheckContext {
  const { cluster, simulator } = after;
  const tenants = changedNodes.flatMap(({ metadata }) => cluster.boundTo(metadata.name));
  const ids = new Set([
    id,
    ...simulator.events.filter(({ type }) => type === "removed").map(({ workloadId }) => workloadId),
    ...tenants.map((pod) => workloadIdOf(cluster, pod)),
  ]);
  const workloads = [...ids].flatMap((each) => findWorkload(cluster, each) ?? []);
  const isAboutNodes = changedNodes.length > 0 || parseId(id).kind === "Node";
  return {
    ...after,
    submitted: undefined,
    change: undefined,
    events: [],
    livePending: after.livePending.filter((pod) => ids.has(workloadIdOf(cluster, pod))),
    subjects: workloads.map((workload) => new CheckedWorkload(simulator, workload, false, undefined)),
    objectsToCheck: <T extends KubeObject>(kind: string): T[] => {
      if (kind === "Node") return isAboutNodes ? cluster.objects.list<T>(kind) : [];
      const own = cluster.objects.withId<T>(id);
      return own?.kind === kind ? [own] : [];
    },
  };
}
