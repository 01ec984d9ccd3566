import { formatPath, type Path } from "../../kube/meta.js";
import { groupBy } from "../../util/group-by.js";
import { isAtLeast, type FindingData, type Severity } from "../finding.js";

/** A finding as a rule gives it, or as a report holds it. */
export type Comparable = { rule: string; object: string; severity: Severity; message: string; data?: FindingData } & (
  { path: Path } | { field: string }
);

export interface FindingsDiff<T> {
  added: T[];
  /** It was there, but is now more severe or costs more pods or new nodes. */
  worse: T[];
  unchanged: T[];
  /** As it was before. The others are as they are after. */
  gone: T[];
}

type Extent = Pick<Comparable, "severity" | "data">;

const nodesAdded = ({ data }: Extent): number | undefined => data?.newNodes?.reduce((sum, it) => sum + it.count, 0);

export function isWorse(after: Extent, before: Extent): boolean {
  if (!isAtLeast(before.severity, after.severity)) return true;
  if ((nodesAdded(after) ?? 0) > (nodesAdded(before) ?? Infinity)) return true;
  // A pod that was missing already, for being outdated or unready, can still lose its node or stop serving.
  const grows = (count: "missing" | "unplaced" | "unavailable"): boolean =>
    (after.data?.[count] ?? after.data?.missing ?? 0) > (before.data?.[count] ?? before.data?.missing ?? Infinity);
  return after.severity !== "info" && (grows("missing") || grows("unplaced") || grows("unavailable"));
}

const fieldOf = (finding: Comparable): string => ("field" in finding ? finding.field : formatPath(finding.path));

/** Ways to recognise a finding of the same rule on the same object, the surest first. */
const LIKENESSES: ((finding: Comparable) => string)[] = [
  (finding) => `${fieldOf(finding)} ${finding.message}`,
  fieldOf,
  (finding) => fieldOf(finding).replace(/\[\d+\]/g, ""),
];

/**
 * The one answer to "is this finding new?". Each finding is paired with at most one from before.
 * @param anyField Also pair findings on different fields, as is right after an edit that renames or moves one.
 */
export function diffFindings<T extends Comparable>(
  before: readonly T[],
  after: readonly T[],
  { anyField = false } = {},
): FindingsDiff<T> {
  const unpaired = new Set(before);
  const earlier = new Map<T, T>();
  for (const likeness of anyField ? [...LIKENESSES, () => ""] : LIKENESSES) {
    if (unpaired.size === 0 || earlier.size === after.length) break;
    const keyOf = (finding: T): string => `${finding.rule} ${finding.object} ${likeness(finding)}`;
    const candidates = groupBy(unpaired, keyOf);
    for (const finding of after) {
      const twin = earlier.has(finding) ? undefined : candidates.get(keyOf(finding))?.shift();
      if (!twin) continue;
      earlier.set(finding, twin);
      unpaired.delete(twin);
    }
  }
  const diff: FindingsDiff<T> = { added: [], worse: [], unchanged: [], gone: [...unpaired] };
  for (const finding of after) {
    const twin = earlier.get(finding);
    diff[!twin ? "added" : isWorse(finding, twin) ? "worse" : "unchanged"].push(finding);
  }
  return diff;
}

/** The findings that are added or worse, in the order of `after`. */
export function regressions<T extends Comparable>(
  before: readonly T[],
  after: readonly T[],
  options?: { anyField?: boolean },
): T[] {
  const unchanged = new Set(diffFindings(before, after, options).unchanged);
  return after.filter((finding) => !unchanged.has(finding));
}
