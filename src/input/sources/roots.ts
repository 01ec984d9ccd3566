import { basename, dirname, join, resolve } from "node:path";
import { groupBy } from "../../util/group-by.js";
import type { Manifest } from "../manifest/manifest.js";
import { sourceFile } from "../manifest/parse.js";
import { sameValue, valueAt } from "../manifest/values.js";
import { environmentOf } from "./environments.js";
import { Expansion, type Environment, type Start } from "./expansion.js";
import { namespaceOf } from "./fields.js";
import { someOf } from "./files.js";
import { MANIFEST_FILE, setOf, type ManifestSet } from "./manifests.js";
import { hasName } from "./object-index.js";
import { sourceOf } from "./registry.js";
import { optional, RenderError } from "./render-error.js";
import { isWithin, type Found, type Repository } from "./repository.js";
import { declaresSources, looseSet, type Scan } from "./scan.js";
import type { FolderUnit, Unit, Wanted } from "./source.js";

/** Something that is deployed and that nothing else in the scan deploys, with all that comes of it. */
export interface Root {
  /** Absolute. Undefined for what the user named, which goes to every target. */
  folder: string | undefined;
  /** Undefined for manifests as kubectl applies them. */
  unit: FolderUnit | undefined;
  /** The real paths that define it. */
  files: string[];
  repository: Repository;
  expansion: Expansion;
}

type Shared = Omit<Environment, "repository">;

const EMPTY: ManifestSet = { manifests: [], files: [], skipped: 0, notes: [] };

const ancestorsOf = (path: string): string[] =>
  dirname(path) === path ? [path] : [path, ...ancestorsOf(dirname(path))];

const realOf = ({ it, repository }: Found<string>): string => repository.real(it);
const fileOf = ({ it, repository }: Found<Unit>): string => repository.real(it.file);

/**
 * Finds what the scan deploys. What declares Kustomizations or Applications is rendered first, since only that tells
 * which of the other files are its parts.
 */
