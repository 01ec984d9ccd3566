import { locationAt } from "../../manifest/lines.js";
import { locate } from "../../manifest/locate.js";
import type { Located, Location, Manifest, Part, Path, SourceFile } from "../../manifest/manifest.js";
import { sameValue, valueAt } from "../../manifest/values.js";
import { chainOf, outline, type KeyLine } from "./template-outline.js";

export type ValuesFile = Located & { value: unknown };

const keysOf = (path: Path): string[] => path.filter((step) => typeof step === "string");

/**
 * Traces a rendered field back: to the values file that supplies it, else to its line in the template, else to the
 * nearest key above it that the template spells out. `values` has the strongest file first.
 */
export function helmOrigin(
  manifest: Manifest,
  template: SourceFile,
  values: ValuesFile[],
): (path: Path, part: Part) => Location {
  const { file, document, base, object } = manifest;

  return (path, part) => {
    const rendered = outline(file.text.slice(document.start, document.end)).flat();
    const mayBe = (line: KeyLine): boolean =>
      line.value.includes("{{") || line.value.replace(/["']/g, "") === object.kind;
    const written = outline(template.text)
      .filter((lines) => lines.some((line) => line.chain === "kind" && mayBe(line)))
      .flat();

    for (let depth = path.length; depth > 0; depth--) {
      const above = path.slice(0, depth);
      if (typeof above.at(-1) !== "string" || valueAt(object, above) === undefined) continue;
      const { line } = locate({ file, document, base }, above);
      const chain = chainOf(keysOf([...base, ...above]));
      const twins = rendered.filter((key) => key.chain === chain);
      const ordinal = twins.findIndex((key) => locationAt(file, document.start + key.start).line === line);
      const source = counterpart(
        written.filter((key) => key.chain === chain),
        twins,
        ordinal,
      );
      if (!source) continue;

      for (const [, reference] of source.actions.matchAll(/\.Values\.([\w.]+)/g)) {
        const supplied = [...reference!.split("."), ...path.slice(depth)];
        const supplier = values.find(({ value }) => valueAt(value, supplied) !== undefined);
        // A different value came from --set, or from a function.
        if (supplier && sameValue(valueAt(supplier.value, supplied), valueAt(object, path)))
          return locate(supplier, supplied, part);
      }
      const atValue = part === "value" && depth === path.length && source.value !== "";
      if (atValue) return locationAt(template, source.valueStart, source.valueStart + source.value.length);
      return locationAt(template, source.start, source.keyEnd);
    }
    const first = written[0];
    return locationAt(template, first?.start ?? 0, first?.keyEnd ?? template.text.length);
  };
}

/** The template's line for one of the rendered lines that have the same chain of keys, unless that is in doubt. */
function counterpart(candidates: KeyLine[], twins: KeyLine[], ordinal: number): KeyLine | undefined {
  const value = twins[ordinal]?.value;
  const possible = (key: KeyLine): boolean => key.value === value || key.value === "" || key.value.includes("{{");
  if (
    ordinal >= 0 &&
    candidates.length === twins.length &&
    candidates.every((key, index) => key.value === twins[index]!.value || /^$|\{\{/.test(key.value))
  ) {
    return candidates[ordinal];
  }
  const literal = candidates.filter((key) => key.value === value);
  const left = literal.length > 0 ? literal : candidates.filter(possible);
  return left.length === 1 ? left[0] : undefined;
}
