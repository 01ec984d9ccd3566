import { MAX_DEPTH, TOO_DEEP } from "./limits.js";
import type { Scalar } from "./scalars.js";
import { SyntaxFault, type Entry, type Pair, type TreeNode } from "./tree.js";

const SPACE = /[ \t\r\n]*/y;
const SPACE_CODE = 0x20;
const LITERAL = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y;

/** Parses the JSON value at the start of the text. What follows its `end` is left alone. */
export function jsonTree(text: string): TreeNode {
  let at = 0;

  function peek(): string | undefined {
    if (text.charCodeAt(at) > SPACE_CODE) return text[at];
    SPACE.lastIndex = at;
    SPACE.test(text);
    at = SPACE.lastIndex;
    return text[at];
  }

  function fail(expected: string): never {
    if (at >= text.length) throw new SyntaxFault("the JSON stops in the middle of a value: is it truncated?", at);
    throw new SyntaxFault(`invalid JSON: expected ${expected}, found ${JSON.stringify(text[at])}`, at);
  }

  function string(): string {
    const start = at;
    let simple = true;
    for (at++; text[at] !== '"'; at++) {
      if (at >= text.length || text[at] === "\n") fail("a closing quote");
      if (text[at] === "\\" || text[at]! < " ") simple = false;
      if (text[at] === "\\") at++;
    }
    at++;
    try {
      return simple ? text.slice(start + 1, at - 1) : (JSON.parse(text.slice(start, at)) as string);
    } catch {
      throw new SyntaxFault("invalid JSON: this string has a bad escape or a control character", start);
    }
  }

  function sequence<T>(close: string, entry: () => T): T[] {
    const entries: T[] = [];
    at++;
    while (peek() !== close) {
      if (entries.length > 0) {
        if (text[at] !== ",") fail(`"," or "${close}"`);
        at++;
        peek();
      }
      entries.push(entry());
    }
    at++;
    return entries;
  }

  function pair(depth: number): Pair {
    const start = at;
    if (text[at] !== '"') fail("a key in double quotes");
    const key = string();
    const keyEnd = at;
    if (peek() !== ":") fail('":"');
    at++;
    return { start, key, keyEnd, merge: false, value: value(depth) };
  }

  function literal(): Scalar {
    LITERAL.lastIndex = at;
    const found = LITERAL.exec(text)?.[0] ?? fail("a value");
    at += found.length;
    return JSON.parse(found) as Scalar;
  }

  function value(depth: number): TreeNode {
    const char = peek();
    const start = at;
    if (depth > MAX_DEPTH) throw new SyntaxFault(TOO_DEEP, at);
    if (char === "{") {
      const entries = sequence("}", () => pair(depth + 1));
      return { type: "map", flow: true, start, end: at, entries };
    }
    if (char === "[") {
      const entries = sequence("]", (): Entry => ({ start: at, value: value(depth + 1) }));
      return { type: "list", flow: true, start, end: at, entries };
    }
    const scalar = char === '"' ? string() : literal();
    return { type: "scalar", start, end: at, value: scalar };
  }

  return value(0);
}