export async function renderRoots(scan: Scan, shared: Shared): Promise<{ roots: Root[]; notes: string[] }> {
  const { wholes, isPart } = partsOf(scan.units);
  const roots: Root[] = [];
  const [read, covered] = [new Set<string>(), new Set<string>()];
  const isCovered = (path: string): boolean => ancestorsOf(path).some((it) => covered.has(it));

  async function render(units: Found<FolderUnit>[], files: Found<string>[], evenIfCovered = false): Promise<void> {
    const isFree = (path: string): boolean => !read.has(path) && (evenIfCovered || !isCovered(path));
    const byFolder = groupBy(
      files.filter((it) => isFree(realOf(it))),
      ({ it }) => dirname(it),
    );
    const begun = await Promise.all([
      ...units
        .filter((it) => isFree(fileOf(it)))
        .map((unit) => begin(dirname(unit.it.file), unit.it, [fileOf(unit)], [startOfUnit(unit)])),
      ...[...byFolder].map(([folder, own]) =>
        begin(
          folder,
          undefined,
          own.map(realOf),
          own.map((it) => startOfFile(it, scan)),
        ),
      ),
    ]);
    for (const root of begun) {
      roots.push(root);
      for (const path of root.files) read.add(path);
      for (const { reads, covers, parent } of root.expansion.deployed) {
        for (const path of reads) read.add(path);
        for (const folder of parent ? covers : []) covered.add(folder);
      }
    }
  }

  async function begin(
    folder: string | undefined,
    unit: FolderUnit | undefined,
    files: string[],
    starts: Start[],
  ): Promise<Root> {
    const { repository } = starts[0]!;
    const expansion = new Expansion(shared, (wanted) => search(wanted, folder, repository, scan, shared));
    await expansion.start(starts);
    return { folder, unit, files, repository, expansion };
  }

  const given = [
    ...scan.named.map(({ it, repository, path }) => startOf(path ?? "-", repository, it, true)),
    ...scan.requested.map((unit) => ({
      ...startOfUnit(unit),
      id: unit.it.given ?? unit.it.id,
      isRequired: !scan.isLenient,
    })),
    ...scan.links.map(startOfLink),
  ];
  const givenRoot = given.length > 0 ? [await begin(undefined, undefined, [], given)] : [];
  for (const { reads } of givenRoot[0]?.expansion.deployed ?? []) for (const path of reads) read.add(path);

  const owned = new Set(scan.units.filter(({ it }) => it.ownsFolder).map((unit) => dirname(fileOf(unit))));
  const isUnlisted = (path: string): boolean =>
    owned.has(dirname(path)) || (/^patch/.test(basename(dirname(path))) && owned.has(dirname(dirname(path))));
  const loose = scan.files.filter((it) => !isPart(realOf(it)) && !isUnlisted(realOf(it)));
  const declaring = loose.filter(declaresSources);
  const isClaimed = claimsOf(scan);
  const deploys = (unit: Found<FolderUnit>): boolean =>
    Boolean(unit.it.isCluster) ||
    scan.files.some((file) => isWithin(dirname(unit.it.file), file.it) && declaresSources(file));
  const deploying = wholes.filter(deploys);
  const isFirst = (unit: Found<FolderUnit>): boolean => Boolean(unit.it.isCluster) || !isClaimed(fileOf(unit));
  await render(
    deploying.filter(isFirst),
    declaring.filter((it) => !isClaimed(realOf(it))),
    true,
  );
  await render(deploying, declaring);
  await render(wholes, []);
  await render([], loose);

  // A root that another one turns out to deploy is a part after all.
  const kept = new Set(roots);
  const readsOf = new Map(
    roots.map((root) => [root, new Set(root.expansion.deployed.flatMap(({ reads }) => [...reads]))]),
  );
  for (const root of roots)
    if ([...kept].some((other) => other !== root && root.files.every((path) => readsOf.get(other)!.has(path))))
      kept.delete(root);

  const unused = [
    ...wholes.filter((it) => !read.has(fileOf(it))).map(({ it, repository }) => repository.nameOf(dirname(it.file))),
    ...scan.files
      .filter((it) => !read.has(realOf(it)) && !isPart(realOf(it)) && optional(() => looseSet(it))?.manifests.length)
      .map(({ it, repository }) => repository.nameOf(it)),
  ];
  const notes = unused.length > 0 ? [`passed over ${someOf([...new Set(unused)])}, which nothing here deploys`] : [];
  const dumps = scan.dumps.filter((it) => !read.has(realOf(it))).map(({ it, repository }) => repository.nameOf(it));
  if (dumps.length > 0) notes.push(`passed over ${someOf(dumps)}: a dump of a cluster goes to --snapshot`);
  return { roots: [...givenRoot, ...kept], notes };
}

/** The units that are no part of another, and whether a path is a part of any. */
function partsOf(units: Found<FolderUnit>[]): { wholes: Found<FolderUnit>[]; isPart: (path: string) => boolean } {
  const holders = new Map<string, Found<FolderUnit>[]>();
  for (const unit of units)
    for (const path of unit.it.parts.map((it) => unit.repository.real(it)))
      holders.set(path, [...(holders.get(path) ?? []), unit]);
  const holdersOf = (path: string): Found<FolderUnit>[] => ancestorsOf(path).flatMap((it) => holders.get(it) ?? []);
  const above = (unit: Found<FolderUnit>, found = new Set<Found<FolderUnit>>()): Set<Found<FolderUnit>> => {
    for (const holder of holdersOf(fileOf(unit))) if (!found.has(holder)) above(holder, found.add(holder));
    return found;
  };
  // Kustomizations that include each other, and that nothing else includes, are rendered so that the fault shows.
  const isWhole = (unit: Found<FolderUnit>): boolean =>
    [...above(unit)].every((it) => it === unit || above(it).has(unit));
  const files = new Set(units.map(fileOf));
  return {
    wholes: units.filter((unit) => !unit.it.partOnly && isWhole(unit)),
    isPart: (path) => files.has(path) || holdersOf(path).length > 0,
  };
}

