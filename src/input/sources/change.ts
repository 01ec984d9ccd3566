import { InputError } from "../../util/input-error.js";
import { UsageError } from "../../util/usage-error.js";
import type { Manifest } from "../manifest/manifest.js";
import { sameValue } from "../manifest/values.js";
import { lineageOf, type Deployed, type Environment } from "./expansion.js";
import { manifestId, nodesOf } from "./fields.js";
import { mergeBase, revisionAt, type Revision } from "./git.js";
import { sourceOf } from "./registry.js";
import { optional } from "./render-error.js";
import { isWithin, type Overlay, type Repository } from "./repository.js";
import { renderRoots, type Root } from "./roots.js";
import { scanWith, type Scan } from "./scan.js";
import { isKept, setOfTarget, type TargetSet } from "./target-set.js";
import { deployedOf, targetsOf, type Target } from "./targets.js";

type Shared = Omit<Environment, "repository">;

/** Kinds whose change cannot alter how another release's pods are admitted or placed. */
const SELF_CONTAINED =
  /^(Deployment|StatefulSet|Job|CronJob|Pod|ConfigMap|(External|Sealed)?Secret|(Helm|Git|OCI)Repository|HelmChart|(Cluster)?Role(Binding)?|(Service|Pod)Monitor|PrometheusRule)$/;

/** Fields by which a pod needs an object that another release may bring. */
const REFERENCE =
  /^(priorityClassName|runtimeClassName|serviceAccountName|claimName|storageClassName|podAffinity|resourceClaims)$/;

/** What a program that berth does not run may include from anywhere. */
const PROGRAM_FILE = /\.(jsonnet|libsonnet|gotmpl)$/;

const keysOf = (roots: readonly Root[]): Set<string | undefined> =>
  new Set(deployedOf(roots).map((it) => it.rendering?.key));

/**
 * Renders the merge base beside the working tree. A chart that both sides render alike is skipped, unless the change
 * can reach its pods. Returns what adds the base's side to a target.
 */
export async function compareWith(
  ref: string,
  scan: Scan,
  rendering: Promise<{ roots: Root[] }>,
  shared: Shared,
): Promise<(result: TargetSet, target: Target) => TargetSet> {
  const [{ roots }, { commit, overlay, links, scan: oldScan, roots: oldRoots }] = await Promise.all([
    rendering,
    renderBase(ref, scan, shared),
  ]);
  const { cluster, namespace } = shared;
  const finish = (own: Root[], skipped: ReadonlySet<string | undefined>): Promise<unknown> =>
    Promise.all(own.map(({ expansion }) => expansion.finish((key) => !skipped.has(key))));
  const [keys, oldKeys] = [keysOf(roots), keysOf(oldRoots)];
  await Promise.all([finish(roots, oldKeys), finish(oldRoots, keys)]);
  if (reachesOthers(deployedOf(oldRoots), deployedOf(roots), shared))
    await Promise.all([finish(roots, new Set()), finish(oldRoots, new Set())]);

  const oldTargets = targetsOf(oldRoots, oldScan, cluster, namespace).targets;
  const folders = new Set(roots.map(({ folder }) => folder));
  const changed = [...overlay.keys()].filter((path) => differs(path, overlay, roots[0]?.repository));

  return (result, target) => {
    // What was deleted belonged to the one target that has no alternative.
    const own = new Set(target.roots.map(({ folder }) => folder));
    const orphans = target.isRest
      ? (oldTargets.find(({ isRest }) => isRest)?.roots ?? []).filter((it) => !folders.has(it.folder))
      : [];
    const isSplit = target.deployed.length < deployedOf(target.roots).length;
    const old = deployedOf([...oldRoots.filter(({ folder }) => own.has(folder)), ...orphans]).filter(
      ({ destination }) => !isSplit || destination === target.destination,
    );
    const earlier = new Map(old.map((it) => [it.id, it]));
    const isReached = (unit: Deployed): boolean => {
      const was = earlier.get(unit.id);
      if (unit.rendering?.key && was?.rendering?.key) return unit.rendering.key !== was.rendering.key;
      if (!was || !sameValue(was.declaration?.object, unit.declaration?.object)) return true;
      if (was.failure?.reason !== unit.failure?.reason) return true;
      const reads = (path: string): boolean =>
        unit.reads.has(path) ||
        was.reads.has(path) ||
        (Boolean(unit.failure) && (PROGRAM_FILE.test(path) || unit.covers.some((it) => isWithin(it, path))));
      return changed.some(reads);
    };
    const reached = target.deployed.filter(isReached);
    const { prerequisites = [] } = oldTargets.find(({ name }) => name === target.name) ?? {};
    const before = setOfTarget({ deployed: old, prerequisites }, cluster, namespace);
    const isNew = new Set(reached.flatMap(({ failure, set }) => [failure, ...(set?.unchecked ?? [])]));
    const unchecked = [
      ...result.set.unchecked!.filter(
        (it) => isNew.has(it) || !before.unchecked!.some(({ object }) => object === it.object),
      ),
      ...links
        .filter((path) => target.deployed.some(({ reads }) => [...reads].some((it) => isWithin(path, it))))
        .map((path) => ({
          object: `File/${target.roots[0]!.repository.idOf(path)}`,
          reason: `this submodule or link differs from ${ref}, and berth cannot read its old state`,
          remedy: "check without --base",
        })),
    ];
    const isUnit = ({ declaration, rendering: it, failure }: Deployed): boolean =>
      Boolean(declaration ?? it?.key ?? failure);
    return {
      ...result,
      set: {
        ...result.set,
        unchecked,
        pruned: [...result.set.pruned!, ...removedIds(old, target.deployed, namespace)],
      },
      change: {
        ref,
        commit,
        before,
        units: target.deployed.filter(isUnit).length,
        reached: reached.filter(isUnit).length,
      },
    };
  };
}

