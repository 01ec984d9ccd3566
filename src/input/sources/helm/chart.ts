import { basename, join, relative, resolve } from "node:path";
import ignore from "ignore";
import type { LocatedValue, SourceFile } from "../../manifest/manifest.js";
import { listAt, textAt } from "../fields.js";
import { optional, RenderError } from "../render-error.js";
import { digestOf, type Renderers, type Tree } from "../renderers.js";
import { Repository } from "../repository.js";
import { pullChart, type RemoteChart } from "./pull.js";

/** A chart's own files, and what is known of it before anything is pulled. */
export interface Chart {
  /** Differs whenever the chart does. */
  key: string;
  /** Its files may hold Applications or HelmReleases. */
  mayDeploy: boolean;
  open(renderers: Renderers): Promise<OpenChart>;
}

export interface OpenChart {
  /** What to give `helm template`. */
  path(options: { withSchema: boolean }): string;
  /** Its files are the user's to edit. */
  isLocal: boolean;
  /** The chart's values.yaml. */
  defaults: LocatedValue | undefined;
  file(pathInChart: string): SourceFile | undefined;
  /** Whether one of its files may hold this text. An archive is not searched. */
  mayMention(text: string): boolean;
}

interface Contents {
  tree: Tree;
  /** Dependencies that are not in `charts/`, by the folder that they belong in. */
  missing: Map<string, RemoteChart>;
}

const DEPLOYER = /argoproj\.io\/|toolkit\.fluxcd\.io\//;
const SCHEMA = /(^|[\\/])values\.schema\.json$/;
const REMOTE_REFERENCE = /"\$ref"\s*:\s*"\w+:/;

export const definitionOf = (folder: string, repository: Repository): unknown =>
  repository.documents(join(folder, "Chart.yaml"))[0]?.value;

function firstDocument(repository: Repository, folder: string, ...names: string[]): LocatedValue | undefined {
  const path = names.map((name) => join(folder, name)).find((it) => repository.kindOf(it) === "file");
  return path ? optional(() => repository.documents(path)[0]) : undefined;
}

export function dependenciesOf(folder: string, repository: Repository): unknown[] {
  return listAt(firstDocument(repository, folder, "requirements.yaml", "Chart.yaml")?.value, "dependencies");
}

/** The folder of a `file://` dependency. */
export function folderOfDependency(folder: string, dependency: unknown): string | undefined {
  const url = textAt(dependency, "repository");
  return url?.startsWith("file://") ? resolve(folder, url.slice("file://".length)) : undefined;
}

/** Does in memory what `helm dependency build` does in the chart's folder. */
function contentsOf(folder: string, repository: Repository, visiting: string[] = []): Contents {
  if (visiting.includes(folder)) throw new RenderError("the chart depends on itself", "remove that dependency");
  const ignoreFile = join(folder, ".helmignore");
  const ignored = ignore().add(repository.kindOf(ignoreFile) ? repository.file(ignoreFile).text : "");
  const files = repository.walk(folder, (path) => !ignored.ignores(relative(folder, path)), true);
  const tree: Tree = new Map(files.map((path) => [relative(folder, path), repository.bytes(path)]));
  const missing = new Map<string, RemoteChart>();
  const locked = listAt(firstDocument(repository, folder, "Chart.lock", "requirements.lock")?.value, "dependencies");
  const vendored = repository.list(join(folder, "charts"), true).map((entry) => {
    const unpacked = firstDocument(repository, join(folder, "charts", entry), "Chart.yaml");
    return textAt(unpacked?.value, "name") ?? entry.replace(/-v?\d+\.\d+.*\.tgz$/, "");
  });

  for (const dependency of dependenciesOf(folder, repository)) {
    const name = basename(textAt(dependency, "name") ?? "");
    const url = textAt(dependency, "repository");
    const local = folderOfDependency(folder, dependency);
    const place = join("charts", name.replace(/^\.+$/, "_"));
    if (local && !tree.has(join(place, "Chart.yaml"))) {
      // An archive of a local dependency is a build's leftover, and may be stale.
      for (const path of tree.keys()) if (path.replace(/-v?\d+\.\d+.*\.tgz$/, "") === place) tree.delete(path);
      const inner = contentsOf(local, repository, [...visiting, folder]);
      for (const [path, bytes] of inner.tree) tree.set(join(place, path), bytes);
      for (const [path, chart] of inner.missing) missing.set(join(place, path), chart);
    } else if (url && !local && !vendored.includes(name)) {
      const pinned = locked.find((it) => textAt(it, "name") === name);
      missing.set(place, { url, name, version: textAt(pinned ?? dependency, "version") });
    }
  }
  return { tree, missing };
}

