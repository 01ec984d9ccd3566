// A HelmRelease's values. Follows ChartValuesFromReferences in fluxcd/pkg.
import { locate, traceField } from "../../manifest/locate.js";
import type { Manifest, Origin, Path } from "../../manifest/manifest.js";
import { parseLocatedDocuments } from "../../manifest/parse.js";
import { childOf, isMapping, valueAt } from "../../manifest/values.js";
import { embeddedDocuments, listAt, manifestId, textAt } from "../fields.js";
import {
  inlineLayer,
  layersOf,
  mergedValues,
  singleLayer,
  stepsOfKey,
  typedValue,
  type ValuesLayer,
} from "../helm/values.js";
import type { UncheckedSource } from "../manifests.js";
import { optional, RenderError } from "../render-error.js";
import { digestOf } from "../renderers.js";
import type { SourceContext } from "../source.js";
import { isEncrypted, UNKNOWN } from "../unknown-values.js";
import { wantedBy } from "./source-ref.js";
import { storedData, type Entry } from "./stored-data.js";

export interface ReleaseValues {
  /** The weakest first. */
  layers: ValuesLayer[];
  /** The values files that berth cannot read. */
  unseen: UncheckedSource[];
  /** Differs when one of those does, as far as the repository shows. */
  digest: string;
}

const REMEDY = "give each secret value an entry with a targetPath, or ignore this rule with a reason";

export async function valuesOf(declaration: Manifest, context: SourceContext): Promise<ReleaseValues> {
  const inline = inlineLayer(declaration, "spec", "values");
  const [under, over]: [ValuesLayer[], ValuesLayer[]] = [[], []];
  const unseen: UncheckedSource[] = [];
  const sealed: unknown[] = [];
  for (const [at, reference] of listAt(declaration.object, "spec", "valuesFrom").entries()) {
    const entry = await entryOf(reference, declaration, context);
    if (!entry) continue;
    const target = textAt(reference, "targetPath");
    const place = { source: declaration, path: ["spec", "valuesFrom", at], isNear: true };
    if (target) {
      const value = valueAt(reference, ["literal"]) === true ? entry.text : setValue(entry.text);
      const origin = entry.origin ? { ...entry.origin, isText: true } : place;
      const wins = overridesInline(stepsOfKey(target), mergedValues(under), inline.value);
      under.push(inline);
      (wins ? over : under).push(singleLayer(target, value, origin, mergedValues([...under, ...over])));
      continue;
    }
    const layers = layersOfFile(entry, place);
    if (layers) under.push(...layers);
    else {
      const { file, line } = locate(declaration, place.path);
      const reason = `berth cannot read its values in ${textAt(reference, "kind")} ${textAt(reference, "name")}, which may affect placement`;
      const object = manifestId(declaration, context.namespace);
      unseen.push({ object, reason, remedy: REMEDY, location: { file, line } });
      sealed.push(reason, entry.sealed ?? entry.text);
    }
  }
  return { layers: [...under, inline, ...over], unseen, digest: digestOf(sealed) };
}

/** Undefined for an optional entry that is absent. A Secret that berth does not see may still exist. */
async function entryOf(reference: unknown, declaration: Manifest, context: SourceContext): Promise<Entry | undefined> {
  const wanted = wantedBy(reference, declaration, context);
  const key = textAt(reference, "valuesKey") ?? "values.yaml";
  const data = await storedData(wanted, context);
  if (data?.has(key)) return data.get(key);
  if (!data && wanted.kind === "Secret") return { text: UNKNOWN };
  if (valueAt(reference, ["optional"]) === true) return undefined;
  if (!data && textAt(reference, "targetPath")) return { text: UNKNOWN };
  const reason = `its values are in ${wanted.kind} ${wanted.name}, ${data ? `which has no key ${key}` : "which berth cannot find"}`;
  throw new RenderError(reason, "add them to the files that are checked");
}

const setValue = (text: string): unknown => (/^(["']).*\1$/s.test(text) ? text.slice(1, -1) : typedValue(text));

/**
 * Flux merges the inline values in before it sets a targetPath, and again at the end. The path wins only if it leads
 * into a mapping or list that the first merge took over whole, because it then changes the inline values themselves.
 */
function overridesInline([step, ...rest]: Path, earlier: unknown, inline: unknown): boolean {
  const [old, own] = [earlier, inline].map((it) => childOf(it, step!));
  if (rest.length === 0 || typeof own !== "object" || own === null) return false;
  return isMapping(old) && isMapping(own) ? overridesInline(rest, old, own) : true;
}

/** Undefined unless the file's keys can be read. Its values may still be unknown. */
function layersOfFile({ text, template, origin }: Entry, place: Origin): ValuesLayer[] | undefined {
  const isPlaced = ({ value }: ValuesLayer): ValuesLayer => ({ value, origin: () => place, isSingle: true });
  if (text === UNKNOWN) {
    const layers = template && optional(() => layersOf(embeddedDocuments(template, place)));
    return layers && layers.length > 0 ? layers.map(isPlaced) : undefined;
  }
  const written = origin && traceField(origin.source, origin.path).origin;
  const isFile = written?.isFile && written.source.file.text === text;
  const layers = layersOf(
    isFile ? parseLocatedDocuments(written.source.file) : embeddedDocuments(text, origin ?? place),
  );
  // SOPS encrypts a file of unknown format as one value.
  if (layers.some(({ value }) => value.sops && isEncrypted(value.data))) return undefined;
  return origin ? layers : layers.map(isPlaced);
}
