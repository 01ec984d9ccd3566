import { basename, dirname, join, resolve } from "node:path";
import { groupBy } from "../../util/group-by.js";
import type { Manifest, PlainObject } from "../manifest/manifest.js";
import { environmentOf } from "./environments.js";
import type { Deployed } from "./expansion.js";
import { manifestId } from "./fields.js";
import { prerequisitesOf } from "./prerequisites.js";
import { sourceOf } from "./registry.js";
import { isWithin } from "./repository.js";
import type { Root } from "./roots.js";
import type { Scan } from "./scan.js";
import type { ClusterView } from "./source.js";

/** What one cluster gets. Targets are alternatives, so each is checked alone. */
export interface Target {
  name: string;
  roots: Root[];
  deployed: Deployed[];
  /** The cluster that its Applications name. Empty for the one that they are in. */
  destination: string;
  /** It is no alternative to anything: all such roots together make one target. */
  isRest: boolean;
  /** What it needs of other targets that go to the same cluster, such as its Namespace. */
  prerequisites: Manifest[];
}

type Part = Pick<Target, "name" | "roots" | "isRest">;

interface Group {
  folder: string;
  roots: Root[];
  isCluster: boolean;
  rivals: Set<Group>;
}

/** Kinds that unrelated units often both define. */
const SHARED_KINDS = /^(Namespace|CustomResourceDefinition|(Helm|Git|OCI)Repository|AppProject)$/;

export const deployedOf = (roots: readonly Root[]): Deployed[] => roots.flatMap(({ expansion }) => expansion.deployed);

/** Sorts the roots into targets. `others` names those that the cluster shows to be another cluster's. */
export function targetsOf(
  roots: Root[],
  scan: Scan,
  cluster: ClusterView,
  namespace: string,
): { targets: Target[]; others: string[] } {
  const given = roots.filter(({ folder }) => folder === undefined);
  const groups = groupsOf(
    roots.filter((root) => !given.includes(root)),
    scan,
  );
  findRivals(groups, namespace);
  const running = new Set(groups.filter((group) => runsOn(cluster, group)));
  const isOthers = (group: Group): boolean => !running.has(group) && [...group.rivals].some((it) => running.has(it));
  const nameOf = ({ roots: [root], folder }: Group): string => root!.repository.nameOf(folder);

  const kept = groups.filter((group) => !isOthers(group));
  const isAlone = (group: Group): boolean =>
    (group.isCluster && kept.some((it) => !isWithin(group.folder, it.folder))) ||
    [...group.rivals].some((it) => !isOthers(it));
  const rest = kept.filter((group) => !isAlone(group));
  // A cluster's folder is all that the cluster runs. Beside any other go the shared folders, and its environment's.
  const companionsOf = (group: Group): Group[] =>
    kept.filter((it) => {
      if (it === group || it.isCluster || group.isCluster || group.rivals.has(it)) return false;
      return environmentNameOf(it) ? environmentNameOf(it) === environmentNameOf(group) : rest.includes(it);
    });
  const parts = kept
    .filter(isAlone)
    .map((group) => ({ name: nameOf(group), roots: group.roots, isRest: false, companions: companionsOf(group) }));
  if (rest.length > 0 || parts.length === 0) {
    const name = rest.length === 1 ? nameOf(rest[0]!) : scan.request.paths.join(", ");
    parts.push({ name, roots: rest.flatMap((group) => group.roots), isRest: true, companions: [] });
  }
  // Other programs' files belong to no target, and are only counted.
  parts.at(-1)!.roots = [
    ...parts.at(-1)!.roots,
    ...roots.filter((root) => !given.includes(root) && !givesAnything(root)),
  ];
  const targets = parts.flatMap(({ companions, ...part }) =>
    byDestination({ ...part, roots: [...given, ...part.roots] }).map((target): Target => {
      const beside = deployedOf(companions.flatMap((it) => it.roots)).filter(
        (it) => it.destination === target.destination,
      );
      return { ...target, prerequisites: prerequisitesOf(target.deployed, beside, namespace) };
    }),
  );
  return { targets, others: groups.filter(isOthers).map(nameOf) };
}

