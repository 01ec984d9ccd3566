import type { Path } from "./manifest.js";
import type { Scalar } from "./scalars.js";

/** Offsets into the document's text. They leave out anchors, tags and trailing comments. */
interface Span {
  start: number;
  end: number;
}

export interface ScalarNode extends Span {
  type: "scalar";
  value: Scalar;
}

export interface AliasNode extends Span {
  type: "alias";
  target: TreeNode;
}

export interface Entry {
  /** Where the key, or the dash of a block sequence, begins. */
  start: number;
  value: TreeNode;
}

export interface Pair extends Entry {
  key: string;
  keyEnd: number;
  /** An unquoted `<<`. */
  merge: boolean;
}

export interface MapNode extends Span {
  type: "map";
  flow: boolean;
  entries: Pair[];
}

export interface ListNode extends Span {
  type: "list";
  flow: boolean;
  entries: Entry[];
}

export type Collection = MapNode | ListNode;
export type TreeNode = ScalarNode | AliasNode | Collection;

/** A fault at an offset of a document. The caller knows the file and turns it into an InputError. */
export class SyntaxFault extends Error {
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}

export function resolveAlias(node: TreeNode): Exclude<TreeNode, AliasNode> {
  return node.type === "alias" ? resolveAlias(node.target) : node;
}

/** The mappings that a `<<` names, the strongest first. */
export function mergeSources(pair: Pair): TreeNode[] {
  return pair.value.type === "list" ? pair.value.entries.map((entry) => entry.value) : [pair.value];
}

/** The entry whose value counts, through aliases and merges. */
export function findEntry(parent: TreeNode, step: Path[number]): Entry | Pair | undefined {
  const node = resolveAlias(parent);
  if (node.type === "list") return typeof step === "number" ? node.entries[step] : undefined;
  if (node.type !== "map") return undefined;
  for (let index = node.entries.length - 1; index >= 0; index--) {
    const pair = node.entries[index]!;
    if (!pair.merge && pair.key === step) return pair;
    for (const source of pair.merge ? mergeSources(pair) : []) {
      const found = findEntry(source, step);
      if (found) return found;
    }
  }
  return undefined;
}

/** The first offset from `from` that is neither white space nor a comment. */
export function skipBlank(text: string, from: number): number {
  let at = from;
  for (let inComment = false; at < text.length; at++) {
    const char = text[at];
    if (char === "\n" || char === "\r") inComment = false;
    else if (char === "#") inComment = true;
    else if (!inComment && char !== " " && char !== "\t") break;
  }
  return at;
}
