// Mirrors pkg/scheduler/framework/plugins/helper/normalize_score.go, and NormalizeScore of InterPodAffinity and
// PodTopologySpread.
import { UNSCORED, type Normalization } from "./plugin.js";

export interface Range {
  min: number;
  max: number;
}

/** One raw score as 0 to 100, given the lowest and highest among the feasible nodes. Each rounds as upstream does. */
export function normalized(kind: Normalization, raw: number, { min, max }: Range): number {
  switch (kind) {
    case "none":
      return raw;
    case "share-of-max":
      return max === 0 ? 0 : Math.trunc((100 * raw) / max);
    case "inverse-share-of-max":
      return max === 0 ? 100 : 100 - Math.trunc((100 * raw) / max);
    case "min-max":
      return max === min ? 0 : Math.trunc(100 * ((raw - min) / (max - min)));
    case "fewest":
      if (raw === UNSCORED) return 0;
      return max === 0 ? 100 : Math.trunc((100 * (max + min - raw)) / max);
  }
}

export function rangeOf(kind: Normalization, raws: ArrayLike<number>, count = raws.length): Range {
  let min = Infinity;
  let max = -Infinity;
  for (let at = 0; at < count; at++) {
    const raw = raws[at]!;
    if (raw === UNSCORED && kind === "fewest") continue;
    if (raw < min) min = raw;
    if (raw > max) max = raw;
  }
  return { min, max };
}