function opened(
  folder: string,
  repository: Repository,
  { tree, key, isLocal }: { tree: Tree; key: string; isLocal: boolean },
  renderers: Renderers,
): OpenChart {
  // Helm follows a schema's references to files and URLs.
  const isUnsafe = (path: string): boolean => REMOTE_REFERENCE.test(String(tree.get(path)));
  const schemas = [...tree.keys()].filter((path) => SCHEMA.test(path));
  const unsafe = schemas.filter(isUnsafe);
  return {
    isLocal,
    path({ withSchema }) {
      const dropped = withSchema ? unsafe : schemas;
      const kept = dropped.length > 0 ? new Map([...tree].filter(([path]) => !dropped.includes(path))) : tree;
      return renderers.folderWith(`${key} ${dropped.length}`, kept);
    },
    get defaults() {
      return firstDocument(repository, folder, "values.yaml");
    },
    file: (path) => optional(() => repository.file(join(folder, path))),
    mayMention: (text) => [...tree].some(([path, bytes]) => path.endsWith(".tgz") || bytes.includes(text)),
  };
}

async function pulled(chart: RemoteChart, renderers: Renderers): Promise<[string, Repository, Tree]> {
  const folder = await pullChart(chart, renderers);
  const cache = new Repository(folder).confine(false);
  const files = cache.walk(folder);
  return [folder, cache, new Map(files.map((path) => [relative(folder, path), cache.bytes(path)]))];
}

export function localChart(folder: string, repository: Repository): Chart {
  definitionOf(folder, repository);
  return repository.once(`chart ${folder}`, (): Chart => {
    const { tree, missing } = contentsOf(folder, repository);
    const key = digestOf(tree, [...missing]);
    let open: Promise<OpenChart> | undefined;
    const withDependencies = async (renderers: Renderers): Promise<OpenChart> => {
      const whole = new Map(tree);
      for (const [place, chart] of missing)
        for (const [path, bytes] of (await pulled(chart, renderers))[2]) whole.set(join(place, path), bytes);
      return opened(folder, repository, { tree: whole, key, isLocal: true }, renderers);
    };
    return {
      key,
      mayDeploy: [...tree].some(([path, bytes]) => path.startsWith("templates") && declares(String(bytes))),
      open: (renderers) => (open ??= withDependencies(renderers)),
    };
  });
}

const declares = (text: string): boolean =>
  DEPLOYER.test(text) && /kind: *["']?(Application|HelmRelease|Kustomization)/.test(text);

export function remoteChart(chart: RemoteChart): Chart {
  const key = digestOf(chart);
  const open = async (renderers: Renderers): Promise<OpenChart> => {
    const [folder, cache, tree] = await pulled(chart, renderers);
    return opened(folder, cache, { tree, key, isLocal: false }, renderers);
  };
  return { key, mayDeploy: false, open: (renderers) => renderers.once(`open ${key}`, () => open(renderers)) };
}

/** An archive, or a reference that the user's helm resolves. */
export function opaqueChart(reference: string, archive?: Buffer): Chart {
  const tree: Tree = new Map(archive ? [["chart.tgz", archive]] : []);
  const key = digestOf(reference, tree);
  const open = async (renderers: Renderers): Promise<OpenChart> => {
    if (!archive && !renderers.fetch)
      throw new RenderError(`${reference} is no file or folder, and --no-fetch forbids pulling it`, "drop --no-fetch");
    const path = (): string => (archive ? join(renderers.folderWith(key, tree), "chart.tgz") : reference);
    return { path, isLocal: false, defaults: undefined, file: () => undefined, mayMention: () => true };
  };
  return { key, mayDeploy: false, open };
}
