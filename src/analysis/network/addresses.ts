import ipaddr from "ipaddr.js";
import type { Family, IpBlock } from "../../engine/kube/network.js";

/** Only the usual spellings: `80` or `0x7f.1` is a name, not an address. */
export function isAddress(text: string): boolean {
  return ipaddr.IPv4.isValidFourPartDecimal(text) || ipaddr.IPv6.isValid(text);
}

export function familyOf(addressOrRange: string): Family {
  return addressOrRange.includes(":") ? "IPv6" : "IPv4";
}

export function canonical(address: string): string {
  return familyOf(address) === "IPv6" && isAddress(address) ? ipaddr.parse(address).toString() : address;
}

export function inRange(address: string, range: string): boolean {
  const cidr = String(range).trim();
  if (familyOf(address) !== familyOf(cidr) || !ipaddr.isValid(address) || !ipaddr.isValidCIDR(cidr)) return false;
  return ipaddr.parse(address).match(ipaddr.parseCIDR(cidr));
}

/** Undefined when the address is not known and would decide. */
export function inBlock(
  { cidr = "", except = [] }: Partial<IpBlock>,
  address: string | undefined,
  family: Family,
): boolean | undefined {
  if (address !== undefined) return inRange(address, cidr) && !except.some((range) => inRange(address, range));
  if (familyOf(cidr) !== family) return false;
  return cidr.endsWith("/0") && except.length === 0 ? true : undefined;
}
