import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { locate } from "../../manifest/locate.js";
import type { Location, Manifest, Part, Path } from "../../manifest/manifest.js";
import { parseLocatedDocuments, parseManifests } from "../../manifest/parse.js";
import { childOf, isMapping, sameValue, valueAt } from "../../manifest/values.js";
import { readSourceFile } from "../text.js";
import { optional } from "./helm-output.js";
import { patchesOf, type Layer } from "./kustomize-patches.js";

/** An object of a base file, on its way through the overlays. */
interface Traced {
  base: Manifest;
  /** Every name that it has had, the newest first. */
  names: string[];
  namespace: unknown;
  /** The last to be applied first. */
  patches: Layer[];
}

export function kustomizationIn(folder: string): string | undefined {
  const names = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
  return names.map((name) => join(folder, name)).find((path) => existsSync(path));
}

/** Points each built object at the local base file that it came from, and each field at the last file that set it. */
export async function traceToBases(manifests: Manifest[], folder: string): Promise<void> {
  const traced = (await optional(() => trace(folder, [], []))) ?? [];
  for (const manifest of manifests) {
    const { kind, metadata } = manifest.object;
    const named = traced.filter(({ base, names }) => base.object.kind === kind && names[0] === metadata?.name);
    const sources = named.length > 1 ? named.filter(({ namespace }) => namespace === metadata?.namespace) : named;
    if (sources.length === 1) manifest.origin = (path, part) => originOf(manifest, sources[0]!, path, part);
  }
}

/** `inherited` is what a component is applied to. */
async function trace(folder: string, inherited: Traced[], visiting: string[]): Promise<Traced[]> {
  const path = kustomizationIn(folder);
  if (!path || visiting.includes(resolve(folder))) return inherited;
  const [kustomization] = parseLocatedDocuments(await readSourceFile(path));
  if (!kustomization) return inherited;
  const field = (name: string): unknown => childOf(kustomization.value, name);
  const paths = (name: string): string[] =>
    [field(name) ?? []].flat().map((entry) => relative(".", resolve(dirname(path), String(entry))) || ".");
  const inside = [...visiting, resolve(folder)];

  let objects = [...inherited];
  for (const entry of [...paths("bases"), ...paths("resources")].filter((local) => existsSync(local))) {
    if (statSync(entry).isDirectory()) objects = objects.concat(await trace(entry, [], inside));
    else {
      for (const base of parseManifests(await readSourceFile(entry)).manifests) {
        const { name = "", namespace } = base.object.metadata ?? {};
        objects.push({ base, names: [name], namespace, patches: [] });
      }
    }
  }
  for (const component of paths("components")) objects = await trace(component, objects, inside);

  const patches = await patchesOf(kustomization);
  for (const object of objects) {
    const applied = patches.filter((patch) => patch.targets(object.base.object.kind, object.names));
    object.patches.unshift(...applied.reverse());
    object.namespace = field("namespace") ?? object.namespace;
    if (["Namespace", "CustomResourceDefinition", "APIService"].includes(object.base.object.kind)) continue;
    object.names.unshift(`${String(field("namePrefix") ?? "")}${object.names[0]}${String(field("nameSuffix") ?? "")}`);
  }
  return objects;
}

function originOf({ object }: Manifest, { base, patches }: Traced, path: Path, part: Part): Location {
  // A patch repeats the object's identity without being its source.
  const identity = path.length === 0 || /^(kind|apiVersion|metadata(,name)?)$/.test(path.join());
  for (const patch of identity ? [] : patches) {
    const found = samePlace(object, patch.value, path);
    if (found) return patch.locate(found, part);
  }
  for (let depth = path.length; ; depth--) {
    const found = samePlace(object, base.object, path.slice(0, depth));
    if (found) return locate(base, found, depth === path.length ? part : "key");
  }
}

/** The path in a source at which it says what the built object says. Patches merge lists by name, so indexes move. */
function samePlace(built: unknown, source: unknown, path: Path): Path | undefined {
  const found: (string | number)[] = [];
  for (const [depth, step] of path.entries()) {
    const wanted = valueAt(built, path.slice(0, depth + 1));
    const parent = valueAt(source, found);
    const name = childOf(wanted, "name");
    const matches = (item: unknown): boolean =>
      sameValue(item, wanted) || (name !== undefined && childOf(item, "name") === name);
    const index = Array.isArray(parent) ? parent.findIndex(matches) : -1;
    found.push(typeof step === "number" && index >= 0 ? index : step);
    const value = valueAt(source, found);
    if (
      value === undefined ||
      (name !== undefined && (childOf(value, "name") ?? name) !== name && typeof step === "number")
    )
      return undefined;
    if (!isMapping(wanted) && !Array.isArray(wanted) && value !== wanted) return undefined;
  }
  return found;
}
