export type Fields = Record<string, unknown>;

/** What to keep of a value: all of it, what a function returns, or the named fields. A list is kept item by item. */
export type Keep = true | ((value: never, parent: Fields) => unknown) | KeptFields;

/** `*` stands for every field that is not named. */
export interface KeptFields {
  readonly [field: string]: Keep;
}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** @param whole The fields to keep with all that is in them, apart by spaces. */
export function fields(whole: string, parts: KeptFields = {}): KeptFields {
  return { ...Object.fromEntries(whole.match(/\S+/g)?.map((name) => [name, true]) ?? []), ...parts };
}

/** A copy with only what `keep` names. */
export function kept<T>(value: T, keep: Keep, parent: Fields = {}): T {
  if (keep === true || value === undefined) return value;
  if (typeof keep === "function") return keep(value as never, parent) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => kept(item, keep) ?? {}) as T;
  if (!isFields(value)) return undefined as T;
  const entries: [string, unknown][] = [];
  for (const field of Object.keys(value)) {
    const rule = Object.hasOwn(keep, field) ? keep[field] : keep["*"];
    const result = rule && kept(value[field], rule, value);
    if (result !== undefined) entries.push([field, result]);
  }
  return Object.fromEntries(entries) as T;
}
