import type { Defaulted } from "../../../engine/admission/problem.js";
import { parseId, type Path } from "../../../engine/kube/meta.js";
import { containersOf, isSidecar, type PodSpec } from "../../../engine/kube/pod-spec.js";
import { formatAmount, milliOf } from "../../../engine/kube/quantity.js";
import { containerTotals, resourceIndex } from "../../../engine/kube/resources.js";
import type { Constraint } from "../../../engine/scheduler/plugin.js";
import { listOf, namesOf, plural } from "../../wording.js";
import { stoppedOnlyBy, type Blocked, type Cause, type Evidence } from "../cause.js";

function sourceOf(defaulted: readonly Defaulted[], path: Path): string | undefined {
  return defaulted.find((it) => it.path.join() === path.join())?.from;
}

/** The field that the author wrote, when a request was copied from a limit. */
export function writtenPath(defaulted: readonly Defaulted[], path: Path): Path {
  return sourceOf(defaulted, path) === "limit" ? path.with(-2, "limits") : path;
}

export function describeSource(id: string): string {
  const { kind, name } = parseId(id);
  return `${kind} ${name}`;
}

/** Why the pod's request for a resource is not the sum of what its author wrote under `requests`. */
export function requestOrigins(spec: PodSpec, defaulted: readonly Defaulted[], name: string): string[] {
  const notes: string[] = [];
  const decisive = containerTotals(spec, "requests").get(name) ?? 0n;
  const steady =
    containerTotals({ ...spec, initContainers: spec.initContainers?.filter(isSidecar) }, "requests").get(name) ?? 0n;
  const podLevel = spec.resources?.requests?.[name];
  if (podLevel !== undefined) {
    const copied = sourceOf(defaulted, ["spec", "resources", "requests", name]) === "limit";
    notes.push(
      `the pod-level ${copied ? "limit" : "request"} of ${podLevel} ${name} stands for the containers' requests`,
    );
  }
  for (const { container, path } of podLevel === undefined ? containersOf(spec) : []) {
    const request = container.resources?.requests?.[name];
    const isInit = path[1] === "initContainers";
    const runsOnce = isInit && !isSidecar(container);
    if (request === undefined || (runsOnce && decisive === steady)) continue;
    const who = `${runsOnce ? "init container" : isInit ? "sidecar" : "container"} ${container.name}`;
    const from = sourceOf(defaulted, [...path, "resources", "requests", name]);
    if (from === "limit") notes.push(`${who} sets no ${name} request, so its limit of ${request} is its request`);
    else if (from) notes.push(`${who} sets no ${name} request, so ${describeSource(from)} gives it ${request}`);
    else if (isInit && !runsOnce) notes.push(`${who} adds ${request} ${name}`);
    const peak = containerTotals(
      { ...spec, initContainers: spec.initContainers?.filter((it) => it === container || isSidecar(it)) },
      "requests",
    );
    if (runsOnce && peak.get(name) === decisive)
      notes.push(`${who} needs ${request} ${name}, more than the containers that follow it`);
  }
  if (milliOf(spec.overhead?.[name]) > 0n)
    notes.push(`RuntimeClass ${spec.runtimeClassName} adds ${spec.overhead![name]} ${name} of overhead`);
  return notes;
}

/** Tells a pod that no node could ever hold from one that finds no room today. */
export function resourceCause(blocked: Blocked, lasting: boolean): Cause | undefined {
  const { plan, conflict, defaulted } = blocked;
  const short = conflict.flatMap((constraint): { constraint: Constraint; name: string; amount: number }[] =>
    constraint.subject?.type === "resource" ? [{ constraint, ...constraint.subject }] : [],
  );
  if (short.length === 0) return undefined;
  const nodes = stoppedOnlyBy(
    blocked,
    short.map(({ constraint }) => constraint),
  ).map(({ node }) => node);
  const evidence: Evidence[] = [];
  const notes: string[] = [];
  for (const { name, amount } of short) {
    const index = resourceIndex(name);
    const room = nodes.map((node) =>
      lasting ? (node.allocatable[index] ?? 0) : Math.max(0, node.free(index) - (name === "pods" ? node.pods.size : 0)),
    );
    const most = room.reduce((a, b) => Math.max(a, b), 0);
    const total = room.reduce((a, b) => a + b, 0);
    const roomiest = namesOf(
      nodes.filter((_, at) => room[at] === most),
      2,
    );
    if (most === 0 && lasting) evidence.push({ label: "no such node has", text: `any ${name}` });
    else
      evidence.push({
        label: lasting ? "the largest has" : "the most free is",
        text: `${formatAmount(name, most)} ${name}, on ${roomiest}`,
      });
    if (!lasting && most < amount && total >= amount) {
      notes.push(
        `fragmentation: ${formatAmount(name, total)} ${name} is free in all, but spread over ${plural(room.filter(Boolean).length, "node")}`,
      );
    }
    notes.push(...requestOrigins(plan.pod.shape.spec, defaulted, name));
  }
  const wanted = listOf(short.map(({ constraint }) => constraint.wanted));
  const subject = nodes.length < plan.cluster.nodes.length ? "no node that the pod could use" : "no node";
  const path = short.find(({ constraint }) => constraint.path)?.constraint.path;
  return {
    kind: lasting ? "pod-too-large" : "no-room",
    summary: lasting ? `${subject} has ${wanted}, even when empty` : `${subject} has ${wanted}${path ? " free" : ""}`,
    lasting,
    path: path && writtenPath(defaulted, path),
    part: "value",
    evidence,
    notes,
    repairs: [],
  };
}
