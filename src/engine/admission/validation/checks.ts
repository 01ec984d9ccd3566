// Building blocks for the tables in this folder, which mirror pkg/apis/*/validation/validation.go in Kubernetes.
// Every check passes a field that is left out, except `required`.
import type { KubeObject, Path } from "../../../kube/meta.js";
import type { PodSpec } from "../../../kube/pod-spec.js";
import type { Gate, Release } from "../../../kube/release.js";
import { invalid, type Problem } from "../problem.js";

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- field names and types were checked when the file was read
export type Value = any;

/** What a check may know beside the value that it is given. */
export interface Context {
  release: Release;
  /** The object that is being updated. */
  live?: KubeObject;
  /** The pod spec that the field belongs to. */
  pod?: PodSpec;
}

export interface Site extends Context {
  path: (string | number)[];
  problems: Problem[];
}

export type Check = (value: Value, site: Site) => void;
type Test = (value: Value, site: Site) => unknown;

export function problemsOf(check: Check, value: unknown, context: Context, path: Path = []): Problem[] {
  const site: Site = { path: [...path], problems: [], ...context };
  check(value, site);
  return site.problems;
}

export function fail(site: Site, message: string, ...below: Path): void {
  site.problems.push(invalid([...site.path, ...below], message));
}

export function visit(site: Site, step: string | number, value: unknown, check: Check): void {
  site.path.push(step);
  check(value, site);
  site.path.pop();
}

const fieldName = ({ path }: Site): string => path.findLast((step) => typeof step === "string") ?? "the object";

/** Go cannot tell these from a field that is left out, unless the field is a pointer. */
export const isZero = (value: unknown): boolean => !value || (Array.isArray(value) && value.length === 0);

export const all =
  (...checks: Check[]): Check =>
  (value, site) => {
    for (const check of checks) check(value, site);
  };

/** A check for each named field, then checks of the whole. */
export function object(fields: Record<string, Check>, ...whole: Check[]): Check {
  const entries = Object.entries(fields).map(([name, check]) => ({ name, check }));
  return (value, site) => {
    if (value === undefined) return;
    for (const { name, check } of entries) visit(site, name, value[name], check);
    for (const check of whole) check(value, site);
  };
}

/** For a Go struct that is no pointer: leaving it out is the same as leaving it empty. */
export function struct(fields: Record<string, Check>, ...whole: Check[]): Check {
  const check = object(fields, ...whole);
  return (value = {}, site) => check(value, site);
}

/** A check for each item of a list, then checks of the whole. */
export const list =
  (item: Check, ...whole: Check[]): Check =>
  (items: unknown[] | undefined, site) => {
    items?.forEach((value, index) => visit(site, index, value, item));
    if (items) for (const check of whole) check(items, site);
  };

/** A check for each key of a map, and one for each value. */
export const map =
  (key: Check, item: Check = () => {}): Check =>
  (entries: object = {}, site) => {
    for (const [name, value] of Object.entries(entries)) {
      visit(site, name, name, key);
      visit(site, name, value, item);
    }
  };

export function required(...checks: Check[]): Check {
  const check = all(...checks);
  return (value, site) => (isZero(value) ? fail(site, `${fieldName(site)} is required`) : check(value, site));
}

/** For a field that is no pointer in Go, so that "" or 0 stands for its default. */
export const unlessZero =
  (check: Check): Check =>
  (value, site) =>
    isZero(value) ? undefined : check(value, site);

export const when =
  (test: Test, check: Check, otherwise?: Check): Check =>
  (value, site) =>
    (test(value, site) ? check : otherwise)?.(value, site);

/** The API server drops the fields of a feature that is off before it validates them. */
export const gated = (gate: Gate, check: Check, otherwise?: Check): Check =>
  when((_, { release }) => release.gates[gate], check, otherwise);

/** A fault that lies between fields. It is reported at `field`, which is written like `template.spec`. */
export const refuse =
  (field: string, message: string, isWrong: Test): Check =>
  (value, site) => {
    if (value !== undefined && isWrong(value, site)) fail(site, message, ...(field ? field.split(".") : []));
  };

export const forbidden = (message: string): Check => refuse("", message, () => true);

/** @param what Ends the sentence `"value" is not ...`. */
export const format =
  (what: string, isValid: (text: string, site: Site) => unknown): Check =>
  (value, site) => {
    if (value !== undefined && !isValid(String(value), site)) fail(site, `"${value}" is not ${what}`);
  };

/** @param words Apart by spaces. */
export function oneOf(words: string): Check {
  const allowed = words.split(" ");
  return format(`one of ${allowed.join(", ")}`, (text) => allowed.includes(text));
}

export const between =
  (least: number, most = Infinity): Check =>
  (value, site) => {
    if (value < least || value > most) {
      const range = most === Infinity ? `at least ${least}` : most === least ? least : `from ${least} to ${most}`;
      fail(site, `${fieldName(site)} is ${value}, but must be ${range}`);
    }
  };

export const atMost =
  (count: number): Check =>
  (items, site) => {
    if (items?.length > count) fail(site, `${fieldName(site)} takes at most ${count}`);
  };

/** No two items of a list share this field; without one, no two are equal. */
export const unique =
  (field?: string): Check =>
  (items: Value[], site) => {
    const keys = items.map((item) => (field ? item[field] : item));
    keys.forEach((key, index) => {
      if (key && keys.indexOf(key) < index) fail(site, `${key} is listed twice`, index, ...(field ? [field] : []));
    });
  };

/** @param words Field names, apart by spaces. */
export function atMostOneOf(words: string, { needed = false } = {}): Check {
  const names = words.split(" ");
  return (value, site) => {
    const [first, second] = names.filter((name) => value[name] !== undefined);
    if (second) fail(site, `${first} and ${second} cannot both be set`, second);
    else if (needed && !first) fail(site, `${fieldName(site)} needs one of ${names.join(", ")}`);
  };
}

export const exactlyOneOf = (words: string): Check => atMostOneOf(words, { needed: true });

/** The same check for each of these fields, for spreading into a table. */
export const each = (words: string, check: Check): Record<string, Check> =>
  Object.fromEntries(words.split(/\s+/).map((name) => [name, check]));

/** Adapts a validator that returns its problems. */
export const using =
  (validate: (value: Value, path: Path, site: Site) => Problem[]): Check =>
  (value, site) => {
    if (value !== undefined) site.problems.push(...validate(value, [...site.path], site));
  };
