import type { Cluster } from "../../engine/cluster/cluster.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { isMistakenForCurrent } from "../../engine/controllers/daemon-set.js";
import { hasNoPartition } from "../../engine/controllers/stateful-set.js";
import { CompiledPod } from "../../engine/scheduler/compiled-pod.js";
import { failureOf, mayBeCured } from "../../engine/simulator/failing-pods.js";
import { timeOf, valueAt } from "../../kube/meta.js";
import type { DaemonSet, StatefulSet } from "../../kube/workloads.js";
import type { Violation } from "../finding.js";
import type { Repair } from "../repair.js";
import { heldBy } from "../state/held-by.js";
import { nearestBlockers } from "../state/nearest-blockers.js";
import { plural } from "../wording.js";
import { ageOf, MINUTE } from "./shared/age.js";
import type { CheckedWorkload } from "./shared/checked-workload.js";
import type { CheckContext } from "./shared/context.js";
import type { Rule } from "./shared/rule.js";
import { switchOf } from "./shared/held-on-purpose.js";
import type { Workload } from "../../engine/controllers/workload.js";

/** A Deployment's default progress deadline. */
const WARM_UP = 10 * MINUTE;

/** It runs and has not failed its readiness probe for long, or berth only guesses that it fails. */
function mayRecover(context: CheckContext, pod: Pod): boolean {
  if (pod.terminating || !context.cluster.nodeOf(pod)?.ready) return false;
  if (failureOf(pod)) return mayBeCured(context.cluster, pod);
  const since = timeOf(pod.status?.conditions?.find(({ type }) => type === "Ready")?.lastTransitionTime);
  return (ageOf(context, since) ?? 0) < WARM_UP;
}

/** The change asks for the pods that are held back. They were not merely held back before it. */
function isAskedFor({ change }: CheckContext, subject: CheckedWorkload): boolean {
  const { fromManifest, workload, desired, scheduled, placed, old, ready } = subject;
  const before = change?.before.get(workload.id);
  if (fromManifest || !before) return fromManifest;
  // Behind a partition no pod is of the new template, so only the ready ones show a loss.
  const hasLostPod = placed.length + old.length < desired && ready.length < before.ready;
  return hasLostPod || desired - scheduled > before.desired - before.scheduled;
}

function stateOf(cluster: Cluster, pod: Pod): string {
  if (!pod.nodeName) return "is Pending";
  if (pod.terminating && pod.finalizers) return `stays Terminating until the finalizer ${pod.finalizers[0]} is removed`;
  if (cluster.nodeOf(pod)?.ready === false)
    return `${pod.terminating ? "stays Terminating" : "is"} on ${pod.nodeName}, a node that is not ready`;
  return failureOf(pod) ? `is in ${failureOf(pod)!.reason}` : "is not ready";
}

const isOnDelete = ({ object }: Workload): boolean =>
  valueAt(object, ["spec", "updateStrategy", "type"]) === "OnDelete";

function whyItWaits({ workload, isDaemonSet, old }: CheckedWorkload, pod: Pod): string[] {
  if (isDaemonSet)
    return [
      `it counts against ${pod.terminating ? "maxUnavailable" : "the pace of the update"}, so no further node is updated`,
    ];
  if (workload.kind === "Job") return ["the Job replaces a pod only once it has stopped"];
  if (!workload.traits.stableIdentity)
    return [
      pod.terminating
        ? "the Recreate strategy creates no pod until every old one is gone"
        : "old pods make way only as new ones become ready",
    ];
  if (pod.terminating) return ["a StatefulSet waits until its pod is gone"];
  if (!old.includes(pod)) return ["a StatefulSet waits for each pod to be ready before it turns to the next"];
  const set = workload.object as StatefulSet;
  if (isOnDelete(workload))
    return ["the updateStrategy is OnDelete, so the pod keeps its template until it is deleted"];
  if (!pod.simulated)
    return [
      "a StatefulSet does not replace a pod that never became ready, so this change cannot reach it; delete the pod",
    ];
  return [
    hasNoPartition(set)
      ? "without updateStrategy.rollingUpdate, a StatefulSet makes its lower pods from the old template until the rollout reaches them"
      : "a pod below the partition is made from the old template",
  ];
}

function repairsFor({ workload, old }: CheckedWorkload, pod: Pod): Repair[] {
  const kubectl = ["delete", "pod", pod.name, "--namespace", workload.namespace];
  if (pod.terminating && !pod.finalizers) {
    const description = `once ${pod.nodeName} is surely off, delete ${pod.name} by force`;
    return [{ description, safe: false, kubectl: [...kubectl, "--force"] }];
  }
  const isStale = old.includes(pod) && !pod.simulated;
  return isStale ? [{ description: `delete ${pod.name} after applying`, safe: false, kubectl }] : [];
}

