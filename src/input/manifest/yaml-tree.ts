import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException, type LoadOptions, type State } from "js-yaml";
import { MAX_DEPTH, TOO_DEEP } from "./limits.js";
import { resolvePlain, type Scalar } from "./scalars.js";
import { resolveAlias, skipBlank, SyntaxFault, type Collection, type Entry, type Pair, type TreeNode } from "./tree.js";
import { checkScalar, withQuirks } from "./yaml-quirks.js";

// js-yaml does the syntax, and its events give the positions. The meaning of scalars, tags and merges is kubectl's,
// so the schema only has to let every tag through.
const schema = FAILSAFE_SCHEMA.extend(
  (["scalar", "sequence", "mapping"] as const).map((kind) => new Type("", { kind, multi: true })),
);

/** A node that js-yaml has finished: where it began to look, and what it made of it. */
interface Closed {
  open: number;
  result: unknown;
  node: TreeNode;
}

const PROPERTY = /[&!][^\s,[\]{}]*/y;
const ALIAS = /\*[^\s,[\]{}]*/y;

/** Parses one YAML document, and fills `anchors`. An empty document is a null scalar. */
export function yamlTree(text: string, anchors = new Map<string, TreeNode>()): TreeNode {
  const stack: { open: number; children: Closed[] }[] = [{ open: 0, children: [] }];
  const listener = (event: string, state: State & { anchor?: string | null }): void => {
    if (event === "open") return void stack.push({ open: state.position, children: [] });
    const { open, children } = stack.pop()!;
    const node = build(text, open, state, children, anchors);
    if (state.anchor) anchors.set(state.anchor, node);
    stack.at(-1)!.children.push({ open, result: state.result, node });
  };
  try {
    loadAll(text, null, { schema, json: true, listener, maxDepth: MAX_DEPTH + 1 } as LoadOptions);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const reason = error.reason.startsWith("nesting exceeded") ? TOO_DEEP : error.reason;
    throw new SyntaxFault(reason, Math.min(error.mark.position, text.length));
  }
  const [first, ...rest] = stack[0]!.children;
  const ignored = rest.find(({ node }) => node.end > node.start);
  if (ignored) {
    throw new SyntaxFault(
      'kubectl would ignore everything from here: separate documents with a "---" line that ends in LF or CRLF',
      ignored.node.start,
    );
  }
  return first?.node ?? empty(0);
}

function empty(at: number): TreeNode {
  return { type: "scalar", start: at, end: at, value: null };
}

function build(text: string, open: number, state: State, children: Closed[], anchors: Map<string, TreeNode>): TreeNode {
  const stop = Math.min(state.position, text.length);
  let start = skipBlank(text, open);
  let afterProperties = open;
  let tag = "";
  while (start < stop && (text[start] === "&" || text[start] === "!")) {
    const property = matchAt(PROPERTY, text, start);
    if (property[0] === "!") tag = property;
    afterProperties = start + property.length;
    start = skipBlank(text, afterProperties);
  }

  if (state.kind === "scalar") {
    let end = stop;
    while (end > start && " \t\r\n".includes(text[end - 1]!)) end--;
    const plain = !"\"'|>".includes(text[start]!);
    if (!plain) checkScalar(text.slice(start, stop), start);
    return { type: "scalar", start, end, value: scalar(state.result as string, plain, tag, start) };
  }
  if (state.kind === "mapping" || state.kind === "sequence") {
    // js-yaml first tries a flow collection as the key of a block mapping, and keeps it when no colon follows.
    const tried = children.at(-1);
    if (tried && tried.result === state.result) return tried.node;
    return withQuirks(text, collection(text, start, stop, state, children));
  }
  if (start < stop && text[start] === "*") {
    const alias = matchAt(ALIAS, text, start);
    const target = anchors.get(alias.slice(1));
    if (!target) throw new SyntaxFault(`the alias ${alias} is inside the value that it names`, start);
    return { type: "alias", start, end: start + alias.length, target };
  }
  return { type: "scalar", start: afterProperties, end: afterProperties, value: scalar("", true, tag, open) };
}

function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)![0];
}

const TAG_TYPES: Record<string, (value: Scalar) => boolean> = {
  "!!int": Number.isInteger,
  "!!float": (value) => typeof value === "number",
  "!!bool": (value) => typeof value === "boolean",
  "!!null": (value) => value === null,
};