/** Whether an object in another file seems to deploy a path. */
function claimsOf({ files }: Scan): (path: string) => boolean {
  const claims = files
    .filter(declaresSources)
    .flatMap((file) =>
      (optional(() => looseSet(file))?.manifests ?? [])
        .flatMap(({ object }) => sourceOf(object)?.foldersOf?.(object) ?? [])
        .map((folder) => ({ folder: resolve(join(file.repository.root, folder)), by: realOf(file) })),
    );
  return (path) => claims.some(({ folder, by }) => by !== path && isWithin(folder, path));
}

function startOfUnit({ it, repository }: Found<Unit>): Start {
  const location = { file: repository.nameOf(it.file), line: 1 };
  return { id: it.id, location, covers: [dirname(repository.real(it.file))], repository, render: it.render };
}

function startOf(
  path: string,
  repository: Repository,
  set: ManifestSet | (() => ManifestSet),
  isRequired: boolean,
): Start {
  return {
    id: `File/${repository.idOf(path)}`,
    location: { file: repository.nameOf(path), line: 1 },
    covers: [repository.real(path)],
    isRequired,
    repository,
    render: async () => ({ load: async () => (typeof set === "function" ? set() : set) }),
  };
}

function startOfFile(file: Found<string>, { isRepository, isLenient }: Scan): Start {
  const note = `passed over ${file.repository.nameOf(file.it)}: neither valid YAML or JSON, nor Kubernetes objects`;
  const read = (): ManifestSet => looseSet(file) ?? { ...EMPTY, skipped: 1, notes: isRepository ? [] : [note] };
  return startOf(file.it, file.repository, read, !isRepository && !isLenient);
}

function startOfLink({ it, repository }: Found<string>): Start {
  const refuse = (): never => {
    throw new RenderError(
      "this link leads outside the repository",
      "name it on the command line, or leave it out with --exclude",
    );
  };
  return startOf(it, repository, refuse, false);
}

/** An object that a root needs and does not render: in the repository's other files, else in the cluster. */
function search(
  wanted: Wanted,
  from: string | undefined,
  repository: Repository,
  scan: Scan,
  shared: Shared,
): Manifest | undefined {
  const paths = repository.isCheckout
    ? repository.once("manifest files", () =>
        repository
          .walk(repository.root, (path) => repository.contains(path))
          .filter((path) => MANIFEST_FILE.test(path)),
      )
    : scan.files.map(({ it }) => it);
  const environmentName = (folder: string): string => basename(environmentOf(folder, repository)?.folder ?? "");
  const candidates = repository.once(`search ${wanted.kind} ${wanted.name}`, () =>
    paths.flatMap((it) => {
      const bytes = optional(() => repository.bytes(it));
      if (!bytes?.includes(wanted.name) || !bytes.includes(wanted.kind)) return [];
      const own = optional(() => looseSet({ it, repository }))?.manifests ?? [];
      const named = own.filter((manifest) => manifest.object.kind === wanted.kind && hasName(manifest, wanted));
      return named.map((manifest) => ({ manifest, environment: environmentName(dirname(it)) }));
    }),
  );
  const [first, ...others] = candidates
    .filter(({ environment }) => !environment || (from && environment === environmentName(from)))
    .map(({ manifest }) => manifest)
    .filter((manifest) => namespaceOf(manifest, wanted.namespace) === wanted.namespace);
  if (first) return others.every(({ object }) => sameValue(object, first.object)) ? first : undefined;

  // A snapshot may keep an object's name and nothing else.
  const live = shared.cluster.objects?.find(
    (it) => it.kind === wanted.kind && it.metadata?.name === wanted.name && it.metadata.namespace === wanted.namespace,
  );
  const isWhole = live && live.kind !== "Secret" && (valueAt(live, ["spec", "url"]) ?? live.data);
  return isWhole
    ? setOf(sourceFile(`<${live.kind} ${wanted.name} in the cluster>`, JSON.stringify(live, null, 2))).manifests[0]
    : undefined;
}
