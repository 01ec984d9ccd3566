import { wordLikeness } from "../analysis/explain/near-miss.js";
import { isInScope } from "../analysis/scope.js";
import { listWorkloads } from "../engine/controllers/list-workloads.js";
import { formatSelector } from "../kube/selector.js";
import { UsageError } from "../util/usage-error.js";
import type { SessionState } from "./state.js";

/** A mistyped `-n` or `-l` would check nothing, and pass. */
export function requireScope(state: SessionState): void {
  requireKnownNamespace(state);
  const { cluster, submitted, scope, source } = state;
  if (submitted || !source || !scope.selector?.length) return;
  // A workload is selected by its own labels, not by those of what it made.
  for (const { metadata } of cluster.objects.all())
    if (!metadata.ownerReferences?.length && isInScope(scope, metadata.namespace, metadata.labels)) return;
  for (const { id, namespace, object } of listWorkloads(cluster))
    if (isInScope(scope, namespace, object?.metadata.labels ?? cluster.pods.ownedBy(id)[0]?.shape.labels)) return;
  const where = scope.all ? source.name : `namespace ${scope.namespace}`;
  throw new UsageError(`no workload in ${where} has the labels ${formatSelector(scope.selector)}`);
}

/** Manifests may be the first in their namespace. */
function requireKnownNamespace({ cluster, submitted, scope, source }: SessionState): void {
  const { namespace } = scope;
  if (submitted || scope.all || !source || namespace === "default") return;
  const known = new Set(cluster.pods.namespaces());
  if (known.has(namespace)) return;
  for (const { kind, metadata } of cluster.objects.all())
    known.add((kind === "Namespace" ? metadata.name : metadata.namespace) ?? "default");
  if (known.has(namespace)) return;
  const meant = [...known].find((name) => wordLikeness(namespace, name));
  throw new UsageError(
    `berth sees no namespace ${namespace} in ${source.name}${meant ? `; did you mean ${meant}?` : ""}`,
  );
}
