import { parseTree } from "./documents.js";
import { editValue, type Edit } from "./edit-value.js";
import { columnOf, hasEntries, lineEnd, scalarText, styleOf } from "./emit.js";
import type { DocumentRange, Located, Path } from "./manifest.js";
import { addEntry, insertLines, removeEntry, replaceValue, splice, type Page } from "./splice.js";
import { treeValue } from "./tree-value.js";
import { SyntaxFault, type Collection, type Entry, type Pair, type TreeNode } from "./tree.js";
import { isMapping, sameValue, valueAt } from "./values.js";

export type { Edit };

interface Draft extends Page {
  format: DocumentRange["format"];
  tree: TreeNode;
  value: unknown;
}

/** One collection on the way to a field, and its entry for the next step if it has one. */
interface Stop {
  parent: Collection;
  entry: Entry | Pair | undefined;
}

class Unsafe extends Error {}

/**
 * The file's text after the edits, each of which sees the result of those before it. Only the bytes that must change
 * do. Undefined when the text would not mean exactly what the edits ask for, as when an alias shares the value.
 */
export function applyEdits(source: Located, edits: readonly Edit[]): string | undefined {
  const { file, document, base } = source;
  try {
    let draft = read(file.text.slice(document.start, document.end), document.format);
    for (const relative of edits) {
      const edit = { ...relative, path: [...base, ...relative.path] };
      if (edit.op === "move") edit.to = [...base, ...edit.to];
      // As in JSON, a field that is undefined is absent.
      if ("value" in edit) edit.value = JSON.parse(JSON.stringify(edit.value) ?? "null");
      const expected = editValue(draft.value, edit);
      if (expected === undefined) return undefined;
      draft = perform(draft, edit);
      if (!sameValue(draft.value, expected)) return undefined;
    }
    return splice(file.text, document.start, document.end, draft.text);
  } catch (error) {
    if (error instanceof Unsafe || error instanceof SyntaxFault) return undefined;
    throw error;
  }
}

function read(text: string, format: Draft["format"]): Draft {
  const tree = parseTree(text, format);
  if (format === "json" && tree.end !== text.length) throw new Unsafe();
  return { text, format, tree, value: treeValue(tree), style: styleOf(text, tree, format === "json") };
}

/** Follows the path for as long as the text itself has it. What an alias or a merge brings in is not this object's. */
function follow(draft: Draft, path: Path): Stop[] {
  const stops: Stop[] = [];
  let node: TreeNode | undefined = draft.tree;
  for (const step of path) {
    if (node?.type === "alias") throw new Unsafe();
    if (node?.type !== "map" && node?.type !== "list") break;
    const entry: Stop["entry"] =
      node.type === "map" ? node.entries.findLast((pair) => pair.key === step) : node.entries[step as number];
    stops.push({ parent: node, entry });
    node = entry?.value;
  }
  return stops;
}

function existing(draft: Draft, path: Path): { parent: Collection; entry: Entry | Pair } {
  const stop = follow(draft, path)[path.length - 1];
  if (!stop?.entry) throw new Unsafe();
  return { parent: stop.parent, entry: stop.entry };
}

function perform(draft: Draft, edit: Edit): Draft {
  const current = valueAt(draft.value, edit.path);
  switch (edit.op) {
    case "set":
      return set(draft, edit.path, edit.value);
    case "append":
      return set(draft, [...edit.path, Array.isArray(current) ? current.length : 0], edit.value);
    case "remove":
      return current === undefined ? draft : remove(draft, edit.path);
    case "move":
      return remove(copyLines(draft, edit.path, edit.to) ?? set(draft, edit.to, current), edit.path);
    case "rename": {
      const { start, keyEnd } = existing(draft, edit.path).entry as Pair;
      return read(splice(draft.text, start, keyEnd, scalarText(edit.key, draft.text[start])), draft.format);
    }
  }
}

