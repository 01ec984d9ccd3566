import { dirname, resolve } from "node:path";
import type { SourceFile } from "../manifest/manifest.js";
import { parseDocuments } from "../manifest/parse.js";
import { childOf } from "../manifest/values.js";

export const KUSTOMIZATION = /(^|[\\/])(kustomization\.ya?ml|Kustomization)$/;

export const PATCH_FIELDS = ["patchesStrategicMerge", "patches", "patchesJson6902"];

/** The absolute paths of the patches that a kustomization applies, in its order. */
export function patchPaths(file: SourceFile): string[] {
  const [kustomization] = parseDocuments(file);
  return PATCH_FIELDS.flatMap((field) => childOf(kustomization, field) ?? [])
    .map((patch) => childOf(patch, "path") ?? patch)
    .filter((path): path is string => typeof path === "string" && !path.includes("\n"))
    .map((path) => resolve(dirname(file.name), path));
}
