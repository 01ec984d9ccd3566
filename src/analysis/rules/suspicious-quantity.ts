import { containersOf } from "../../kube/pod-spec.js";
import type { Rule } from "./shared/rule.js";
import { intendedQuantity } from "../explain/causes/units.js";
import { groupBy } from "../../util/group-by.js";

function meaningOf(name: string, written: string): string {
  if (name === "cpu") return /M/.test(written) ? "that is millions of CPUs" : `that is ${written} whole CPUs`;
  return written.endsWith("m")
    ? `m is a thousandth, so that is ${Number.parseFloat(written) / 1000} bytes`
    : `without a unit, that is ${written} bytes`;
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
      const holders = [{ container: spec, path: ["spec"] }, ...containersOf(spec)];
      const slips = holders.flatMap(({ container, path }) =>
        (["requests", "limits"] as const).flatMap((side) =>
          Object.entries(container.resources?.[side] ?? {}).flatMap(([name, quantity]) => {
            const meant = intendedQuantity(name, quantity);
            // A huge CPU limit is a common way to set no limit, and a request that fits a node is intended.
            const isReal =
              name === "cpu" &&
              (side === "limits" ? !!container.resources?.requests?.cpu : hasCluster && subject.placed.length > 0);
            return meant && !isReal
              ? [{ name, side, meant, written: String(quantity), path: [...path, "resources", side, name] }]
              : [];
          }),
        ),
      );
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
