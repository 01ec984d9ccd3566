import { doubtOfNewNodes } from "../../engine/autoscaling/offer.js";
import type { Rule } from "./shared/rule.js";
import { describeNewNodes } from "../explain/new-nodes.js";
import { poolName } from "../explain/pools.js";
import { newNodesOf } from "../state/scale-up.js";
import { listOf, plural } from "../wording.js";
import { groupBy } from "../../util/group-by.js";

export default {
  id: "needs-node",
  bySubject: true,
  *check({ subjects }) {
    for (const subject of subjects) {
      const { needsNode, desired, workload } = subject;
      if (needsNode === 0) continue;
      const { added, factor, doubt } = subject.scaleUp!;
      const pools = [...groupBy(added, ({ pool }) => pool.id).values()].map(([node]) => node!.pool);
      const pods = workload.traits.bare ? "the pod" : `${needsNode} of ${plural(desired, "replica")}`;
      const source =
        pools.length > 0
          ? `, which ${listOf(pools.map(poolName))} ${doubt ? "may" : "would"} add`
          : ", which is added for other pods";
      yield subject.report({
        severity: "info",
        message: `${pods} ${needsNode === 1 ? "needs" : "need"} a new node${source}`,
        data: { newNodes: newNodesOf(added, factor) },
        details: [
          ...(added.length > 0 ? [describeNewNodes(added, factor), ...pools.flatMap((it) => it.assumptions)] : []),
          ...(doubt ? [`${doubt.reason}; ${doubt.remedy}`] : []),
        ],
      });
    }
  },
  *unchecked({ subjects, change, cluster }) {
    for (const subject of subjects) {
      const { workload, fromManifest, pending, placed } = subject;
      const isAsked = fromManifest || (change && pending.some(({ simulated }) => simulated));
      const ofPending =
        isAsked && pending.length > 0
          ? (subject.causes.find(({ unsure }) => unsure)?.unsure ?? subject.scaleUp?.doubt)
          : undefined;
      // A drain that waits for new nodes leaves its pods on them.
      const doubt = ofPending ?? (change && !subject.isDaemonSet && doubtOfNewNodes(cluster, placed));
      if (doubt) yield { object: workload.id, ...doubt };
    }
  },
} satisfies Rule;