function behindPod(context: CheckContext, subject: CheckedWorkload, pod: Pod): Violation {
  const { cluster, workload, old, placed, desired } = subject;
  // No pod takes the place of one that stays Terminating, so replicas are missing whoever asked for them.
  const isShort = pod.terminating && placed.length + old.filter((it) => !it.terminating).length < desired;
  const isSure =
    !pod.nodeName || isShort || (placed.length < desired && isAskedFor(context, subject) && !mayRecover(context, pod));
  const isRollout = old.length > 0 || !(workload.traits.stableIdentity || workload.traits.runsToCompletion);
  return {
    severity: isSure ? "error" : "warning",
    object: workload.id,
    message: `${isRollout && !isOnDelete(workload) ? "the rollout" : "its controller"} waits for ${pod.name}, which ${old.includes(pod) ? "has the old template and " : ""}${stateOf(cluster, pod)}`,
    details: [
      ...whyItWaits(subject, pod),
      ...(pod.nodeName ? [] : nearestBlockers(new CompiledPod(cluster, pod))),
      placed.length > desired
        ? `the scale-down to ${desired} stops at ${plural(placed.length, "pod")}`
        : `${placed.length} of ${plural(desired, "replica")} ${isRollout ? "can get the new template" : "can run"}`,
    ],
    path: isRollout ? workload.templatePath : ["spec", "replicas"],
    repairs: repairsFor(subject, pod),
  };
}

/** While a rollout is held, the old template goes on making pods, and those may find no node. */
function oldPodsPending({ cluster, workload, old }: CheckedWorkload): Violation | undefined {
  const pending = old.filter(({ nodeName }) => !nodeName);
  if (pending.length === 0) return undefined;
  const words = switchOf(workload.object)?.[2];
  return {
    severity: "error",
    object: workload.id,
    message: `${plural(pending.length, "pod")} of the old template ${pending.length === 1 ? "stays" : "stay"} Pending`,
    details: [
      ...(words ? [`the new template does not reach ${pending.length === 1 ? "it" : "them"}, since ${words}`] : []),
      ...nearestBlockers(new CompiledPod(cluster, pending[0]!)),
    ],
    path: ["spec"],
    data: { missing: pending.length },
  };
}

function adoptedAsCurrent({ workload, old, isDaemonSet }: CheckedWorkload): Violation | undefined {
  const kept = isDaemonSet ? old.filter((pod) => isMistakenForCurrent(workload.object as DaemonSet, pod)) : [];
  if (kept.length === 0) return undefined;
  const kubectl = ["rollout", "restart", `daemonset/${workload.name}`, "--namespace", workload.namespace];
  return {
    severity: "error",
    object: workload.id,
    message: `it adopts ${plural(kept.length, "pod")} of another template, and never replaces ${kept.length === 1 ? "it" : "them"}`,
    details: [
      "the label pod-template-generation=1 matches a new DaemonSet's generation, so the controller sees nothing to update",
    ],
    path: workload.templatePath,
    repairs: [{ description: "restart it after applying", safe: false, kubectl }],
  };
}

function onPurpose({ workload, old, placed, desired, fromManifest }: CheckedWorkload): Violation | undefined {
  const held = switchOf(workload.object);
  if (!held || !fromManifest) return undefined;
  const [path, , words, severity] = held;
  const isUnborn = old.length === 0 && placed.length < desired && severity === "warning";
  if (old.length === 0 && !isUnborn) return undefined;
  return {
    severity,
    object: workload.id,
    message: isUnborn
      ? `no pod is created, since ${words}`
      : `${plural(old.length, "pod keeps", "pods keep")} the old template, since ${words}`,
    details: isUnborn ? [] : ["berth counts only pods of the new template"],
    path,
  };
}

/** Pods that wait for a node, and pods that are refused, have rules of their own. */
const isUnexplained = ({ pending, refusal, neverSettles }: CheckedWorkload): boolean =>
  pending.length === 0 && refusal.length === 0 && !neverSettles;

function holderOf({ change }: CheckContext, subject: CheckedWorkload): Pod | undefined {
  const { workload, old, desired, fromManifest } = subject;
  const pod = isUnexplained(subject) && !valueAt(workload.object, ["spec", "paused"]) ? heldBy(subject) : undefined;
  // A pod that an outage takes from a StatefulSet is reported as the outage, not as a rollout.
  const isOutage =
    pod?.terminating &&
    workload.traits.stableIdentity &&
    !fromManifest &&
    old.length === 0 &&
    change?.before.get(workload.id)?.desired === desired;
  return isOutage ? undefined : pod;
}

export default {
  id: "rollout-held",
  role: "cause",
  *check(context) {
    for (const subject of context.subjects) {
      const pod = holderOf(context, subject);
      const found = pod
        ? behindPod(context, subject, pod)
        : isUnexplained(subject) && (oldPodsPending(subject) ?? onPurpose(subject) ?? adoptedAsCurrent(subject));
      if (found) yield found;
    }
  },
  *unchecked(context) {
    for (const subject of context.subjects) {
      const pod = isAskedFor(context, subject) && holderOf(context, subject);
      if (!pod || !mayRecover(context, pod)) continue;
      yield {
        object: subject.workload.id,
        reason: `its other pods wait for ${pod.name}, and berth cannot tell whether that will become ready`,
        remedy: `check again once ${pod.name} is ready`,
      };
    }
  },
} satisfies Rule;
