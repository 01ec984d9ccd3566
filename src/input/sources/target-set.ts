import { objectId } from "../../kube/meta.js";
import type { Manifest, PlainObject } from "../manifest/manifest.js";
import { sourceFile } from "../manifest/parse.js";
import { lineageOf, type Deployed } from "./expansion.js";
import { annotationOf, labelOf, manifestId, nameOf } from "./fields.js";
import { joinSets, setOf, type ManifestSet } from "./manifests.js";
import type { ClusterView } from "./source.js";
import type { Target } from "./targets.js";

/** What one cluster gets. */
export interface TargetSet {
  name: string;
  destination: string;
  set: ManifestSet;
  change?: Change;
}

/** What `--base` adds to a target. */
export interface Change {
  ref: string;
  commit: string;
  before: ManifestSet;
  /** How many releases, Kustomizations and Applications there are, and how many of them the change reaches. */
  units: number;
  reached: number;
}

/** All that a target's units give, as one apply. */
export function setOfTarget(
  { deployed, prerequisites }: Pick<Target, "deployed" | "prerequisites">,
  cluster: ClusterView,
  namespace: string,
): ManifestSet {
  // Units finish in any order, and the output must not.
  const ordered = deployed.filter(({ parent }) => !parent).concat(deployed.filter(({ parent }) => parent).sort(byId));
  const sets = ordered.flatMap(({ set }) => set ?? []);
  const joined = joinSets(sets);
  const manifests = [...withoutOverridden(ordered, namespace), ...prerequisites];
  const unchecked = [...joined.unchecked!, ...ordered.flatMap(({ failure }) => failure ?? [])];
  return {
    ...joined,
    files: [...new Set([...joined.files, ...prerequisites.map(({ file }) => file)])],
    manifests: [...manifests, ...createdNamespaces(joined.createsNamespaces!, manifests, cluster)],
    unchecked: [...new Map(unchecked.map((it) => [`${it.object} ${it.reason}`, it])).values()],
    pruned: prunedBy(
      ordered,
      cluster,
      new Set([...manifests.map((it) => manifestId(it, namespace)), ...unchecked.map((it) => it.object)]),
    ),
  };
}

const byId = (a: Deployed, b: Deployed): number => (a.id < b.id ? -1 : Number(a.id > b.id));

/** What a unit applies replaces what only started it. Rendered units may each bring the same Namespace. */
function withoutOverridden(deployed: readonly Deployed[], namespace: string): Manifest[] {
  const byUnit = new Map(
    deployed.map((it) => [it, new Map(it.set?.manifests.map((one) => [manifestId(one, namespace), one]))]),
  );
  const overridden = new Set<Manifest | undefined>();
  const namespaces = new Set<string>();
  for (const [unit, own] of byUnit) {
    const above = lineageOf(unit.parent);
    for (const [id, manifest] of own) {
      for (const ancestor of above) overridden.add(byUnit.get(ancestor)?.get(id));
      if (manifest.object.kind !== "Namespace") continue;
      if (namespaces.has(id) && unit.parent && !above.some((it) => byUnit.get(it)?.has(id))) overridden.add(manifest);
      namespaces.add(id);
    }
  }
  return deployed.flatMap(({ set }) => set?.manifests.filter((it) => !overridden.has(it)) ?? []);
}

function createdNamespaces(names: string[], manifests: Manifest[], { objects = [] }: ClusterView): Manifest[] {
  const live = objects.filter(({ kind }) => kind === "Namespace").map(({ metadata }) => metadata?.name);
  // Without any, the snapshot does not say which exist.
  if (live.length === 0) return [];
  const known = new Set([...live, ...manifests.filter(({ object }) => object.kind === "Namespace").map(nameOf)]);
  const text = (name: string): string => JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  return [...new Set(names)]
    .filter((name) => !known.has(name))
    .flatMap((name) => setOf(sourceFile("<created namespace>", text(name))).manifests);
}

/** Whether an object asks the tool that applied it not to delete it. */
export function isKept(object: PlainObject): boolean {
  const prune = "kustomize.toolkit.fluxcd.io/prune";
  return (
    annotationOf(object, "helm.sh/resource-policy") === "keep" ||
    [annotationOf(object, prune), labelOf(object, prune)].includes("disabled") ||
    // A snapshot withholds the options, which may then say anything.
    /Prune=(false|confirm)|withheld/.test(annotationOf(object, "argocd.argoproj.io/sync-options") ?? "") ||
    (annotationOf(object, "helm.sh/hook") ?? annotationOf(object, "argocd.argoproj.io/hook")) !== undefined
  );
}

function prunedBy(deployed: readonly Deployed[], { objects = [] }: ClusterView, wanted: ReadonlySet<string>): string[] {
  // A unit that was rendered only in part may still give any of its objects.
  const owners = deployed.flatMap(({ set, rendering }) => (set && !set.unchecked?.length && rendering?.owns) || []);
  if (owners.length === 0) return [];
  const idOf = ({ kind, metadata }: PlainObject): string => objectId(kind, metadata?.namespace, metadata?.name ?? "");
  const dropped = objects.filter(
    (live) => !wanted.has(idOf(live)) && !isKept(live) && owners.some((owns) => owns(live)),
  );
  // Deleting a HelmRelease uninstalls it.
  const releases = new Set(dropped.map(idOf));
  const releaseOf = (live: PlainObject): string =>
    objectId(
      "HelmRelease",
      labelOf(live, "helm.toolkit.fluxcd.io/namespace"),
      labelOf(live, "helm.toolkit.fluxcd.io/name") ?? "",
    );
  const uninstalled = objects.filter(
    (live) => releases.has(releaseOf(live)) && !wanted.has(idOf(live)) && !isKept(live),
  );
  return [...new Set([...dropped, ...uninstalled].map(idOf))];
}