function set(draft: Draft, path: Path, value: unknown): Draft {
  const current = valueAt(draft.value, path);
  if (sameValue(current, value)) return draft;
  const stops = follow(draft, path);
  const { parent, entry } = stops.at(-1)!;
  const missing = path.slice(stops.length);
  if (entry && missing.length === 0 && entry.value.type !== "alias" && hasEntries(current) && hasEntries(value)) {
    if (Array.isArray(current) && Array.isArray(value)) return setItems(draft, path, current, value);
    if (isMapping(current) && isMapping(value)) {
      const filled = Object.entries(value).reduce((next, [key, item]) => set(next, [...path, key], item), draft);
      const gone = Object.keys(current).filter((key) => !Object.hasOwn(value, key));
      return gone.reduce((next, key) => remove(next, [...path, key]), filled);
    }
  }

  const nest = (steps: Path): unknown =>
    steps.reduceRight((inner, step) => (typeof step === "number" ? [inner] : { [step]: inner }), value);
  if (entry) return read(replaceValue(draft, parent, entry, nest(missing)), draft.format);
  const holder = stops.at(-2);
  // An empty `{}` or `[]` is the only way to write nothing, and says little about how to write something.
  if (parent.entries.length === 0 && holder?.entry) {
    const filled = nest(path.slice(stops.length - 1));
    return read(replaceValue(draft, holder.parent, holder.entry, filled), draft.format);
  }
  const step = path[stops.length - 1];
  return read(addEntry(draft, parent, typeof step === "string" ? step : undefined, nest(missing)), draft.format);
}

/** Changes a list item by item, so that the items that stay keep their text. */
function setItems(draft: Draft, path: Path, current: unknown[], wanted: unknown[]): Draft {
  let next = draft;
  let spare = current.length - wanted.length;
  let old = 0;
  wanted.forEach((item, index) => {
    const match = current.slice(old, old + Math.max(0, spare) + 1).findIndex((other) => sameValue(other, item));
    for (let dropped = 0; dropped < match; dropped++, spare--, old++) next = remove(next, [...path, index]);
    next = set(next, [...path, index], item);
    old++;
  });
  for (; spare > 0; spare--) next = remove(next, [...path, wanted.length]);
  return next;
}

function remove(draft: Draft, path: Path): Draft {
  const { parent, entry } = existing(draft, path);
  if (!parent.flow && parent.entries.length === 1) {
    const holder = existing(draft, path.slice(0, -1));
    return read(replaceValue(draft, holder.parent, holder.entry, parent.type === "map" ? {} : []), draft.format);
  }
  const next = read(removeEntry(draft, parent, entry), draft.format);
  // A duplicate of the key would take its place.
  return "key" in entry && valueAt(next.value, path) !== undefined ? remove(next, path) : next;
}

/** Copies a field from one block mapping to another as it is written, comments included. */
function copyLines(draft: Draft, from: Path, to: Path): Draft | undefined {
  const source = existing(draft, from);
  const key = to.at(-1);
  if (source.parent.flow || !("key" in source.entry) || typeof key !== "string") return undefined;
  if (valueAt(draft.value, to) !== undefined) return undefined;

  const { start, keyEnd, value } = source.entry;
  const indent = new RegExp(`^ {0,${columnOf(draft.text, start)}}`);
  const [first, ...rest] = draft.text.slice(keyEnd, lineEnd(draft.text, value.end)).split(/\r\n?|\n/);
  const name = key === source.entry.key ? draft.text.slice(start, keyEnd) : scalarText(key);
  const lines = [name + first, ...rest.map((line) => line.replace(indent, ""))];

  // A placeholder makes the missing parents, and shows where the field goes.
  const prepared = set(draft, to, 0);
  const { parent, entry } = existing(prepared, to);
  if (parent.flow) return undefined;
  const text = insertLines(prepared, entry.start, entry.start, lines.slice(1));
  return read(splice(text, entry.start, entry.value.end, lines[0]), draft.format);
}
