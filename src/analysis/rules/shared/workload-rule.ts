import type { PodShape } from "../../../engine/cluster/pod-shape.js";
import type { CheckContext } from "./context.js";
import type { Violation } from "../../finding.js";
import type { Rule } from "./rule.js";
import type { CheckedWorkload } from "./checked-workload.js";

interface Head extends Omit<Rule, "check"> {
  /** Also run for workloads whose pods fit nowhere. The rule's findings are independent of that. */
  evenIfStuck?: boolean;
}

type Judge = (
  subject: CheckedWorkload,
  shape: PodShape,
  context: CheckContext,
) => Iterable<Violation> | Violation | undefined;

/**
 * A rule about what a workload's pods ask for. It passes over those that admission refuses or that fit nowhere, which
 * have a finding that matters more, and over the kubelet's static pods.
 */
export function workloadRule({ evenIfStuck, ...head }: Head, judge: Judge): Rule {
  return {
    ...head,
    bySubject: true,
    check(context) {
      const violations: Violation[] = [];
      for (const subject of context.subjects) {
        const inUse = subject.fromManifest || subject.desired > 0 || subject.workload.traits.onDemand;
        const shape = inUse && (subject.workload.object || !subject.isDaemonSet) ? subject.shape : undefined;
        if (!shape || shape.owner?.kind === "Node" || (!evenIfStuck && context.hasCluster && subject.causes.length > 0))
          continue;
        const found = judge(subject, shape, context);
        if (found) for (const it of Symbol.iterator in found ? found : [found]) violations.push(it);
      }
      return violations;
    },
  };
}
