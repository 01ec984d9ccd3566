import { dirname, join } from "node:path";
import { locate } from "../../manifest/locate.js";
import type { Located, Location, Part, Path } from "../../manifest/manifest.js";
import { parseLocatedDocuments, sourceFile } from "../../manifest/parse.js";
import { childOf, valueAt } from "../../manifest/values.js";
import { PATCH_FIELDS } from "../kustomization.js";
import { readSourceFile } from "../text.js";

/** What one patch says about an object. */
export interface Layer {
  /** Shaped like the object. */
  value: unknown;
  targets(kind: string, names: string[]): boolean;
  locate(path: Path, part: Part): Location;
}

type Document = Located & { value: unknown };

/** A kustomization's patches, in files or inline, in the order in which they are applied. */
export async function patchesOf(kustomization: Document): Promise<Layer[]> {
  const layers: Layer[] = [];
  for (const field of PATCH_FIELDS) {
    for (const [index, entry] of [childOf(kustomization.value, field) ?? []].flat().entries()) {
      const text = String(childOf(entry, "path") ?? childOf(entry, "patch") ?? entry);
      const inline = childOf(entry, "patch") !== undefined || text.includes("\n");
      const file = inline
        ? sourceFile(kustomization.file.name, text)
        : await readSourceFile(join(dirname(kustomization.file.name), text));
      for (const document of parseLocatedDocuments(file)) {
        const place: Layer["locate"] = (path, part) =>
          inline ? locate(kustomization, [field, index, "patch"]) : locate(document, path, part);
        const targets = targetOf(childOf(entry, "target"), document.value);
        if (!Array.isArray(document.value)) layers.push({ value: document.value, targets, locate: place });
        else layers.push(...document.value.map((operation, at) => operationLayer(operation, at, targets, place)));
      }
    }
  }
  return layers;
}

function targetOf(target: unknown, patch: unknown): Layer["targets"] {
  const kind = childOf(target ?? patch, "kind");
  const name = target ? childOf(target, "name") : valueAt(patch, ["metadata", "name"]);
  // Patterns and selectors are taken to match. A patch is only ever blamed for a value that it holds.
  const isLiteral = (text: unknown): text is string => typeof text === "string" && /^[\w.-]+$/.test(text);
  return (objectKind, names) => (!isLiteral(kind) || kind === objectKind) && (!isLiteral(name) || names.includes(name));
}

/** One operation of a JSON patch, as if it were a patch that holds only its value. */
function operationLayer(operation: unknown, at: number, targets: Layer["targets"], place: Layer["locate"]): Layer {
  const steps = String(childOf(operation, "path")).split("/").slice(1);
  const value = steps.reduceRight(
    (inner, step) => {
      if (!/^(\d{1,3}|-)$/.test(step)) return { [step.replaceAll("~1", "/").replaceAll("~0", "~")]: inner };
      return [...Array<undefined>(step === "-" ? 0 : Number(step)), inner];
    },
    childOf(operation, "value"),
  );
  return {
    value: childOf(operation, "value") === undefined ? {} : value,
    targets,
    locate: (path, part) =>
      path.length < steps.length
        ? place([at, "path"], "value")
        : place([at, "value", ...path.slice(steps.length)], part),
  };
}
