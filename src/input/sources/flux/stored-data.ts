import type { Manifest, Origin, PlainObject } from "../../manifest/manifest.js";
import { listAt, mappingAt, textAt } from "../fields.js";
import type { SourceContext, Wanted } from "../source.js";
import { isEncrypted, UNKNOWN } from "../unknown-values.js";

export interface Entry {
  /** `UNKNOWN` if it is encrypted, or only the cluster has it. */
  text: string;
  origin?: Origin;
  /** For an unknown text: what the repository has in its place. */
  sealed?: unknown;
  /** For an unknown text: the YAML that a template gives, with `UNKNOWN` for each value that it fills in. */
  template?: string | undefined;
}

/** The entries of a ConfigMap or a Secret. Undefined if even its keys are not known. */
export async function storedData(wanted: Wanted, context: SourceContext): Promise<Map<string, Entry> | undefined> {
  const found = await context.find(wanted);
  if (found) return entriesOf(found);
  if (wanted.kind !== "Secret") return undefined;
  const sealed = await context.find({ ...wanted, kind: "SealedSecret" });
  const external = sealed ? undefined : await context.find({ ...wanted, kind: "ExternalSecret", namesOf: targetOf });
  const maker = (sealed ?? external)?.object;
  const templates = mappingAt(maker, "spec", ...(sealed ? [] : ["target"]), "template", "data");
  const keys = Object.keys({ ...mappingAt(sealed?.object, "spec", "encryptedData"), ...templates });
  if (keys.length === 0 && listAt(external?.object, "spec", "dataFrom").length === 0)
    keys.push(...listAt(external?.object, "spec", "data").flatMap((it) => textAt(it, "secretKey") ?? []));
  const entryOf = (key: string): Entry => ({
    text: UNKNOWN,
    sealed: maker!.spec,
    template: filledIn(textAt(templates, key)),
  });
  return keys.length > 0 ? new Map(keys.map((key) => [key, entryOf(key)])) : undefined;
}

/** Undefined if an action may give more than one value, as one that stands for a key or a block does. */
function filledIn(template: string | undefined): string | undefined {
  if (!template || /\{\{-?\s*(if|range|with|define|template|block)\b|\{\{.*(toYaml|toJson|indent)/.test(template))
    return undefined;
  const text = template.replace(/\{\{.*?\}\}/g, UNKNOWN);
  const isInValue = (line: string): boolean => /(:|^\s*-)\s/.test(line.slice(0, line.indexOf(UNKNOWN)));
  return text.split("\n").every((line) => !line.includes(UNKNOWN) || isInValue(line)) ? text : undefined;
}

const targetOf = (object: PlainObject): (string | undefined)[] => [
  textAt(object, "spec", "target", "name") ?? object.metadata?.name,
];

function entriesOf(source: Manifest): Map<string, Entry> {
  const { object } = source;
  const entries = ["data", "stringData"].flatMap((field) =>
    Object.entries(mappingAt(object, field)).map(([key, value]): [string, Entry] => {
      if (isEncrypted(value)) return [key, { text: UNKNOWN, sealed: value }];
      const isEncoded = object.kind === "Secret" && field === "data";
      const text = isEncoded ? Buffer.from(String(value), "base64").toString() : String(value);
      // No finding quotes a Secret's line.
      return [key, object.kind === "Secret" ? { text } : { text, origin: { source, path: [field, key] } }];
    }),
  );
  return new Map(entries);
}
