import { containersOf, type PodSpec } from "../../kube/pod-spec.js";
import type { Rule } from "./shared/rule.js";
import { intendedQuantity } from "../explain/causes/units.js";
import { groupBy } from "../../util/group-by.js";
import { memoized } from "../../util/memo.js";
import type { Path } from "../../kube/meta.js";

// Thousands of workloads have the same few quantities.
const meantBy = memoized((name: string) => memoized((written: string) => intendedQuantity(name, written)), 64);

function meaningOf(name: string, written: string): string {
  if (name === "cpu") return /M/.test(written) ? "that is millions of CPUs" : `that is ${written} whole CPUs`;
  return written.endsWith("m")
    ? `m is a thousandth, so that is ${Number.parseFloat(written) / 1000} bytes`
    : `without a unit, that is ${written} bytes`;
}

interface Slip {
  name: string;
  side: "requests" | "limits";
  written: string;
  meant: string;
  path: Path;
}

function slipsIn(spec: PodSpec, isPlaced: boolean): Slip[] {
  const slips: Slip[] = [];
  for (const { container, path } of [{ container: spec, path: ["spec"] }, ...containersOf(spec)]) {
    const { resources } = container;
    for (const side of resources ? (["requests", "limits"] as const) : [])
      for (const name in resources![side]) {
        const written = String(resources![side]![name]);
        const meant = meantBy(name)(written);
        // A huge CPU limit is a common way to set no limit, and a request that fits a node is intended.
        const isReal = name === "cpu" && (side === "limits" ? !!resources!.requests?.cpu : isPlaced);
        if (meant && !isReal) slips.push({ name, side, meant, written, path: [...path, "resources", side, name] });
      }
  }
  return slips;
}

export default {
  id: "suspicious-quantity",
  offline: true,
  yieldsTo: ["pod-too-large"],
  bySubject: true,
  *check({ subjects, hasCluster }) {
    for (const subject of subjects) {
      const spec = subject.workload.template?.spec;
      if (!spec) continue;
      const slips = slipsIn(spec, hasCluster && subject.placed.length > 0);
      for (const [name, same] of groupBy(slips, (slip) => slip.name)) {
        const { side, written, meant, path } = same.find((slip) => slip.side === "limits") ?? same[0]!;
        const isFatal = name === "memory" && side === "limits";
        const effect =
          name === "cpu"
            ? "hardly any node is that large"
            : side === "limits"
              ? "no container can run within it"
              : "the scheduler reserves next to nothing, and overfills the node";
        yield subject.report({
          severity: isFatal && !subject.placed.some((pod) => !pod.simulated && !pod.status) ? "error" : "warning",
          message: `the ${name} ${side.slice(0, -1)} is ${written}; did you mean ${meant}?`,
          details: [meaningOf(name, written), effect],
          path,
          part: "value",
          repairs: [
            {
              description: `write ${meant}`,
              safe: false,
              edits: same.map((slip) => ({ op: "set", path: slip.path, value: slip.meant })),
            },
          ],
        });
      }
    }
  },
} satisfies Rule;
