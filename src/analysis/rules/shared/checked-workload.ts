import type { NodeState } from "../../../engine/cluster/node-state.js";
import type { PodShape } from "../../../engine/cluster/pod-shape.js";
import { unplaced } from "../../../engine/controllers/create-pod.js";
import { fieldOf, type Workload } from "../../../engine/controllers/workload.js";
import type { KubeObject, Path } from "../../../kube/meta.js";
import { customResourceOf } from "../../../kube/workload-kinds/custom-resources.js";
import { isUncertain } from "../../../engine/scheduler/decide.js";
import { CompiledPod } from "../../../engine/scheduler/compiled-pod.js";
import type { Cause } from "../../explain/cause.js";
import { explainWorkload } from "../../explain/explain-workload.js";
import { diagnose } from "../../explain/find-causes.js";
import { rowsOf } from "../../explain/matrix.js";
import { onObject } from "../../repair.js";
import { WorkloadState } from "../../state/workload-state.js";
import type { Simulator } from "../../../engine/simulator/simulator.js";
import type { Violation } from "../../finding.js";
import { pendingCauses } from "./pending-causes.js";
import { afterScaleUp } from "./pool-causes.js";
import { skewsOf } from "./skew.js";
import { passesStaticFilters } from "./static-fit.js";
import { equivalenceClasses, fitsAnywhere } from "../../../engine/scheduler/equivalence-classes.js";
import { NONE } from "../../../util/those.js";

/** A workload that is being checked, with the diagnosis that all rules share, so that one cause gives one finding. */
export class CheckedWorkload extends WorkloadState {
  private knownShape: PodShape | undefined;
  private diagnosed: readonly Cause[] | undefined;

  /** @param live The object that a manifest updates. */
  constructor(
    simulator: Simulator,
    workload: Workload,
    readonly fromManifest: boolean,
    readonly live: KubeObject | undefined,
  ) {
    super(simulator, workload);
  }

  get isDaemonSet(): boolean {
    return this.workload.traits.onePerNode === true;
  }

  /** What its next pod asks for, after admission. Undefined if that pod is refused. */
  get shape(): PodShape | undefined {
    return (this.knownShape ??= this.findShape());
  }

  private findShape(): PodShape | undefined {
    const shape = this.next.pod?.shape;
    const nodeAffinity = this.workload.template?.spec.affinity?.nodeAffinity;
    if (!shape || !this.isDaemonSet || !nodeAffinity) return shape;
    // A DaemonSet's controller replaces the required node affinity with the name of one node.
    return { ...shape, spec: { ...shape.spec, affinity: { ...shape.spec.affinity, nodeAffinity } } };
  }

  /** Why its pods wait, or why those that run could not come back. Empty if all is well, or berth cannot be sure. */
  get causes(): readonly Cause[] {
    return (this.diagnosed ??= this.startsNow ? this.diagnoseAlone() : afterScaleUp(this, this.diagnose()));
  }

  /** A report on this workload, given with paths that start at its pod template. */
  report({ path, repairs, ...rest }: Omit<Violation, "object" | "path"> & { path?: Path }): Violation {
    const { workload } = this;
    const origin = fieldOf(workload, path ?? ["spec"]);
    const notes = [
      ...(workload.partOf && workload.podSet ? [`this is about its pod set ${workload.podSet.name}`] : []),
      ...(origin.type === "default" ? ["the operator sets this by default"] : []),
      ...(origin.type === "inherited"
        ? [`this comes from its ${customResourceOf(workload.object!)!.form.parent!.kind}`]
        : []),
    ];
    return {
      ...rest,
      object: workload.id,
      details: [...rest.details, ...notes],
      path: origin.path,
      repairs: repairs?.flatMap((it) => onObject(it, (field) => fieldOf(workload, field)) ?? []),
    };
  }

