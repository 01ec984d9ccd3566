import { InputError } from "../input/input-error.js";
import { parseManifests, sourceFile } from "../input/manifest/parse.js";
import { readManifests, type ManifestSet } from "../input/sources/manifests.js";
import type { InputOptions } from "./options.js";

/** Stands for the file of objects that came parsed. Findings on them have no location. */
export const NO_FILE = "(objects)";

/** Undefined when no manifests were asked for. */
export async function readAllManifests({ manifests: sources = [] }: InputOptions): Promise<ManifestSet | undefined> {
  if (sources.length === 0) return undefined;
  const paths = sources.filter((source) => typeof source === "string");
  const sets = paths.length > 0 ? [await readManifests(paths)] : [];
  for (const source of sources) {
    if (typeof source === "string") continue;
    const file =
      "text" in source
        ? sourceFile(source.name, source.text)
        : sourceFile(NO_FILE, JSON.stringify({ apiVersion: "v1", kind: "List", items: source.objects }));
    sets.push({ ...parseManifests(file), files: [file], notes: [] });
  }
  const manifests = sets.flatMap((set) => set.manifests);
  if (manifests.length === 0) throw new InputError("the manifests hold no Kubernetes objects");
  return {
    manifests,
    files: sets.flatMap((set) => set.files),
    skipped: sets.reduce((sum, set) => sum + set.skipped, 0),
    notes: sets.flatMap((set) => set.notes),
  };
}
