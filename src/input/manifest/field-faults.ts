import type { FieldType } from "./fields.js";
import type { Path } from "./manifest.js";
import { isMapping, type Mapping } from "./values.js";

export interface Fault {
  path: Path;
  value: unknown;
  /** Undefined for a field that the type does not have. */
  expected: FieldType | undefined;
}

const ANY: FieldType = { is: "any" };

/**
 * Finds unknown fields and wrong types. On its way it removes null fields, and gives a null in a list the zero value
 * that the API server would decode. This runs on every object of a dump, so a sound object allocates nothing.
 */
export function findFaults(root: unknown, rootType: FieldType, nulls?: Path[]): Fault[] {
  const walk: Walk = { path: [], faults: [], nulls };
  visit(walk, root, rootType);
  return walk.faults;
}

interface Walk {
  path: (string | number)[];
  faults: Fault[];
  nulls: Path[] | undefined;
}

function visit(walk: Walk, value: unknown, type: FieldType): void {
  if (!hasType(value, type)) walk.faults.push({ path: [...walk.path], value, expected: type });
  else if (Array.isArray(value)) visitList(walk, value, type.is === "list" ? type.of : ANY);
  else if (typeof value === "object") visitMapping(walk, value as Mapping, type);
}

function visitList(walk: Walk, list: unknown[], type: FieldType): void {
  for (let index = 0; index < list.length; index++) {
    walk.path.push(index);
    visit(walk, (list[index] ??= zeroOf(type)), type);
    walk.path.pop();
  }
}

function visitMapping(walk: Walk, mapping: Mapping, type: FieldType): void {
  const fields = type.is === "struct" ? type.fields : undefined;
  const element = type.is === "map" ? type.of : ANY;
  for (const key in mapping) {
    const value = mapping[key];
    const expected = fields ? fields.get(key) : element;
    if (typeof value === "string" && expected?.is === "string") continue;
    // Managed fields are most of an object, and have no types to check.
    if (key === "fieldsV1" && expected?.is === "any" && value !== null) continue;
    walk.path.push(key);
    if (value === null) {
      delete mapping[key];
      walk.nulls?.push([...walk.path]);
    } else if (expected) visit(walk, value, expected);
    else walk.faults.push({ path: [...walk.path], value, expected });
    walk.path.pop();
  }
}

function hasType(value: unknown, type: FieldType): boolean {
  switch (type.is) {
    case "struct":
    case "map":
      return isMapping(value);
    case "list":
      return Array.isArray(value);
    case "int32":
      return typeof value === "number" && (value | 0) === value;
    case "int64":
      return Number.isInteger(value) && Math.abs(value as number) <= 2 ** 63;
    case "quantity":
      return typeof value === "string" || typeof value === "number";
    case "int-or-string":
      return typeof value === "string" || (typeof value === "number" && (value | 0) === value);
    case "any":
      return true;
    default:
      return typeof value === type.is;
  }
}

function zeroOf(type: FieldType): unknown {
  if (type.is === "string") return "";
  if (type.is === "boolean") return false;
  if (type.is === "list") return [];
  return type.is === "struct" || type.is === "map" || type.is === "any" ? {} : 0;
}

/** Whether a value would be right as this type. The value is left as it is. */
export function fits(value: unknown, type: FieldType): boolean {
  return findFaults(structuredClone(value), type).length === 0;
}
