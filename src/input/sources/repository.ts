import { existsSync, readdirSync, readFileSync, realpathSync, statSync, type Stats } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { MAX_FILE_BYTES, SIZE_LIMIT } from "../manifest/limits.js";
import type { LocatedValue, SourceFile } from "../manifest/manifest.js";
import { parseLocatedDocuments, parseManifests } from "../manifest/parse.js";
import { InputError } from "../../util/input-error.js";
import { fileError, isNeverRead } from "./files.js";
import { RenderError } from "./render-error.js";
import { decodeFile } from "./text.js";

/** Files that differ from the disk, by real path. Null stands for one that is absent. */
export type Overlay = ReadonlyMap<string, Buffer | null>;

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** The path without symbolic links, as far as it exists. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

export function checkoutOf(path: string): string | undefined {
  if (existsSync(join(path, ".git"))) return path;
  return dirname(path) === path ? undefined : checkoutOf(dirname(path));
}

const parsed = new WeakMap<Buffer, ReturnType<typeof parseManifests>>();

/** The files that sources read: a working tree, or one with some files replaced. Paths are absolute. */
export class Repository {
  /** The top of the checkout. Without one, the current folder if it holds the path, and else the path. */
  readonly root: string;
  readonly isCheckout: boolean;
  /** What git ignores. */
  isIgnored: (path: string) => boolean = () => false;
  /** Nothing outside the root is read. */
  private readonly confined: boolean;
  private revision: string | undefined;
  private reads: Set<string> | undefined;
  private readonly absoluteNames: boolean;
  private readonly memo = new Map<string, unknown>();
  /** What is known of the disk, whatever the overlay. */
  private readonly disk = new Map<string, unknown>();
  private readonly added = new Map<string, Set<string>>();

  /** `given` is a path as the user typed it. Files are named in the same way, from here or from the top. */
  constructor(
    private readonly given: string,
    readonly overlay: Overlay = new Map(),
    root?: string,
  ) {
    const path = realPath(resolve(given));
    const checkout = checkoutOf(path);
    const folder = existsSync(path) && statSync(path).isDirectory() ? path : dirname(path);
    this.root = root ?? checkout ?? (isWithin(process.cwd(), path) ? process.cwd() : folder);
    this.isCheckout = checkout === this.root;
    this.confined = (root ?? checkout) !== undefined;
    this.absoluteNames = isAbsolute(given);
    for (const [file, bytes] of overlay) {
      for (let at = file; bytes && dirname(at) !== at; at = dirname(at))
        this.added.set(dirname(at), (this.added.get(dirname(at)) ?? new Set<string>()).add(basename(at)));
    }
  }

  /** @param revision Names the commit that the overlay gives, whose files nobody can edit. */
  withOverlay(overlay: Overlay, revision?: string): Repository {
    const { isIgnored, confined, reads, disk } = this;
    return Object.assign(new Repository(this.given, overlay), { isIgnored, confined, reads, revision, disk });
  }

  /** The same files, noting in `reads` which are read. */
  tracking(reads: Set<string>): Repository {
    return Object.assign(Object.create(this) as Repository, { reads });
  }

  /** The same files, with or without leave to read outside the root. */
  confine(confined = true): Repository {
    return Object.assign(Object.create(this) as Repository, { confined });
  }

  nameOf(path: string): string {
    return this.absoluteNames ? path : relative(".", path) || ".";
  }

  /** The path from the root, with forward slashes. */
  pathOf(path: string): string {
    return relative(this.root, path).replaceAll(sep, "/");
  }

  /** A path as the name in an object's id, which has no slash. */
  idOf(path: string): string {
    return this.pathOf(join(this.real(dirname(path)), basename(path))).replaceAll("/", ":") || basename(this.root);
  }

  once<T>(key: string, workOut: () => T, memo = this.memo): T {
    if (!memo.has(key)) memo.set(key, workOut());
    return memo.get(key) as T;
  }

