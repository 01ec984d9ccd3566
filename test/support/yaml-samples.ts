import fc from "fast-check";
import { dump } from "js-yaml";
import { stringify } from "yaml";

const PIECES = [
  ...["a", "web", "name", "some longer words here", "0", "1", "7", "9", "e", "x", "o", "b", "_", ".", "-", "+", "/"],
  ...[" ", " ", "  ", ":", ": ", "#", " #", "'", '"', "\\", "\n", "\n\n", "\t", "é", "漢", "🚢", ",", "{}", "[", "]"],
  ...["y", "no", "on", "true", "null", "~", "*", "&", "!", "|", ">", "%", "@", "- ", "? ", "---", "...", "<<", "="],
];

/** Text that is hard for YAML: indicators, white space, and things that look like numbers or booleans. */
export const awkwardText = fc.array(fc.constantFrom(...PIECES), { maxLength: 5 }).map((parts) => parts.join(""));
const longText = fc.array(awkwardText, { minLength: 8, maxLength: 20 }).map((parts) => parts.join(" "));

export const simpleKey = fc.constantFrom("a", "b", "c", "name", "app.kubernetes.io/name", "f:spec", "y", "80");

export function values(key: fc.Arbitrary<string> = simpleKey) {
  const scalar = fc.oneof(
    { weight: 5, arbitrary: awkwardText },
    { weight: 3, arbitrary: fc.constantFrom("web", "100m", "nginx:1.27") },
    longText,
    fc.integer({ min: -9, max: 70_000 }),
    fc.constantFrom(true, false, null, 1.5),
  );
  const { value, mapping } = fc.letrec<Record<string, unknown>>((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, scalar, tie("mapping"), tie("mapping"), fc.array(tie("value"), { maxLength: 3 })),
    mapping: fc.dictionary(key, tie("value"), { maxKeys: 4, noNullPrototype: true }),
  }));
  return { value: value!, mapping: mapping as fc.Arbitrary<Record<string, unknown>> };
}

// Quoting what either YAML version would misread leaves only Go's own number forms, such as 0o7 and -_1.
const compatible = { compat: "yaml-1.1", aliasDuplicateObjects: false, doubleQuotedAsJSON: true } as const;

/** The ways in which programs and people lay a value out. */
export const LAYOUTS: Record<string, (value: unknown) => string> = {
  kubectl: (value) => dump(value, { noArrayIndent: true, noRefs: true, lineWidth: -1 }),
  folded: (value) => {
    // kubectl refuses a block scalar that opens with a tab.
    const blockQuote = !/"(\\n| )*\\t/.test(JSON.stringify(value)) && "literal";
    return stringify(value, { ...compatible, indentSeq: false, lineWidth: 40, blockQuote });
  },
  wide: (value) => stringify(value, { ...compatible, indent: 4, blockQuote: false }),
  crlf: (value) => dump(value, { noRefs: true }).replaceAll("\n", "\r\n"),
  flow: (value) => dump(value, { flowLevel: 0, noRefs: true, forceQuotes: true }),
  mixed: (value) => dump(value, { flowLevel: 2, noRefs: true, forceQuotes: true, quotingType: '"' }),
  kyaml: (value) => `---\n${JSON.stringify(value, null, 2).replace(/([^,{[\n])(\n *[}\]])/g, "$1,$2")}\n`,
  json: (value) => `${JSON.stringify(value, null, 4)}\n`,
  minified: (value) => JSON.stringify(value),
};

export const layout = fc.constantFrom(...Object.keys(LAYOUTS));
