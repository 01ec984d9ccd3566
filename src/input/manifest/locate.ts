import { parseTree } from "./documents.js";
import { locationAt } from "./lines.js";
import type { DocumentRange, Located, Location, Part, Path } from "./manifest.js";
import { findEntry, type Entry, type Pair, type TreeNode } from "./tree.js";

// Most documents have no finding, so their trees are not kept from the first reading.
const trees = new WeakMap<DocumentRange, TreeNode>();

function treeOf({ file, document }: Located): TreeNode {
  let tree = trees.get(document);
  if (!tree) {
    tree = parseTree(file.text.slice(document.start, document.end), document.format);
    trees.set(document, tree);
  }
  return tree;
}

/**
 * Where a field is written, or else its deepest ancestor that is. `key` points at the field's name, and `value` at its
 * value when that begins on the same line. A list item has no name, so both point at the item.
 */
export function locate(source: Located, path: Path, part: Part = "key"): Location {
  const original = source.origin?.(path, part);
  if (original) return original;
  const location = locateInText(source, path, part);
  return source.template === undefined ? location : { ...location, template: source.template };
}

function locateInText(source: Located, path: Path, part: Part): Location {
  const { file, document } = source;
  const at = (start: number, end: number): Location => locationAt(file, document.start + start, document.start + end);
  let node = treeOf(source);
  let entry: Entry | Pair | undefined;
  let exact = true;
  for (const step of [...source.base, ...path]) {
    const next = findEntry(node, step);
    exact = next !== undefined;
    if (!next) break;
    entry = next;
    node = next.value;
  }

  const value = at(node.start, node.end);
  if (!entry || !("key" in entry)) return value;
  const key = at(entry.start, entry.keyEnd);
  const visible = node.end > node.start && (node.type === "scalar" || value.line === key.line);
  return part === "value" && exact && visible ? value : key;
}