async function renderBase(
  ref: string,
  scan: Scan,
  shared: Shared,
): Promise<Revision & { commit: string; scan: Scan; roots: Root[] }> {
  const repositories = [...scan.folders, ...scan.named.filter(({ path }) => path), ...scan.requested].map(
    (it) => it.repository,
  );
  const [repository] = repositories;
  if (!repository)
    throw new UsageError("--base compares files in a git checkout: name a folder, such as `berth check . --base main`");
  if (!repositories.every(({ root, isCheckout }) => isCheckout && root === repository.root))
    throw new InputError("--base needs all manifests to be in one git checkout");
  const commit = await mergeBase(repository.root, ref);
  const { overlay, links } = await revisionAt(repository.root, commit);
  // What is broken at the base is only unknown. The change may be what repairs it.
  const moved = scanWith(scan, (it) => it.withOverlay(overlay, ref));
  // Git knows nothing of what came through a pipe, so all of that is new.
  const old = { ...moved, named: moved.named.filter(({ path }) => path), isLenient: true };
  return { commit, overlay, links, scan: old, ...(await renderRoots(old, shared)) };
}

/** Git lists a file that was only touched, too. */
function differs(path: string, overlay: Overlay, repository: Repository | undefined): boolean {
  const [old, now] = [overlay.get(path), repository && optional(() => repository.bytes(path))];
  return !old || !now || !old.equals(now);
}

const manifestsOf = (deployed: Deployed[], namespace: string): Map<string, Manifest> =>
  new Map(
    deployed.flatMap((unit) =>
      (unit.set?.manifests ?? []).map((it) => [`${lineageOf(unit)[0]!.id} ${manifestId(it, namespace)}`, it]),
    ),
  );

/** Whether the charts that were skipped are needed to judge the change. */
function reachesOthers(old: Deployed[], now: Deployed[], { namespace, cluster }: Shared): boolean {
  const [before, after] = [manifestsOf(old, namespace), manifestsOf(now, namespace)];
  // A chart's version is in the labels of all that it renders.
  const essence = (manifest: Manifest | undefined): unknown =>
    manifest &&
    (manifest.object.kind === "Namespace" || manifest.object.kind === "Node"
      ? manifest.object
      : { ...manifest.object, metadata: undefined });
  const changed = [...new Set([...before.keys(), ...after.keys()])]
    .filter((key) => !sameValue(essence(before.get(key)), essence(after.get(key))))
    .map((key) => ({ manifest: (after.get(key) ?? before.get(key))!, isNew: !before.has(key) }))
    .filter(({ manifest }) => !sourceOf(manifest.object));
  const names = new Set(
    [...[...after.values()].map((it) => it.object), ...(cluster.objects ?? [])].map((it) => it.metadata?.name),
  );
  const needsOthers = ({ object }: Manifest): boolean =>
    [...nodesOf(object.spec)].some(
      ([path, value]) => REFERENCE.test(String(path.at(-1))) && value !== "default" && !names.has(value as string),
    );
  return changed.some(
    ({ manifest, isNew }) =>
      needsOthers(manifest) ||
      !(SELF_CONTAINED.test(manifest.object.kind) || (isNew && manifest.object.kind === "ServiceAccount")),
  );
}

/** The objects that the change takes out of the manifests, unless the tool that applied them leaves them be. */
function removedIds(old: Deployed[], now: Deployed[], namespace: string): string[] {
  const units = new Map(now.map((it) => [it.id, it]));
  const stays = (unit: Deployed): boolean =>
    lineageOf(unit).some((it, at, line) => {
      const current = units.get(it.id);
      const isDecisive = current ? !units.has(line[at + 1]?.id ?? "") : true;
      return (
        current?.failure || current?.set?.unchecked?.length || (isDecisive && (current ?? it).rendering?.keepsRemoved)
      );
    });
  const present = new Set(now.flatMap(({ set }) => set?.manifests ?? []).map((it) => manifestId(it, namespace)));
  return old
    .filter((unit) => !stays(unit))
    .flatMap(({ set }) => set?.manifests.filter(({ object }) => !isKept(object)) ?? [])
    .map((it) => manifestId(it, namespace))
    .filter((id) => !present.has(id));
}
