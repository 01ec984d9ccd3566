// The formats of names, numbers and addresses that several kinds share.
import ipaddr from "ipaddr.js";
import { isDnsLabel, isDnsSubdomain, isPortName, isQualifiedName } from "../../../kube/names.js";
import { milliOf, parseQuantity } from "../../../kube/quantity.js";
import {
  all,
  between,
  format,
  gated,
  list,
  map,
  object,
  oneOf,
  refuse,
  required,
  using,
  visit,
  when,
  type Check,
  type Site,
} from "./checks.js";
import { validateKey, validateLabels, validateLabelSelector } from "./selectors.js";

const MAX_ANNOTATION_BYTES = 256 * 1024;

export const dnsLabel = format('a valid name: use up to 63 lower-case letters, digits and "-"', isDnsLabel);
export const objectName = format('a valid name: use lower-case letters, digits, "-" and "."', isDnsSubdomain);
export const serviceName = gated(
  "RelaxedServiceNameValidation",
  dnsLabel,
  format(
    'a valid Service name: start with a letter, and use up to 63 lower-case letters, digits and "-"',
    (text) => isDnsLabel(text) && /^[a-z]/.test(text),
  ),
);
export const pathSegment = format('a valid name: it cannot hold "/" or "%"', (text) => !/^\.\.?$|[/%]/.test(text));
export const qualifiedName = using(validateKey);
export const anyCaseKey = using((key: string, path) =>
  isQualifiedName(key.toLowerCase()) ? [] : validateKey(key, path),
);
export const labels = using(validateLabels);
export const labelSelector = using(validateLabelSelector);

export const annotations = all(
  map(anyCaseKey),
  refuse("", "the annotations are larger than 256 KiB", (entries) => {
    return Object.entries<string>(entries).flat().join("").length > MAX_ANNOTATION_BYTES;
  }),
);

export const finalizers = list(
  all(
    qualifiedName,
    format("a finalizer with a prefix, such as example.com/name", (text) =>
      /\/|^(kubernetes|orphan|foregroundDeletion)$/.test(text),
    ),
  ),
);

export const count = between(0);
export const portNumber = between(1, 65_535);
export const portName = format(
  'a valid port name: up to 15 lower-case letters, digits and single "-", with at least one letter',
  isPortName,
);
const isText = (value: unknown): boolean => typeof value === "string";
export const port = when(
  isText,
  when(
    (text) => /^\d+$/.test(text),
    refuse("", "a port in quotes is read as a name; write the number without them", () => true),
    portName,
  ),
  portNumber,
);
export const protocol = oneOf("TCP UDP SCTP");

export const countOrPercent = format(
  "a whole number from 0, or a percentage such as 25%",
  (text) => !text.startsWith("-") && /^\d+%?$/.test(text),
);
const quotedNumber = refuse("", 'a number in quotes needs a "%"', (value) => isText(value) && /^\d+$/.test(value));
export const surge = all(countOrPercent, quotedNumber);
export const share = all(
  surge,
  refuse("", "a percentage cannot be above 100%", (value) => /^\d+%$/.test(value) && Number.parseInt(value, 10) > 100),
);

export const quantity = format(
  "a quantity; write it like 500m, 2, 512Mi or 1G",
  (text) => parseQuantity(text) !== undefined,
);
/** Each quantity in a part of a workload. */
export const quantitiesWithin: Check = (value, site) => {
  const [holder, field] = site.path.slice(-2);
  const isQuantity = /^(requests|limits|overhead)$/.test(`${holder}`) || /^(sizeLimit|divisor)$/.test(`${field}`);
  if (typeof value !== "object") return isQuantity ? quantity(value, site) : undefined;
  if (/^(metadata|nodeSelector|matchLabels|volumeAttributes|options)$/.test(`${field}`)) return;
  for (const [key, item] of Object.entries(value))
    visit(site, Array.isArray(value) ? Number(key) : key, item, quantitiesWithin);
};
const signed = (what: string, test: (milli: bigint) => boolean): Check =>
  all(
    quantity,
    format(what, (text) => parseQuantity(text) === undefined || test(milliOf(text))),
  );
export const amount = signed("0 or more", (milli) => milli >= 0n);
export const positiveAmount = signed("more than 0", (milli) => milli > 0n);

export const noBacksteps = format('a path without ".."', (text) => !text.split("/").includes(".."));
export const relativePath = all(
  format("a relative path", (text) => !text.startsWith("/")),
  noBacksteps,
);

/** Until 1.36 the API server takes leading zeros, and reads them as decimal. */
export function parseIp(text: string): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  if (text.includes(":")) return !text.includes("%") && ipaddr.IPv6.isValid(text) ? ipaddr.IPv6.parse(text) : undefined;
  const parts = /^\d+(\.\d+){3}$/.test(text) ? text.split(".").map(Number) : [Infinity];
  return parts.every((part) => part < 256) ? new ipaddr.IPv4(parts) : undefined;
}

export function parseCidr(text: string): [ipaddr.IPv4 | ipaddr.IPv6, number] | undefined {
  const [, address = "", bits] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  const parsed = parseIp(address);
  return parsed && Number(bits) <= parsed.toByteArray().length * 8 ? [parsed, Number(bits)] : undefined;
}

/** StrictIPCIDRValidation spares a value that the live object has already. */
function isLenient(text: string, { release, live }: Site): boolean {
  return !release.gates.StrictIPCIDRValidation || JSON.stringify(live ?? {}).includes(`"${text}"`);
}

const AMBIGUOUS_ADDRESS = /^(\d+\.)*0\d+[./]|\.0\d+$|^::ffff:/i;

export const ip = format(
  "an IP address",
  (text, site) => parseIp(text) && (isLenient(text, site) || !AMBIGUOUS_ADDRESS.test(text)),
);

export const cidr = format("a network address such as 10.0.0.0/16", (text, site) => {
  const parsed = parseCidr(text);
  if (!parsed || isLenient(text, site)) return parsed;
  const bits = parsed[0].toByteArray().map((byte) => byte.toString(2).padStart(8, "0"));
  return !AMBIGUOUS_ADDRESS.test(text) && !bits.join("").includes("1", parsed[1]);
});

export const namedReference = object({ name: required() });
