import type { Defaulted, Problem } from "../../engine/admission/problem.js";
import { NAMESPACE_ADMISSION } from "../../engine/admission/references.js";
import { REPORTED } from "../../engine/admission/reported-refusal.js";
import { POD_LIMIT } from "../../engine/simulator/pod-limit.js";
import { QUEUE_ADMISSION } from "../../engine/queues/queued-pod.js";
import { parseId, valueAt, type Path } from "../../kube/meta.js";
import { isDeadlocked } from "./shared/deadlock.js";
import type { Rule } from "./shared/rule.js";
import type { CheckedWorkload } from "./shared/checked-workload.js";
import type { Side } from "../../kube/resources.js";
import { basisOf, injectedShares } from "../explain/causes/additions.js";
import { describeSource, writtenPath } from "../explain/causes/request-origins.js";
import { doubtfulRefusal } from "../explain/holds.js";
import { nameRepairs } from "../explain/near-miss.js";
import type { Repair } from "../repair.js";
import type { Violation } from "../finding.js";
import { admissionRemedy } from "../unchecked.js";
import { displayId, plural } from "../wording.js";
import { oldPodsLeft } from "./shared/cause-rule.js";

/** Says where a defaulted request or limit came from, for the refused field and its counterpart. */
function origins(defaulted: readonly Defaulted[], path: Path): string[] {
  const isRelated = (other: Path): boolean =>
    other.length === path.length &&
    other.every((step, at) => step === path[at] || (at === path.length - 2 && path.includes("resources")));
  return defaulted
    .filter((it) => isRelated(it.path) && it.path.includes("resources") && it.from !== "containers")
    .map(({ path: field, from }) => {
      const what = `${field.at(-1)} ${String(field.at(-2)).slice(0, -1)}`;
      return from === "limit"
        ? `the ${what} is a copy of the limit`
        : `the ${what} is the default of ${describeSource(from)}`;
    });
}

/** The injected containers that have a part in the refusal. */
function injections({ next, defaulted }: CheckedWorkload, path: Path): string[] {
  const atFault = defaulted.find((it) => it.injected && it.path.join() === path.slice(0, 3).join());
  const shares =
    next.pod && path.at(-3) === "resources"
      ? injectedShares(next.pod.shape.spec, defaulted, path.at(-2) as Side, String(path.at(-1)))
      : [];
  return atFault && shares.length === 0
    ? [`admission adds container ${atFault.injected}, ${basisOf(atFault)}`]
    : shares;
}

function impact(subject: CheckedWorkload): string {
  const { workload, placed, pending, desired } = subject;
  const created = placed.length + pending.length;
  if (workload.kind === "Pod") return "the API server refuses the pod";
  if (created >= desired)
    return created > 0
      ? `${plural(created, "pod runs", "pods run")} now, but none can be created again`
      : "no pod of it can be created";
  return `the ${workload.kind} is accepted, but ${created > 0 ? `only ${created}` : "none"} of ${plural(desired, "pod")} can be created${oldPodsLeft(subject)}`;
}

function problemsOf(subject: CheckedWorkload): readonly Problem[] {
  if (subject.refusal.some(({ by }) => by === POD_LIMIT || by === QUEUE_ADMISSION)) return [];
  if (subject.refusal.length > 0) return isDeadlocked(subject) ? [] : subject.refusal;
  const { kind, object } = subject.workload;
  const makesMore = object && kind !== "Pod" && (subject.desired > 0 || kind === "CronJob");
  return makesMore ? subject.next.problems : [];
}

