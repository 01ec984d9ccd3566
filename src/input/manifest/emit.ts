import { resolvePlain } from "./scalars.js";
import type { TreeNode } from "./tree.js";
import { isMapping } from "./values.js";

/** How a document is written, so that new text looks like the old. */
export interface Style {
  json: boolean;
  newline: string;
  /** One level of indentation. */
  step: string;
  /** How far a block list's dashes stand in from its key. */
  listStep: string;
}

export function lineStart(text: string, at: number): number {
  let start = at;
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;
  return start;
}

export function lineEnd(text: string, at: number): number {
  let end = at;
  while (end < text.length && text[end] !== "\n" && text[end] !== "\r") end++;
  return end;
}

export const columnOf = (text: string, at: number): number => at - lineStart(text, at);

export function styleOf(text: string, tree: TreeNode, json: boolean): Style {
  const steps: { map?: string; list?: string } = {};
  const measure = (node: TreeNode): void => {
    if ((node.type !== "map" && node.type !== "list") || node.flow) return;
    for (const { start, value } of node.entries) {
      if (node.type === "map" && (value.type === "map" || value.type === "list") && !value.flow) {
        steps[value.type] ??= " ".repeat(Math.max(0, columnOf(text, value.start) - columnOf(text, start)));
      }
      measure(value);
    }
  };
  measure(tree);
  const step = steps.map || (/\n([ \t]+)\S/.exec(text)?.[1] ?? "  ");
  return { json, newline: /\r\n?|\n/.exec(text)?.[0] ?? "\n", step, listStep: steps.list ?? step };
}

const SAFE = /^[\w/](?:[\w./=+@-]|[: ](?=[\w/]))*$/;
// kubectl reads these as text, but other YAML 1.1 readers see base 60 and dates.
const TIME_LIKE = /^\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$|^\d{4}-\d\d?-\d\d?/;

/** A scalar. `quote` is the quotation mark to keep, if the old text had one. */
export function scalarText(value: unknown, quote?: string): string {
  if (typeof value !== "string") return JSON.stringify(value);
  if (quote === "'" && /^[ -~]*$/.test(value)) return `'${value.replaceAll("'", "''")}'`;
  if (quote !== '"' && SAFE.test(value) && !TIME_LIKE.test(value) && resolvePlain(value) === value) return value;
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}

export const keyText = (key: string, style: Style): string => scalarText(key, style.json ? '"' : undefined);

export function hasEntries(value: unknown): value is object {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}

/** A value in flow style. With `indent`, JSON spreads over lines that begin with it. */
export function flowText(value: unknown, style: Style, quote?: string, indent?: string): string {
  if (style.json) {
    if (indent === undefined) return JSON.stringify(value);
    return JSON.stringify(value, null, style.step).replaceAll("\n", style.newline + indent);
  }
  if (Array.isArray(value)) return `[${value.map((item) => flowText(item, style, quote)).join(", ")}]`;
  if (!isMapping(value)) return scalarText(value, quote);
  const pairs = Object.entries(value).map(([key, item]) => `${scalarText(key)}: ${flowText(item, style, quote)}`);
  return `{${pairs.join(", ")}}`;
}

/** A value in block style, as lines without their common indentation. */
export function blockLines(value: unknown, style: Style): string[] {
  if (!hasEntries(value)) return [flowText(value, style)];
  if (Array.isArray(value)) {
    return value.flatMap((item) => blockLines(item, style).map((line, index) => (index ? "  " : "- ") + line));
  }
  return Object.entries(value).flatMap(([key, item]) =>
    hasEntries(item)
      ? [`${scalarText(key)}:`, ...linesUnderKey(item, style)]
      : [`${scalarText(key)}: ${flowText(item, style)}`],
  );
}

export function linesUnderKey(value: object, style: Style): string[] {
  return blockLines(value, style).map((line) => (Array.isArray(value) ? style.listStep : style.step) + line);
}
