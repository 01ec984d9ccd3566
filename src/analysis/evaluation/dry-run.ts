import type { Pod } from "../../engine/cluster/pod.js";
import type { Workload } from "../../engine/controllers/workload.js";
import { listWorkloads } from "../../engine/controllers/list-workloads.js";
import { Simulator, type Progress } from "../../engine/simulator/simulator.js";
import type { KubeObject } from "../../kube/meta.js";
import { groupBy } from "../../util/group-by.js";
import type { Finding } from "../finding.js";
import { CONFIG_ID } from "../rules/shared/expectations.js";
import { RULES } from "../rules/index.js";
import placementUnknown from "../rules/placement-unknown.js";
import { runRules, uncheckedOf, withoutSymptoms } from "../rules/run-rules.js";
import { CheckedWorkload } from "../rules/shared/checked-workload.js";
import type { CheckContext, CheckInputs } from "../rules/shared/context.js";
import type { Purpose, Rule } from "../rules/shared/rule.js";
import { isInScope } from "../scope.js";
import type { ReplicaCounts } from "../state/results.js";
import { countsOfAll } from "../state/workload-state.js";
import { manifestsOf, type Prepared } from "../steps/verbs/verb.js";
import type { Submitted } from "../submitted.js";
import type { RuleUnchecked } from "../unchecked.js";
import { diffFindings } from "./diff-findings.js";
import { ScenarioRunner } from "./scenario-runner.js";

/** What holds once a step has run. */
export interface Evaluation {
  /** What the steps so far have added or made worse. Without steps, all that is wrong. Worst first. */
  findings: Finding[];
  /** What was as wrong before the first step, with the objects that the steps can affect. */
  preexisting: Finding[];
  unchecked: RuleUnchecked[];
}

export interface EvaluateOptions {
  purpose: Purpose;
  /** Sees the cluster after each step, before the dry run is undone. */
  onStep?: (context: CheckContext, runner: ScenarioRunner | undefined) => void;
  /** Without steps: judge only these workloads. */
  workloads?: ReadonlySet<string>;
}

/** `check` is this one step. */
export function applyStep(submitted: readonly Submitted[] | undefined, pruned: readonly string[] = []): Prepared[] {
  if (!submitted || submitted.length + pruned.length === 0) return [];
  return [{ verb: "apply", command: "apply", targets: { groups: [] }, defaultNamespace: "default", submitted, pruned }];
}

/** What every dry run on the same state of a cluster shares. The first one fills it in. */
const newStart = (): { counts?: ReadonlyMap<string, ReplicaCounts>; restless?: string[]; pending?: Pod[] } => ({});

/** The one evaluator: a cluster that has come to rest, on which steps are run, judged and undone. */
export class DryRun {
  private readonly settled: Simulator;
  private readonly shared: ReturnType<typeof newStart>;

  /** Lends a dry run to `use`, and leaves the cluster as it was even if that throws. */
  static of<T>(inputs: CheckInputs, use: (dryRun: DryRun) => T, progress?: Progress): T {
    inputs.cluster.remembered(newStart);
    return inputs.cluster.trial(() => use(new DryRun(inputs, progress)));
  }

  /** Lets the cluster finish the rollouts and starts that were under way, so that no step is blamed for them. */
  constructor(
    readonly inputs: CheckInputs,
    progress?: Progress,
  ) {
    const { cluster } = inputs;
    const shared = (this.shared = cluster.remembered(newStart));
    shared.pending ??= cluster.pods.unsettled().filter((pod) => pod.phase === "Pending" && !pod.terminating);
    const simulator = (this.settled = new Simulator(cluster, 0, progress));
    simulator.resume(shared.restless);
    // A dump without Pods is an empty cluster, whatever its controllers ask for.
    if (cluster.captured("Pod")) simulator.settle();
    shared.restless ??= [...simulator.controllers.touched, ...simulator.refusals.keys()];
  }

  /** Every workload's replicas before any step. Ask first while the cluster is at rest. */
  get start(): ReadonlyMap<string, ReplicaCounts> {
    return (this.shared.counts ??= countsOfAll(this.settled));
  }

  /** A simulator that starts from the cluster at rest. Use it in a trial. */
  simulator(seed = 0): Simulator {
    const branch = this.settled.branch(seed);
    for (const [key, loop] of this.settled.timers.loops) branch.timers.loops.set(key, loop);
    return branch;
  }

  /** The same for steps. */
  runner(seed = 0): ScenarioRunner {
    return new ScenarioRunner(this.simulator(seed), this.start);
  }

  /** Runs the steps without judging them, and lets `look` see the final state. */
  inspect<T>(steps: readonly Prepared[], look: (context: CheckContext) => T): T {
    return this.inputs.cluster.trial(() => {
      if (steps.length === 0) return look(this.clusterContext());
      const runner = this.runner();
      for (const step of steps) runner.next(step);
      return look(this.contextAfter(runner));
    });
  }

