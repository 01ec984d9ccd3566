import { labelOf, type Labels } from "./meta.js";

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

/** Requirements that must all hold. Empty matches everything; undefined, like a missing selector, nothing. */
export type Selector = readonly Requirement[] | undefined;

export function requirementsOfLabels(labels: Labels | undefined): Requirement[] {
  return labels ? Object.keys(labels).map((key) => ({ key, operator: "In", values: [labels[key]!] })) : [];
}

export function toSelector(selector: LabelSelector | undefined): Selector {
  return selector && [...requirementsOfLabels(selector.matchLabels), ...(selector.matchExpressions ?? [])];
}

/** Go's ParseInt: no spaces, no fraction, and within int64. */
export function parseInteger(text: string | undefined): bigint | undefined {
  if (text === undefined || !/^[+-]?\d+$/.test(text)) return undefined;
  const value = BigInt(text);
  return BigInt.asIntN(64, value) === value ? value : undefined;
}

export function valueMeets({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case "In":
      return value !== undefined && values !== undefined && values.includes(value);
    case "NotIn":
      return value === undefined || !values?.includes(value);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
    case "Gt":
    case "Lt": {
      const actual = parseInteger(value);
      const bound = parseInteger(values?.[0]);
      if (actual === undefined || bound === undefined) return false;
      return operator === "Gt" ? actual > bound : actual < bound;
    }
    default:
      return false;
  }
}

export function selects(selector: Selector, labels: Labels | undefined): boolean {
  if (!selector) return false;
  for (const requirement of selector) if (!valueMeets(requirement, labelOf(labels, requirement.key))) return false;
  return true;
}

/** Requirements for those of `keys` that the pod carries, as `matchLabelKeys` and `mismatchLabelKeys` ask. */
export function requirementsOfKeys(keys: string[] | undefined, operator: string, labels: Labels): Requirement[] {
  return (keys ?? []).flatMap((key) => {
    const value = labelOf(labels, key);
    return value === undefined ? [] : [{ key, operator, values: [value] }];
  });
}

/** In kubectl's selector syntax. */
export function formatRequirement({ key, operator = "", values = [] }: Requirement): string {
  if (operator === "Exists") return key;
  if (operator === "DoesNotExist") return `!${key}`;
  const sign = { In: "=", NotIn: "!=", Gt: ">", Lt: "<" }[operator];
  return sign && values.length === 1
    ? `${key}${sign}${values[0]}`
    : `${key} ${operator.toLowerCase()} (${values.join(",")})`;
}

export function formatSelector(selector: Selector): string {
  if (!selector) return "(no selector)";
  return selector.length === 0 ? "(any labels)" : selector.map(formatRequirement).join(",");
}

const KEY = String.raw`([\w./-]+)`;
const CLAUSE = new RegExp(
  String.raw`^(?:(!?)\s*${KEY}|${KEY}\s*(==?|!=|<|>)\s*([\w.-]*)|${KEY}\s+(in|notin)\s*\((.*)\))$`,
);
const OPERATORS: Record<string, string> = { "!=": "NotIn", notin: "NotIn", ">": "Gt", "<": "Lt" };

/** Reads kubectl's `-l` syntax. Undefined if the text is no selector. */
export function parseSelector(text: string): Selector {
  const requirements: Requirement[] = [];
  for (const clause of text.trim() === "" ? [] : text.split(/,(?![^(]*\))/)) {
    const match = CLAUSE.exec(clause.trim());
    if (!match) return undefined;
    const [, not, bareKey, key, sign, value, setKey, word, set] = match;
    if (bareKey) requirements.push({ key: bareKey, operator: not ? "DoesNotExist" : "Exists" });
    else {
      const values = (value ?? set!).split(",").map((item) => item.trim());
      requirements.push({ key: key ?? setKey!, operator: OPERATORS[sign ?? word!] ?? "In", values });
    }
  }
  return requirements;
}
