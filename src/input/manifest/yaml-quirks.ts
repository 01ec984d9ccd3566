import { SyntaxFault, type Collection, type Pair, type TreeNode } from "./tree.js";

// Where kubectl's YAML parser departs from the standard that js-yaml follows.

export const TAB_INDENT = "this line is indented with a tab, and YAML allows only spaces";

export function checkScalar(source: string, start: number): void {
  // Without a number in its header, a block scalar's first line sets the indentation.
  const tab = /^[|>][-+]?(?:[ \t][^\r\n]*)?[\r\n][ \r\n]*\t/.exec(source);
  if (tab) throw new SyntaxFault(TAB_INDENT, start + tab[0].length - 1);
  if (source[0] !== '"' || !source.includes("\\/")) return;
  const escape = [...source.matchAll(/\\./gs)].find(([found]) => found === "\\/");
  if (escape) throw new SyntaxFault('kubectl does not know the escape "\\/" in YAML: write "/"', start + escape.index);
}

/** Refuses what kubectl refuses in a collection's own text, and reads `[a:]` and `{a:}` as it does. */
export function withQuirks(text: string, node: Collection): Collection {
  if (!node.flow) {
    let previousEnd = node.start;
    for (const { start, value } of node.entries) {
      const tab = text.slice(previousEnd, start).indexOf("\n\t");
      if (tab >= 0) throw new SyntaxFault(TAB_INDENT, previousEnd + tab + 1);
      if (text.startsWith("-\t", start)) throw new SyntaxFault("kubectl allows no tab after a dash", start + 1);
      previousEnd = value.end;
    }
    return node;
  }

  for (const entry of node.entries) {
    const { value } = entry;
    if ("key" in entry && endsInColon(text, entry)) entry.key = text.slice(entry.start, ++entry.keyEnd);
    if (value.type === "map" && text[value.start] !== "{" && value.entries[0] && endsInColon(text, value.entries[0])) {
      entry.value = { type: "scalar", start: value.start, end: value.end, value: text.slice(value.start, value.end) };
    }
    if (isPlain(text, value) && String(value.value).includes("?")) {
      throw new SyntaxFault('inside [...] or {...}, kubectl needs quotes around a value with "?"', value.start);
    }
  }
  return node;
}

function isPlain(text: string, node: TreeNode): node is TreeNode & { type: "scalar" } {
  return node.type === "scalar" && !"\"'".includes(text[node.start]!);
}

/** A colon with no space after it is part of unquoted text, even before a comma or a closing bracket. */
function endsInColon(text: string, { start, keyEnd }: Pair): boolean {
  return /^:[,\]}]/.test(text.slice(keyEnd, keyEnd + 2)) && !"\"'*&!".includes(text[start]!);
}
