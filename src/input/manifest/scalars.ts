export type Scalar = string | number | boolean | null;

const words = new Map<string, Scalar>();
function define(value: Scalar, spellings: string): void {
  for (const spelling of spellings.split(" ")) words.set(spelling, value);
}
define(true, "y Y yes Yes YES true True TRUE on On ON");
define(false, "n N no No NO false False FALSE off Off OFF");
define(null, " ~ null Null NULL");
define(NaN, ".nan .NaN .NAN");
define(Infinity, ".inf .Inf .INF +.inf +.Inf +.INF");
define(-Infinity, "-.inf -.Inf -.INF");

const INTEGER = /^([-+]?)(0x[0-9a-f]+|0b[01]+|0o?[0-7]+)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
// After a leading dot, underscores count only between digits. After a digit or a sign they count anywhere.
const FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;

/** What an unquoted scalar means to kubectl: YAML 1.1 with Go's numbers, and without dates or base 60. */
export function resolvePlain(text: string): Scalar {
  const word = text.length <= 5 ? words.get(text) : undefined;
  if (word !== undefined) return word;
  const first = text[0]!;
  const numeric = (first >= "0" && first <= "9") || first === "-" || first === "+";
  if (!numeric && !(first === "." && FRACTION.test(text))) return text;
  const digits = text.replaceAll("_", "");
  const value = integer(digits) ?? (FLOAT.test(digits) ? Number(digits) : NaN);
  return Number.isFinite(value) ? value + 0 : text;
}

function integer(text: string): number | undefined {
  const match = INTEGER.exec(text.replace(/^0b([-+])/, "$10b"));
  if (!match) return undefined;
  const size = BigInt(match[2]!.replace(/^0(?=\d)/, "0o"));
  if (match[1] === "-") return size <= 2n ** 63n ? Number(-size) : undefined;
  return size < (match[1] === "+" ? 2n ** 63n : 2n ** 64n) ? Number(size) : undefined;
}
