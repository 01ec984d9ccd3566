import type { Baseline } from "../../input/config/baseline-schema.js";
import type { Finding } from "../finding.js";
import type { ReplicaCounts } from "../state/results.js";
import type { Submitted } from "../submitted.js";
import type { RuleUnchecked } from "../unchecked.js";
import { applyStep, type DryRun } from "./dry-run.js";
import { suppress, suppressUnchecked, type Judged, type Silenced } from "./suppression/suppress.js";

/** What `check` finds. */
export interface Examination {
  submitted: readonly Submitted[] | undefined;
  /** The manifests' workloads and those that they harm; without manifests, all in scope. */
  workloads: Map<string, ReplicaCounts>;
  /** The findings to report, and so to fix. Worst first. */
  wanted: Judged[];
  silenced: Silenced[];
  unchecked: RuleUnchecked[];
  /** With those that the baseline accepts or that were there before: a fix must not be blamed for them. */
  known: Finding[];
  /** The workloads of which the manifests placed or removed a pod. */
  moved: ReadonlySet<string>;
}

interface ExamineOptions {
  baseline?: Baseline;
  only?: ReadonlySet<string>;
  /** The ids of the objects that the apply deletes. Default: those that the inputs say. */
  pruned?: readonly string[];
}

/** Applies the manifests, or takes the cluster as it is, and sets aside what the team has accepted. */
export function examine(
  dryRun: DryRun,
  submitted: readonly Submitted[] | undefined,
  { baseline, only, pruned = dryRun.inputs.rendering?.pruned }: ExamineOptions = {},
): Examination {
  const counts = new Map<string, ReplicaCounts>();
  const [moved, shown] = [new Set<string>(), new Set<string>()];
  const [evaluation] = dryRun.evaluate(applyStep(submitted, pruned), {
    purpose: "check",
    // Sources that gave no manifest do not make this a check of the whole cluster.
    workloads: submitted ? new Set() : only,
    onStep({ subjects, events }) {
      for (const { type, workloadId } of events) {
        moved.add(workloadId);
        if (type === "removed") shown.add(workloadId);
      }
      for (const subject of subjects) {
        counts.set(subject.workload.id, subject.counts);
        if (subject.fromManifest) shown.add(subject.workload.id);
      }
    },
  });
  const { findings, preexisting, unchecked } = evaluation!;
  for (const { object } of submitted ? findings : []) shown.add(object);
  const suppressions = { ...dryRun.inputs, submitted, baseline };
  const { kept, silenced } = suppress(findings, suppressions);
  return {
    submitted,
    workloads: submitted ? new Map([...counts].filter(([id]) => shown.has(id))) : counts,
    wanted: kept,
    silenced,
    unchecked: suppressUnchecked(unchecked, suppressions),
    known: [...kept, ...silenced.filter(({ by }) => by === "baseline"), ...preexisting],
    moved,
  };
}
