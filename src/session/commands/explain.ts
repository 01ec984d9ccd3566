import { applyStep, DryRun } from "../../analysis/evaluation/dry-run.js";
import { applySupporting, explainManifest, isWorkload } from "../../analysis/explain/explain-manifest.js";
import { explainParts } from "../../analysis/explain/explain-workload.js";
import { isInScope } from "../../analysis/scope.js";
import type { Submitted } from "../../analysis/submitted.js";
import { podsOfWorkload, workloadIdOf } from "../../engine/cluster/ownership.js";
import { isWaiting } from "../../engine/cluster/pod.js";
import { findWorkload, replicasOfWorkload, type Workload } from "../../engine/controllers/workload.js";
import { listTargets } from "../../engine/controllers/list-workloads.js";
import { compareText } from "../../kube/meta.js";
import { UsageError } from "../../util/usage-error.js";
import { API_VERSION } from "../../documents/reports.js";
import type { Explanation } from "../../documents/explanation.js";
import { groupPending } from "../../documents/pending-groups.js";
import { explanationOf } from "../../documents/explanation-of.js";
import type { SessionState } from "../state.js";
import { resolveTarget } from "./targets.js";

export interface ExplainQuestion {
  /** `deploy/web` or `Deployment/shop/web`. Default: the manifests' workloads, or without manifests all Pending pods. */
  target?: string;
  /** Ask "why not there?" about this node. */
  node?: string;
  /** Judge one more pod once the manifests are applied and their pods are placed. */
  afterApply?: boolean;
}

/** Without fixes, which `withFixes` adds. */
export function explain(state: SessionState, question: ExplainQuestion): Explanation {
  return explaining(state, question.afterApply, (ask) => ask(question));
}

type Ask = (question: Omit<ExplainQuestion, "afterApply">) => Explanation;

/** Prepares the cluster once, for any number of questions. */
export function explaining<T>(state: SessionState, afterApply: boolean | undefined, use: (ask: Ask) => T): T {
  const { cluster, submitted = [], rendering } = state;
  if (!state.hasCluster)
    throw new UsageError("explain needs a cluster with nodes: pass --snapshot FILE, or set a kubeconfig context");
  if (afterApply && !state.submitted) throw new UsageError("--after-apply needs manifests to apply");
  const manifests = new Map(submitted.filter(isWorkload).map((it): [string, Submitted] => [it.id, it]));
  if (!afterApply)
    return cluster.trial(() => {
      applySupporting(cluster, submitted);
      return use((question) => answer(state, manifests, question));
    });
  return DryRun.of(state, (dryRun) =>
    dryRun.inspect(applyStep(submitted, rendering?.pruned), ({ applied }) => {
      const accepted = new Set(applied.flatMap(({ id, problems }) => (problems.length === 0 ? id : [])));
      return use((question) => answer(state, manifests, question, accepted));
    }),
  );
}

/** @param applied The manifests that are in the cluster already. */
function answer(
  state: SessionState,
  manifests: Map<string, Submitted>,
  { target, node }: ExplainQuestion,
  applied?: ReadonlySet<string>,
): Explanation {
  const { cluster, submitted, summary } = state;
  if (node !== undefined)
    resolveTarget(
      `node/${node}`,
      cluster.nodes.map(({ name }) => `Node/${name}`),
      "",
    );
  const isAboutPending = target === undefined && !submitted;
  const hasWaiting = (part: Workload): boolean =>
    !part.partOf || replicasOfWorkload(cluster, part).current.some(isWaiting);
  const workloads = targetIds(state, manifests, target).flatMap((id) => {
    const manifest = manifests.get(id);
    const stored = !manifest || applied?.has(id) ? findWorkload(cluster, id) : undefined;
    const parts = stored ? explainParts(cluster, stored) : explainManifest(cluster, manifest!);
    return parts
      .filter(({ workload }) => !isAboutPending || hasWaiting(workload))
      .map((part) => explanationOf(part, manifest));
  });
  const waitingOf = (id: string): number => podsOfWorkload(cluster, id).filter(isWaiting).length;
  return {
    apiVersion: API_VERSION,
    kind: "Explanation",
    input: summary,
    node: node ?? null,
    afterApply: applied !== undefined,
    workloads,
    pending: isAboutPending ? groupPending(workloads, waitingOf) : null,
  };
}

function targetIds(
  { cluster, scope, submitted }: SessionState,
  manifests: Map<string, Submitted>,
  target: string | undefined,
): string[] {
  if (target !== undefined) {
    // An exact id spares listing a large cluster.
    if (manifests.has(target) || findWorkload(cluster, target)) return [target];
    const pods = /^(pods?|po)\/|^[^/]*$/i.test(target) ? [...cluster.pods.all()] : [];
    const known = [...manifests.keys(), ...[...pods, ...listTargets(cluster)].map(({ id }) => id)];
    return [resolveTarget(target, known, scope.namespace, (id) => scope.all || manifests.has(id))];
  }
  if (submitted && manifests.size === 0) throw new UsageError("the manifests hold no workload to explain");
  if (submitted) return [...manifests.keys()];
  const pending = cluster.pods.waiting.filter(({ shape }) => isInScope(scope, shape.namespace, shape.labels));
  return [...new Set(pending.map((pod) => workloadIdOf(cluster, pod)))].sort(compareText);
}