function scalar(text: string, plain: boolean, tag: string, at: number): Scalar {
  if (!tag) return plain ? resolvePlain(text) : text;
  if (tag === "!!binary") return fromBase64(text, at);
  const fits = TAG_TYPES[tag];
  if (!fits) return text;
  const value = resolvePlain(text);
  if (!fits(value)) throw new SyntaxFault(`this value is no ${tag}`, at);
  return value;
}

function fromBase64(text: string, at: number): string {
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(text), (char) => char.charCodeAt(0)));
  } catch {
    throw new SyntaxFault("this !!binary value is not base64", at);
  }
}

function collection(text: string, start: number, stop: number, state: State, children: Closed[]): Collection {
  const isMap = state.kind === "mapping";
  // A block mapping can begin with a brace too, when its first key is an unquoted "{{ template }}".
  const flow = text[start] === (isMap ? "{" : "[") && children[0]?.node.start !== start;
  if (isMap) {
    const entries = pairs(text, children);
    if (flow) return { type: "map", flow, start, end: closingEnd(text, stop), entries };
    return { type: "map", flow, start: entries[0]?.start ?? start, end: entries.at(-1)?.value.end ?? start, entries };
  }
  const results = state.result as unknown[];
  const entries = flow ? flowItems(text, children, results) : blockItems(text, start, children, results.length);
  return { type: "list", flow, start, end: flow ? closingEnd(text, stop) : entries.at(-1)!.value.end, entries };
}

function closingEnd(text: string, stop: number): number {
  let end = stop;
  while (text[end - 1] === " " || text[end - 1] === "\t") end--;
  return end;
}

function pairs(text: string, children: Closed[]): Pair[] {
  const found: Pair[] = [];
  for (let index = 0; index < children.length; index++) {
    const { open, node } = children[index]!;
    const hasValue = text[skipBlank(text, node.end)] === ":" && index + 1 < children.length;
    // The search for one more key at the end of a block mapping leaves an empty node.
    if (node.start === node.end && !hasValue) continue;
    const key = resolveAlias(node);
    if (key.type !== "scalar") throw new SyntaxFault("a key must be text, not a mapping or a list", node.start);
    if (key.value === null) throw new SyntaxFault("a key cannot be null: quote it", node.start);
    found.push({
      start: skipBlank(text, open),
      key: keyText(key.value, text.slice(key.start, key.end)),
      keyEnd: node.end,
      merge: key.value === "<<" && text[node.start] === "<",
      value: hasValue ? children[++index]!.node : empty(node.end),
    });
  }
  return found;
}

/** kubectl turns every key into text, and prints a float as Go prints a float32. */
function keyText(value: string | number | boolean, source: string): string {
  if (typeof value !== "number" || /^[-+_]*0[xX]|^[-+_\dbBoO]+$/.test(source)) return String(value);
  const single = Math.fround(value);
  if (!Number.isFinite(single)) return Number.isNaN(single) ? ".nan" : single > 0 ? ".inf" : "-.inf";
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  const shortest = Number(single.toPrecision(digits));
  const size = Math.abs(shortest);
  if (size === 0 || (size >= 1e-4 && size < 1e6)) return String(shortest);
  return shortest.toExponential().replace(/e([-+])(\d)$/, "e$10$2");
}

function blockItems(text: string, start: number, children: Closed[], count: number): Entry[] {
  const entries: Entry[] = [];
  for (let dash = start, next = 0; entries.length < count;) {
    // A dash with nothing after it raises no event.
    const value = children[next]?.open === skipBlank(text, dash + 1) ? children[next++]!.node : empty(dash + 1);
    entries.push({ start: dash, value });
    dash = skipBlank(text, value.end);
  }
  return entries;
}

function flowItems(text: string, children: Closed[], results: unknown[]): Entry[] {
  let next = 0;
  return results.map((result): Entry => {
    const child = children[next++]!;
    const start = child.open;
    if (child.result === result) return { start, value: child.node };
    // `[a: b]` is a list of one mapping.
    const hasValue = text[skipBlank(text, child.node.end)] === ":";
    const entries = pairs(text, hasValue ? [child, children[next++]!] : [child]);
    return { start, value: { type: "map", flow: true, start, end: entries[0]?.value.end ?? start, entries } };
  });
}