  /** It has no count, so its pod is judged as one that is yet to be created. */
  get isJudgedAlone(): boolean {
    const { podSet, traits } = this.workload;
    return podSet !== undefined && podSet.count === undefined && (this.fromManifest || traits.onDemand === true);
  }

  /** Its pod is judged alone and is about to be created, so quota and free capacity count as they are now. */
  get startsNow(): boolean {
    const { traits } = this.workload;
    return this.isJudgedAlone && !this.live && traits.runsToCompletion === true && !traits.onDemand;
  }

  protected override get judgesQuota(): boolean {
    return this.startsNow;
  }

  private diagnoseAlone(): readonly Cause[] {
    const { verdict, causes } = explainWorkload(this.cluster, this.workload);
    return verdict === "unschedulable" && this.cluster.nodes.length > 0 ? causes : [];
  }

  protected override about(part: Workload): CheckedWorkload {
    return new CheckedWorkload(this.simulator, part, this.fromManifest, this.live);
  }

  private diagnose(): readonly Cause[] {
    const { cluster, pending, workload } = this;
    const { bare, onePerNode, runsToCompletion, onDemand } = workload.traits;
    // Bare and finished pods are not recreated, and a DaemonSet creates no pod for a node that it cannot use.
    const comesBack =
      !bare && !onePerNode && (this.isJudgedAlone || !(runsToCompletion && !onDemand && this.desired === 0));
    const shape = pending.length === 0 && comesBack ? this.next.pod?.shape : undefined;
    if (shape && this.homes.some(passesStaticFilters(cluster, shape))) return this.diagnoseSkew();
    const compiled = pending.length > 0 || comesBack ? this.compiled : undefined;
    if (!compiled || compiled.foreign) return NONE;

    if (pending.length > 0 && !compiled.gated) {
      const pinned = pending.flatMap(({ pinnedTo }) => cluster.node(pinnedTo) ?? []);
      return pendingCauses(compiled, this.defaulted, pinned);
    }

    // Ignore the next pod's claims and pod affinity: they do not show whether the existing pods could be recreated.
    const fixed = compiled.constraints.filter(
      ({ scope, subject }) =>
        subject?.type === "resource" || (scope === "node" && subject?.type !== "claim") || subject?.type === "spread",
    );
    const { homes } = this;
    const isOpen = (node: NodeState): boolean => fixed.every((it) => it.check(node) || !it.observe(node).lasting);
    if (cluster.nodes.length === 0) return [];
    if (homes.some(isOpen) || equivalenceClasses(compiled).some(([node]) => isOpen(node!))) return this.diagnoseSkew();
    const rows = rowsOf(compiled).map(({ nodes, blockers }) => ({
      nodes,
      blockers: blockers.filter((it) => fixed.includes(it.constraint)),
    }));
    const { causes } = diagnose(compiled, rows, this.defaulted);
    // Without the template, a taint may have been bypassed by nodeName, and the pods' nodes may be outside the snapshot.
    return workload.object
      ? causes
      : causes.filter(({ kind }) => kind === "selector-matches-no-node" && homes.length > 0);
  }

  /** If the skew already exceeds maxSkew, a pod deleted from the fullest domain may not be schedulable again. */
  private diagnoseSkew(): readonly Cause[] {
    const { cluster } = this;
    const fullest = skewsOf(this)
      .find(({ hard }) => hard)
      ?.domains.at(-1);
    const pod = fullest && this.placed.find((it) => fullest.nodes.includes(cluster.nodeOf(it)!));
    if (!pod) return NONE;
    return cluster.trial(() => {
      cluster.apply({ type: "delete-pod", id: pod.id });
      const compiled = new CompiledPod(cluster, unplaced(pod));
      if (fitsAnywhere(compiled) || isUncertain(compiled)) return [];
      return diagnose(compiled, rowsOf(compiled), this.defaulted).causes.filter(
        ({ kind }) => kind === "spread-domain-unusable",
      );
    });
  }
}
