import { unknownAutoscaler } from "../../../engine/autoscaling/detect-autoscaler.js";
import { hasPools } from "../../../engine/autoscaling/offer.js";
import type { Cluster } from "../../../engine/cluster/cluster.js";
import type { Pod } from "../../../engine/cluster/pod.js";
import { declaredGang, type Gang } from "../../../engine/scheduler/gangs/gang.js";
import { POD_GROUP_LABEL } from "../../../kube/gangs.js";
import { labelOf, type Path } from "../../../kube/meta.js";
import { groupBy } from "../../../util/group-by.js";
import type { Violation } from "../../finding.js";
import { blockedGangOf, type BlockedGang } from "../../state/gang-state.js";
import type { CheckedWorkload } from "./checked-workload.js";
import type { Rule } from "./rule.js";

/** The gang that keeps the subject's pods Pending. Undefined where berth cannot be sure of that. */
export function blockedGang({ cluster, pending, unknown }: CheckedWorkload): BlockedGang | undefined {
  return pending[0] && unknown === 0 ? blockedGangOf(cluster, pending[0]) : undefined;
}

/** The gang of a subject whose pods wait for a scheduler that berth does not know, such as Volcano. */
export function foreignGang(subject: CheckedWorkload): { gang: Gang; pod: Pod } | undefined {
  const pod = subject.pending[0] ?? subject.placed.find(({ doubt }) => doubt);
  const gang = pod && declaredGang(subject.cluster, pod);
  return gang && subject.compiled?.foreign ? { gang, pod } : undefined;
}

export function mayGainNodes(cluster: Cluster): boolean {
  return hasPools(cluster) || unknownAutoscaler(cluster) !== undefined;
}

/** The field of the pod template that joins the gang. */
export function membershipPath({ shape: { labels, spec } }: Pod): Path {
  if (labelOf(labels, POD_GROUP_LABEL)) return ["metadata", "labels", POD_GROUP_LABEL];
  const field = (["schedulingGroup", "workloadRef", "schedulerName"] as const).find((it) => spec[it]);
  return field ? ["spec", field] : ["spec"];
}

/** A rule about gangs. The pod sets of one object share a gang, so they get one finding. */
export function gangRule(head: Omit<Rule, "check">, judge: (subject: CheckedWorkload) => Violation | undefined): Rule {
  return {
    ...head,
    bySubject: true,
    check({ subjects }) {
      const found = subjects.flatMap((subject) => judge(subject) ?? []);
      return [...groupBy(found, ({ object, message }) => `${object} ${message}`).values()].map(([first]) => first!);
    },
  };
}