  /** Runs the steps and judges the state after each. Without steps, gives one evaluation of the cluster as it is. */
  evaluate(steps: readonly Prepared[], { purpose, onStep, workloads }: EvaluateOptions): Evaluation[] {
    const { cluster } = this.inputs;
    const rules = RULES.filter(({ only = purpose }) => only === purpose);
    if (steps.length === 0) {
      const context = this.clusterContext(workloads);
      onStep?.(context, undefined);
      const findings = withoutSymptoms(runRules(context, rules));
      return [{ findings, preexisting: [], unchecked: uncheckedOf(context, rules) }];
    }

    const runner = this.runner();
    let harmed: string[] = [];
    const judged = cluster.trial(() =>
      steps.map((step, at) => {
        const { effect } = runner.next(step);
        // A workload that an earlier step harmed is judged until it is well, and all of them once more at the end.
        const context = this.contextAfter(runner, at === steps.length - 1 ? runner.reached : harmed);
        const findings = runRules(context, rules);
        const ofStep = (effect.unchecked ?? []).map((it) => ({ ...it, rule: placementUnknown.id }));
        const unchecked = [...uncheckedOf(context, rules), ...ofStep];
        harmed = findings.map(({ object }) => object);
        onStep?.(context, runner);
        return { findings, unchecked };
      }),
    );

    // `check` answers for all faults of its manifests, old or new, and for what berth.yaml expects of the nodes.
    const isBlamed = (id: string): boolean =>
      purpose === "check" && (runner.submittedIds.has(id) || id === CONFIG_ID || id.startsWith("Node/"));
    const suspects = judged.flatMap(({ findings }) => findings.map(({ object }) => object));
    const before = this.findingsAtRest(new Set(suspects.filter((id) => !isBlamed(id))), runner, rules);
    return judged.map(({ findings, unchecked }) => {
      const old = new Set(diffFindings(before, findings).unchanged);
      return {
        findings: withoutSymptoms(findings.filter((it) => !old.has(it))),
        preexisting: withoutSymptoms([...old]),
        unchecked,
      };
    });
  }

  /** What rules see after the runner's last step: the workloads that it can have affected, and `also` these. */
  contextAfter(runner: ScenarioRunner, also: Iterable<string> = []): CheckContext {
    const { step, effect, subjects, before } = runner.runs.at(-1)!;
    const others = [...new Set(also)].filter((id) => !before.has(id)).flatMap((id) => runner.subjectOf(id) ?? []);
    return {
      ...this.contextOf(runner, [...subjects, ...others], runner.accepted.keys()),
      submitted: step.verb === "apply" ? manifestsOf(step) : [],
      applied: effect.applied ?? [],
    };
  }

  /** Only what has a finding after the steps is worth judging as it was before them. */
  private findingsAtRest(ids: ReadonlySet<string>, after: ScenarioRunner, rules: readonly Rule[]): Finding[] {
    if (ids.size === 0) return [];
    const runner = this.runner();
    for (const name of after.changedNodes) runner.changedNodes.add(name);
    const subjects = [...ids].flatMap((id) => (runner.start.has(id) && runner.subjectOf(id)) || []);
    return runRules(this.contextOf(runner, subjects, ids), rules);
  }

  /** What rules see of some workloads and objects, with no manifests in hand. */
  contextOf(runner: ScenarioRunner, subjects: CheckedWorkload[], objectIds: Iterable<string>): CheckContext {
    const { simulator } = runner;
    const objects = groupBy(
      [...objectIds].flatMap((id) => simulator.cluster.objects.withId(id) ?? []),
      ({ kind }) => kind,
    );
    return {
      ...this.inputs,
      submitted: [],
      applied: [],
      livePending: this.shared.pending!,
      simulator,
      events: simulator.events,
      subjects,
      change: runner.facts(),
      objectsToCheck: <T extends KubeObject>(kind: string) => (objects.get(kind) ?? []) as T[],
    };
  }

  private clusterContext(only?: ReadonlySet<string>): CheckContext {
    const { cluster, scope } = this.inputs;
    const simulator = this.simulator();
    const isAsked = ({ id, namespace, object }: Workload): boolean =>
      only?.has(id) ??
      isInScope(scope, namespace, object?.metadata.labels ?? cluster.pods.ownedBy(id)[0]?.shape.labels);
    return {
      ...this.inputs,
      submitted: undefined,
      applied: [],
      livePending: this.shared.pending!,
      simulator,
      events: [],
      subjects: listWorkloads(cluster)
        .filter(isAsked)
        .map((workload) => new CheckedWorkload(simulator, workload, false, undefined)),
      objectsToCheck: <T extends KubeObject>(kind: string) =>
        (only ? [] : cluster.objects.list<T>(kind)).filter(({ metadata }) =>
          isInScope(scope, metadata.namespace, metadata.labels),
        ),
    };
  }
}
