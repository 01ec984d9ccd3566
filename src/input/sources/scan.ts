import { existsSync, lstatSync, readlinkSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import ignore from "ignore";
import { InputError } from "../../util/input-error.js";
import type { SourceFile } from "../manifest/manifest.js";
import { isBuiltInGroup } from "../manifest/unknown-kind.js";
import { dumpsAmong } from "./dumps.js";
import { fileError, findFiles, STDIN } from "./files.js";
import { ignoredPaths } from "./git.js";
import { MANIFEST_FILE, plainSet, type ManifestSet } from "./manifests.js";
import { mayDeploy, SOURCES } from "./registry.js";
import { optional } from "./render-error.js";
import { isWithin, Repository, realPath, type Found, type Overlay } from "./repository.js";
import type { FolderUnit, SourceRequest, Unit } from "./source.js";
import { decodeFile, readSourceFile } from "./text.js";

export interface ScanRequest extends SourceRequest {
  /** Files, folders and `-`. */
  paths: readonly string[];
  /** Patterns as in .gitignore. */
  exclude?: readonly string[] | undefined;
  /** Files and folders that the run reads as something else, such as a snapshot. They are left out of the folders. */
  otherInputs?: readonly string[];
  /** Unsaved text, which stands in for the files. */
  overlay?: Overlay | undefined;
  /** Nothing outside this folder is read. */
  root?: string | undefined;
}

/** What the command line names, before anything is rendered. */
export interface Scan {
  request: ScanRequest;
  requested: Found<Unit>[];
  /** Files that the user named, and standard input. */
  named: (Found<ManifestSet> & { path: string | undefined })[];
  folders: Found<string>[];
  units: Found<FolderUnit>[];
  /** The YAML and JSON in the folders. */
  files: Found<string>[];
  /** The files in the folders that are dumps of a cluster. They are not among `files`. */
  dumps: Found<string>[];
  /** Symbolic links that lead out of the repository. */
  links: Found<string>[];
  /** It holds more than manifests as kubectl applies them. */
  isRepository: boolean;
  /** Nothing that fails is an error, not even what the user named. */
  isLenient?: boolean;
}

/** Reads what is cheap to read, so that a mistake shows before a long read of the cluster. */
export async function scanSources(request: ScanRequest): Promise<Scan> {
  const repositories = new Map<string, Repository>();
  const repositoryOf = (path: string): Repository => {
    const made = new Repository(path, request.overlay, request.root);
    if (!repositories.has(made.root)) repositories.set(made.root, made);
    return repositories.get(made.root)!;
  };
  const requested: Scan["requested"] = [];
  for (const source of SOURCES)
    for (const it of (await source.requested?.(request)) ?? [])
      requested.push({ it, repository: repositoryOf(it.given ?? ".") });

  const paths = request.paths.map((path) =>
    DEFINES_FOLDER.test(basename(path)) && definesUnit(path) ? dirname(path) : path,
  );
  const folders = paths.filter(isFolder).map((path) => ({ it: resolve(path), repository: repositoryOf(path) }));
  const named: Scan["named"] = [];
  for (const { path, name } of findFiles(
    paths.filter((it) => !isFolder(it)),
    MANIFEST_FILE,
  )) {
    const unsaved = request.overlay?.get(realPath(resolve(path)));
    const file: SourceFile = unsaved ? decodeFile(name, unsaved, true) : await readSourceFile(path, name);
    const isOnDisk = path !== STDIN && statSync(path).isFile();
    named.push({
      it: plainSet(file, false)!,
      path: isOnDisk ? resolve(path) : undefined,
      repository: repositoryOf(isOnDisk ? path : "."),
    });
  }
  for (const repository of new Set(folders.map((it) => it.repository))) await learnIgnored(repository);
  const scan = { request, requested, named, ...walkFolders(folders, request, named) };
  if (!scan.isRepository) for (const file of scan.files) looseSet(file);
  return scan;
}

const DEFINES_FOLDER = /^(Chart\.yaml|kustomization\.ya?ml|Kustomization)$/;

/** A chart's or an overlay's own file stands for its folder. */
const definesUnit = (path: string): boolean =>
  statSync(path, { throwIfNoEntry: false }) !== undefined &&
  SOURCES.some((source) => source.inFolder?.(resolve(dirname(path)), [basename(path)], new Repository(path)));

function isFolder(path: string): boolean {
  try {
    return path !== STDIN && Boolean(statSync(path, { throwIfNoEntry: false })?.isDirectory());
  } catch (error) {
    throw fileError(error, path);
  }
}

const isDangling = (path: string): boolean =>
  !existsSync(path) && Boolean(lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());

async function learnIgnored(repository: Repository): Promise<void> {
  const { root, isCheckout } = repository;
  const paths = isCheckout ? await ignoredPaths(root) : undefined;
  const patterns = ignore().add(optional(() => repository.file(join(root, ".gitignore")).text) ?? "");
  repository.isIgnored = paths ? (path) => paths.has(path) : (path) => matches(patterns, root, path, true);
}

/** With `alone`, a pattern that matches only a folder above does not count: the user named that folder. */
function matches(patterns: ignore.Ignore, from: string, path: string, alone = false): boolean {
  if (!isWithin(from, path) || path === from) return false;
  if (alone && matches(patterns, from, dirname(path))) return false;
  const isDirectory = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return patterns.ignores(relative(from, path) + (isDirectory ? "/" : ""));
}

/** The same scan with other files. What is missing from them is left out. */
export function scanWith(scan: Scan, replace: (repository: Repository) => Repository): Scan {
  const made = new Map<Repository, Repository>();
  const moved = <T extends { repository: Repository }>(found: T): T => {
    if (!made.has(found.repository)) made.set(found.repository, replace(found.repository));
    return { ...found, repository: made.get(found.repository)! };
  };
  const named = scan.named.map(moved).flatMap((found) => {
    const { path, repository } = found;
    const set = path ? optional(() => plainSet(repository.file(path), false)) : found.it;
    return set ? [{ ...found, it: set }] : [];
  });
  const walked = walkFolders(scan.folders.map(moved), scan.request, named);
  return { request: scan.request, requested: scan.requested.map(moved), named, ...walked };
}

function walkFolders(
  folders: Scan["folders"],
  { exclude = [], otherInputs = [] }: ScanRequest,
  named: Scan["named"],
): Pick<Scan, "folders" | "units" | "files" | "dumps" | "links" | "isRepository"> {
  const excluded = ignore().add(exclude.map((pattern) => pattern.replace(/^\.\//, "/")));
  const seen = new Set(named.flatMap(({ path, repository }) => (path ? repository.real(path) : [])));
  const others = new Set(otherInputs.map((path) => realPath(resolve(path))));
  const [units, files, links]: [Scan["units"], Scan["files"], Scan["links"]] = [[], [], []];
  for (const { it: top, repository } of folders) {
    const isExcluded = (path: string): boolean =>
      exclude.length > 0 && [process.cwd(), top].some((from) => matches(excluded, from, path));
    const visit = (path: string): void => {
      if (!repository.contains(path)) {
        if (MANIFEST_FILE.test(path) || isFolder(path)) links.push({ it: path, repository });
        return;
      }
      const kind = repository.kindOf(path);
      // An editor's lock file is a link to nowhere too.
      if (!kind && MANIFEST_FILE.test(path) && !basename(path).startsWith(".#") && isDangling(path))
        throw new InputError(`this is a link to ${readlinkSync(path)}, which does not exist`, {
          file: repository.nameOf(path),
        });
      if (!kind || (kind === "file" && !MANIFEST_FILE.test(path)) || seen.has(repository.real(path))) return;
      if (path !== top && others.has(repository.real(path))) return;
      seen.add(repository.real(path));
      if (kind === "file") return void files.push({ it: path, repository });
      const entries = repository.list(path).filter((name) => !isExcluded(join(path, name)));
      for (const source of SOURCES) {
        const it = source.inFolder?.(path, entries, repository);
        if (it) units.push({ it, repository });
      }
      for (const name of entries) visit(join(path, name));
    };
    visit(top);
  }
  const dumps = dumpsAmong(files);
  const rest = files.filter((it) => !dumps.includes(it));
  return { folders, units, files: rest, dumps, links, isRepository: units.length > 0 || rest.some(declaresSources) };
}

export const declaresSources = ({ it, repository }: Found<string>): boolean =>
  repository.once(`declares ${it}`, () => mayDeploy(optional(() => repository.file(it).text) ?? ""));

/** A file of a folder, as kubectl would apply it. Undefined if it is another program's. */
export function looseSet({ it, repository }: Found<string>): ManifestSet | undefined {
  const file = repository.file(it);
  return repository.once(`loose ${it}`, () => {
    const set = plainSet(file, true, () => repository.parse(it));
    // Many programs give their settings an apiVersion and a kind, but no name.
    const manifests = set?.manifests.filter(
      ({ object: { apiVersion, metadata } }) =>
        metadata?.name || metadata?.generateName || !apiVersion || isBuiltInGroup(apiVersion),
    );
    return set && { ...set, manifests: manifests!, skipped: set.skipped + set.manifests.length - manifests!.length };
  });
}

export function nothingFound({ request, files, dumps, named, units }: Scan, skipped: number): InputError {
  const file = request.paths.map((path) => (path === STDIN ? "<stdin>" : path)).join(", ");
  let cause = skipped > 0 ? "nothing in it has an apiVersion and a kind" : "it is empty";
  if (files.length + named.length === 0) cause = "it has no .yaml, .yml or .json file";
  if (dumps.length > 0) cause = "it holds a dump of a cluster, which goes to --snapshot";
  if (units.length > 0) cause = "its charts and kustomizations give none by themselves";
  return new InputError(`no Kubernetes objects: ${cause}`, { file });
}