function environmentNameOf({ folder, roots }: Group): string {
  return basename(environmentOf(folder, roots[0]!.repository)?.folder ?? "");
}

function groupsOf(roots: Root[], { isRepository }: Scan): Group[] {
  const placeOf = ({ folder, repository, unit }: Root): { folder: string; isCluster: boolean } => {
    const environment = environmentOf(folder!, repository);
    if (unit?.isCluster) return { folder: repository.real(folder!), isCluster: true };
    // Overlays below one environment may still be alternatives, as for its regions.
    if (environment && (environment.isCluster || !unit)) return environment;
    return { folder: isRepository ? repository.real(folder!) : repository.root, isCluster: false };
  };
  return [...groupBy(roots.filter(givesAnything), (root) => placeOf(root).folder)]
    .map(([folder, own]) => ({
      folder,
      roots: own,
      isCluster: own.some((it) => placeOf(it).isCluster),
      rivals: new Set<Group>(),
    }))
    .sort((a, b) => (a.folder < b.folder ? -1 : 1));
}

const givesAnything = (root: Root): boolean =>
  deployedOf([root]).some(({ set }) => set?.manifests.length !== 0 || set.unchecked?.length);

/** Groups are alternatives if they are clusters, define the same object, or are overlays of one base side by side. */
function findRivals(groups: Group[], namespace: string): void {
  const marks = groups.flatMap((group) => {
    const objects = deployedOf(group.roots).flatMap(({ set, destination }) =>
      (set?.manifests ?? [])
        .filter(({ object }) => !SHARED_KINDS.test(object.kind))
        .map((it) => `${destination} ${manifestId(it, namespace)}`),
    );
    const bases = deployedOf(group.roots.filter(({ unit }) => unit?.ownsFolder))
      .flatMap(({ reads, parent }) => (parent ? [] : [...reads]))
      .filter((path) => environmentOf(group.folder, group.roots[0]!.repository) && !/components?[\\/]/.test(path))
      .map((path) => `${dirname(group.folder)} ${path}`);
    return [...new Set([...objects, ...bases, ...(group.isCluster ? ["cluster"] : [])])].map((mark) => ({
      mark,
      group,
    }));
  });
  for (const sharers of groupBy(marks, ({ mark }) => mark).values())
    for (const { group } of sharers)
      for (const other of sharers) if (other.group !== group) group.rivals.add(other.group);
}

/** Whether the cluster's own Kustomizations or Applications name a folder that only this of its rivals deploys. */
function runsOn({ objects = [] }: ClusterView, group: Group): boolean {
  if (group.rivals.size === 0) return false;
  const { root } = group.roots[0]!.repository;
  const named = (object: PlainObject): string[] =>
    (sourceOf(object)?.foldersOf?.(object) ?? []).map((it) => resolve(join(root, it)));
  const foldersOf = (it: Group): string[] => [
    it.folder,
    ...deployedOf(it.roots).flatMap(({ declaration }) => (declaration ? named(declaration.object) : [])),
  ];
  const live = new Set(objects.flatMap(named));
  if (live.size === 0) return false;
  const shared = new Set([...group.rivals].flatMap(foldersOf));
  return foldersOf(group).some((folder) => live.has(folder) && !shared.has(folder));
}

/** Applications may send their manifests to several clusters. One that gets only declarations is no target. */
function byDestination(part: Part): Omit<Target, "prerequisites">[] {
  const all = deployedOf(part.roots);
  const getsSomething = ({ set }: Deployed): boolean =>
    !set ||
    set.manifests.some(
      ({ object }) => !sourceOf(object) && !SHARED_KINDS.test(object.kind) && object.kind !== "Secret",
    );
  const destinations = [...new Set(all.filter(getsSomething).map(({ destination }) => destination))].sort();
  if (!destinations.some(Boolean)) return [{ ...part, deployed: all, destination: "" }];
  return destinations.map((destination) => ({
    ...part,
    name: destination && destinations.length > 1 ? `${part.name} to ${destination}` : part.name,
    destination,
    deployed: all.filter((it) => it.destination === destination),
  }));
}
