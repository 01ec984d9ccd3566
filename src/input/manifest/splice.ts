import {
  blockLines,
  columnOf,
  flowText,
  hasEntries,
  keyText,
  lineEnd,
  linesUnderKey,
  lineStart,
  type Style,
} from "./emit.js";
import { skipBlank, type Collection, type Entry, type Pair, type TreeNode } from "./tree.js";

/** A document's text and what is known about it. Each function here returns the whole new text. */
export interface Page {
  text: string;
  style: Style;
}

export function splice(text: string, start: number, end: number, insert = ""): string {
  return text.slice(0, start) + insert + text.slice(end);
}

const isBlock = (node: TreeNode): boolean => (node.type === "map" || node.type === "list") && !node.flow;
const quoteAt = (text: string, at: number): string | undefined => /["']/.exec(text[at] ?? "")?.[0];

/** The white space before `at`, if nothing else is before it on its line. */
function indentBefore(text: string, at: number): string | undefined {
  let start = at;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  return start === 0 || "\r\n".includes(text[start - 1]!) ? text.slice(start, at) : undefined;
}

/** Adds lines after the line that `after` is on, indented to the column of `like`. */
export function insertLines({ text, style }: Page, after: number, like: number, lines: string[]): string {
  const indent = " ".repeat(columnOf(text, like));
  const at = lineEnd(text, after);
  return splice(text, at, at, lines.map((line) => style.newline + (line && indent + line)).join(""));
}

/** Removes the whole lines that a range is on, with the line break before them. */
function removeLines(text: string, start: number, end: number): string {
  const from = lineStart(text, start);
  const to = lineEnd(text, end);
  if (from === 0) return text.slice(to).replace(/^\r?\n?/, "");
  return splice(text, from - (text.slice(from - 2, from) === "\r\n" ? 2 : 1), to);
}

export function replaceValue(page: Page, parent: Collection, entry: Entry | Pair, value: unknown): string {
  const { text, style } = page;
  const old = entry.value;
  const gap = old.start === old.end && !" \t".includes(text[old.start - 1]!) ? " " : "";
  const inline = flowText(value, style, quoteAt(text, old.start), indentBefore(text, entry.start));
  if (parent.flow || (!hasEntries(value) && !(isBlock(old) && "key" in entry))) {
    return splice(text, old.start, old.end, gap + inline);
  }
  if (!("key" in entry)) {
    const indent = style.newline + " ".repeat(columnOf(text, old.start) + gap.length);
    return splice(text, old.start, old.end, gap + blockLines(value, style).join(indent));
  }
  // The value changes between the key's line and the lines below. A comment on the key's line stays there.
  const afterColon = skipBlank(text, entry.keyEnd) + 1;
  const cleared = isBlock(old) ? removeLines(text, old.start, old.end) : splice(text, afterColon, old.end);
  if (!hasEntries(value)) return splice(cleared, afterColon, afterColon, ` ${inline}`);
  return insertLines({ text: cleared, style }, afterColon, entry.start, linesUnderKey(value, style));
}

/** Adds a last entry to a collection that has entries, or is in flow style. A list's entry has no key. */
export function addEntry(page: Page, parent: Collection, key: string | undefined, value: unknown): string {
  const { text, style } = page;
  const last = parent.entries.at(-1);
  if (last && !parent.flow) {
    const lines = blockLines(key === undefined ? [value] : { [key]: value }, style);
    return insertLines(page, parent.end, last.start, lines);
  }

  const indent = last && indentBefore(text, last.start);
  // Minified JSON has no space after its colons.
  const tight = style.json && !/^\{\s*"[^"]*"\s*:\s/.test(text);
  const head = key === undefined ? "" : keyText(key, style) + (tight ? ":" : ": ");
  const added = head + flowText(value, style, last && quoteAt(text, last.value.start), indent);
  if (!last) return splice(text, parent.start + 1, parent.start + 1, added);

  const { end } = last.value;
  if (indent === undefined) return splice(text, end, end, (tight ? "," : ", ") + added);
  const eol = lineEnd(text, end);
  const rest = /^[ \t]*(,?)[ \t]*(#.*)?$/.exec(text.slice(end, eol));
  const line = style.newline + indent + added;
  if (!rest) return splice(text, end, end, `,${line}`);
  return rest[1] ? splice(text, eol, eol, `${line},`) : splice(splice(text, eol, eol, line), end, end, ",");
}

/** Removes an entry. A block collection must keep at least one. */
export function removeEntry({ text }: Page, parent: Collection, entry: Entry): string {
  const entries: Entry[] = parent.entries;
  const index = entries.indexOf(entry);
  const ownsLine = indentBefore(text, entry.start) !== undefined;
  const nextText = (from: number): number => from + text.slice(from).search(/[^ \t\r\n]|$/);
  if (!parent.flow) {
    if (ownsLine) return removeLines(text, entry.start, entry.value.end);
    // It shares its line with a dash, which goes to whatever comes next.
    return splice(text, entry.start, nextText(lineEnd(text, entry.value.end)));
  }

  if (entries.length === 1 && !text.slice(parent.start, parent.end).includes("#")) {
    return splice(text, parent.start + 1, parent.end - 1);
  }
  const after = skipBlank(text, entry.value.end);
  const hasComma = text[after] === ",";
  const end = hasComma ? after + 1 : entry.value.end;
  const previous = entries[index - 1];
  const previousComma = previous && skipBlank(text, previous.value.end);
  if (ownsLine && /^[ \t]*(#.*)?$/.test(text.slice(end, lineEnd(text, end)))) {
    const removed = removeLines(text, entry.start, end);
    return hasComma || previousComma === undefined ? removed : splice(removed, previousComma, previousComma + 1);
  }
  if (hasComma || previousComma === undefined) return splice(text, entry.start, nextText(end));
  const commented = text.slice(previousComma, entry.start).includes("#");
  return splice(text, commented ? entry.start : previousComma, end);
}