  real(path: string): string {
    return this.once(`real ${path}`, () => realPath(path), this.disk);
  }

  private statsOf(real: string): Stats | undefined {
    return this.once(`stats ${real}`, () => (existsSync(real) ? statSync(real) : undefined), this.disk);
  }

  contains(path: string): boolean {
    return !this.confined || isWithin(this.root, this.real(path));
  }

  kindOf(path: string): "file" | "folder" | undefined {
    const real = this.real(path);
    if (!this.contains(path)) {
      const reason = `${this.nameOf(path)} leads outside the repository`;
      throw new RenderError(reason, "move it into the repository, or name it on the command line");
    }
    if (this.overlay.get(real)) return "file";
    if (this.added.has(real)) return "folder";
    const stats = this.overlay.has(real) ? undefined : this.statsOf(real);
    return stats?.isDirectory() ? "folder" : stats?.isFile() ? "file" : undefined;
  }

  /** A folder's entries, sorted, without those that git ignores. */
  list(folder: string, alsoIgnored = false): string[] {
    if (this.kindOf(folder) !== "folder") return [];
    const real = this.real(folder);
    try {
      const onDisk = this.statsOf(real)?.isDirectory() ? readdirSync(real) : [];
      return [...new Set([...onDisk, ...(this.added.get(real) ?? [])])]
        .filter((name) => !isNeverRead(name) && (alsoIgnored || !this.isIgnored(join(real, name))))
        .filter((name) => this.overlay.get(join(real, name)) !== null || this.added.has(join(real, name)))
        .sort();
    } catch (error) {
      throw fileError(error, this.nameOf(folder));
    }
  }

  /** The files at any depth. A file or folder that `wanted` refuses is left out. */
  walk(folder: string, wanted: (path: string) => boolean = () => true, alsoIgnored = false): string[] {
    const visit = (path: string, above: string[]): string[] => {
      const kind = this.kindOf(path);
      if (kind !== "folder") return kind ? [path] : [];
      if (above.includes(this.real(path))) return [];
      return this.list(path, alsoIgnored)
        .map((name) => join(path, name))
        .filter(wanted)
        .flatMap((child) => visit(child, [...above, this.real(path)]));
    };
    return visit(folder, []);
  }

  bytes(path: string): Buffer {
    if (this.kindOf(path) !== "file") throw new InputError("no such file", { file: this.nameOf(path) });
    const real = this.real(path);
    this.reads?.add(real);
    const read = (): Buffer => {
      try {
        if (this.statsOf(real)!.size <= MAX_FILE_BYTES) return readFileSync(real);
        throw new InputError(`the file is larger than ${SIZE_LIMIT}. A dump of a cluster goes to --snapshot`, {
          file: this.nameOf(path),
        });
      } catch (error) {
        throw fileError(error, this.nameOf(path));
      }
    };
    return this.overlay.get(real) ?? this.once(`bytes ${real}`, read, this.disk);
  }

  file(path: string): SourceFile {
    const bytes = this.bytes(path);
    return this.once(`file ${path}`, () => {
      const isOld = this.revision !== undefined && this.overlay.has(this.real(path));
      return decodeFile(`${isOld ? `${this.revision}:` : ""}${this.nameOf(path)}`, bytes, this.revision === undefined);
    });
  }

  /** A file's objects. The same bytes are parsed once, and each caller gets manifests of its own. */
  parse(path: string): ReturnType<typeof parseManifests> {
    const [bytes, file] = [this.bytes(path), this.file(path)];
    if (!parsed.has(bytes)) parsed.set(bytes, parseManifests(file));
    const { manifests, skipped } = parsed.get(bytes)!;
    return { manifests: manifests.map((manifest) => ({ ...manifest, file })), skipped };
  }

  documents(path: string): LocatedValue[] {
    const file = this.file(path);
    return this.once(`documents ${path}`, () => parseLocatedDocuments(file));
  }
}

/** Something in a repository. */
export interface Found<T> {
  it: T;
  repository: Repository;
}