/** For a pod that names a class or an account which does not exist. */
function referenceRepairs({ cluster, workload }: CheckedWorkload, { source, path }: Problem): Repair[] {
  if (!source || cluster.objects.withId(source)) return [];
  const { kind, namespace, name } = parseId(source);
  const known = cluster.objects.list(kind, namespace).map(({ metadata }) => metadata.name);
  const builtIn = kind === "PriorityClass" ? ["system-cluster-critical", "system-node-critical"] : [];
  const create = ["create", "serviceaccount", name, "--namespace", workload.namespace];
  return [
    ...nameRepairs(path, name, [...new Set([...known, ...builtIn])]),
    ...(kind === "ServiceAccount"
      ? [{ description: `create ServiceAccount ${name}`, safe: false, kubectl: create }]
      : []),
  ];
}

/** For a request above the limit that a LimitRange gave it. */
function limitRepairs({ defaulted, workload }: CheckedWorkload, { path }: Problem): Repair[] {
  const [request, limit] = [path.with(-2, "requests"), path.with(-2, "limits")];
  const value = valueAt(workload.template, request);
  if (value === undefined || !defaulted.some((it) => it.path.join() === limit.join())) return [];
  const description = `set the container's own ${path.at(-1)} limit to ${String(value)}`;
  return [{ description, safe: false, edits: [{ op: "set", path: limit, value }] }];
}

function sharedCauseOf({ cluster }: CheckedWorkload, { by, source, message, general }: Problem): string {
  const isRuleOfObject = by !== REPORTED && source && cluster.objects.withId(source);
  return isRuleOfObject ? `${displayId(source)} keeps their pods from being created` : (general ?? message);
}

function reporterOf({ workload }: CheckedWorkload, { source }: Problem): string {
  return `${displayId(source!, workload.namespace)} reports this, and berth sees nothing that alters the cause`;
}

function mayStillBeRefused(subject: CheckedWorkload): Violation[] {
  const doubtful = doubtfulRefusal(subject.cluster, subject.workload);
  if (!doubtful) return [];
  const details = [
    `${displayId(doubtful.source!, subject.workload.namespace)} reports this; berth cannot tell whether the change satisfies the cluster`,
  ];
  return [subject.report({ severity: "warning", message: `today ${doubtful.message}`, details })];
}

export default {
  id: "pod-refused",
  role: "cause",
  offline: true,
  bySubject: true,
  *check({ subjects }) {
    for (const subject of subjects) {
      const [first, ...more] = problemsOf(subject);
      if (!first) yield* mayStillBeRefused(subject);
      // A new object in a missing namespace is refused itself, which `namespace-missing` reports.
      if (!first || (first.by === NAMESPACE_ADMISSION && subject.fromManifest && !subject.live)) continue;
      const { placed, desired, workload } = subject;
      const canWait = workload.traits.runsToCompletion || placed.length >= desired;
      const waitingHelps = canWait && placed.length > 0 && [first, ...more].every(({ passing }) => passing);
      const report = subject.report({
        severity: waitingHelps ? "warning" : "error",
        message: first.message,
        details: [
          ...origins(subject.defaulted, first.path),
          ...(first.by === REPORTED ? [reporterOf(subject, first)] : []),
          ...injections(subject, first.path),
          ...new Set(more.map(({ message }) => message).filter((message) => message !== first.message)),
          first.consequence ?? impact(subject),
        ],
        path: writtenPath(subject.defaulted, first.path),
        part: "value",
        data: { sharedCause: sharedCauseOf(subject, first) },
        repairs: first.path.includes("resources") ? limitRepairs(subject, first) : referenceRepairs(subject, first),
      });
      yield { ...report, path: first.workloadPath ?? report.path };
    }
  },
  *unchecked({ subjects, change, cluster }) {
    // After a server dry run, the server's own answer about the new pods stands.
    for (const subject of change && !cluster.serverAnswers ? subjects : []) {
      if (subject.desired === 0 || !doubtfulRefusal(cluster, subject.workload) || problemsOf(subject).length > 0)
        continue;
      yield {
        object: subject.workload.id,
        reason: "the cluster refuses its pods today, and berth cannot tell whether it accepts the changed ones",
        remedy: admissionRemedy(cluster),
        path: subject.workload.templatePath,
      };
    }
  },
} satisfies Rule;
