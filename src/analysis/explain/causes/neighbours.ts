import type { Cluster } from "../../../engine/cluster/cluster.js";
import { workloadIdOf } from "../../../engine/cluster/ownership.js";
import type { Pod } from "../../../engine/cluster/pod.js";
import { labelOf, compareText, valueAt, type Path } from "../../../kube/meta.js";
import { PREFERRED, type PodAffinityTerm, type PodSpec } from "../../../kube/pod-spec.js";
import { formatSelector } from "../../../kube/selector.js";
import type { Constraint } from "../../../engine/scheduler/plugin.js";
import { describeTarget, shapesMatchingTerm } from "../../../engine/scheduler/plugins/affinity-terms.js";
import type { Repair } from "../../repair.js";
import { displayId, listOf, namesOf, plural } from "../../wording.js";
import { groupBy } from "../../../util/group-by.js";
import { stoppedOnlyBy, type Blocked, type Cause, type Evidence } from "../cause.js";
import { blockerOf } from "../matrix.js";
import { labelMisses } from "../near-miss.js";
import { objections } from "./general.js";
import { missEvidence } from "./selector.js";
import { topologyKeyRepairs } from "./spread.js";

function podsInTheWay(blocked: Blocked, constraint: Constraint): Pod[] {
  const lists = new Set(stoppedOnlyBy(blocked, [constraint]).map((row) => blockerOf(row, constraint)?.pods ?? []));
  return [...new Set([...lists].flat())];
}

/** One line per workload: who it is and where it runs. */
function whereTheyRun(cluster: Cluster, pods: readonly Pod[], within: string): Evidence[] {
  const groups = [...groupBy(pods, (pod) => workloadIdOf(cluster, pod))].sort(([a], [b]) => compareText(a, b));
  return groups.slice(0, 3).map(([id, own]) => {
    const on = (verb: string, terminating: boolean): string[] => {
      const nodes = own.flatMap((it) =>
        it.nodeName && Boolean(it.terminating) === terminating ? [{ name: it.nodeName }] : [],
      );
      return nodes.length > 0 ? [`${verb} on ${namesOf(nodes)}`] : [];
    };
    const verb = own.some(({ nodeName, simulated }) => nodeName && simulated) ? "would run" : "runs";
    const places = [...on(verb, false), ...on("stays Terminating", true)];
    return { label: displayId(id, within), text: places.join(", and ") || "has no node itself" };
  });
}

export function portCause(blocked: Blocked): Cause | undefined {
  const constraint = blocked.conflict.find(({ subject }) => subject?.type === "port");
  if (!constraint) return undefined;
  const { cluster, pod } = blocked.compiled;
  const holders = podsInTheWay(blocked, constraint);
  const isOwn = holders.every((holder) => holder.shape.ownerId === pod.shape.ownerId && pod.shape.ownerId);
  return {
    kind: "host-port-taken",
    summary: `${constraint.wanted} is taken on every node that the pod could use`,
    lasting: isOwn && blocked.conflict.length === 1,
    path: constraint.path,
    part: "value",
    evidence: whereTheyRun(cluster, holders, pod.shape.namespace),
    notes: [
      ...(isOwn ? ["a hostPort allows one replica per node"] : []),
      ...(pod.shape.spec.hostNetwork ? ["with hostNetwork, every containerPort is a hostPort"] : []),
      ...(isOwn || pod.shape.spec.hostNetwork ? [] : ["only one pod on a node can hold a hostPort"]),
    ],
    repairs: [],
  };
}

/** Pods that came before the term, or are Terminating, can share a domain. */
function domainsHolding(cluster: Cluster, pods: readonly Pod[], topologyKey: string): number {
  return new Set(pods.map((pod) => labelOf(cluster.node(pod.nodeName ?? pod.nominatedNode)?.labels, topologyKey))).size;
}

export function antiAffinityCause(blocked: Blocked): Cause | undefined {
  const constraint = blocked.conflict.find(({ code }) => code === "pod-anti-affinity" || code === "repelled-by-pod");
  if (!constraint) return undefined;
  const { cluster, pod } = blocked.compiled;
  const others = podsInTheWay(blocked, constraint);
  const isOwn = others.every((other) => other.shape.ownerId === pod.shape.ownerId && pod.shape.ownerId);
  const term = constraint.subject?.type === "pods" ? constraint.subject.terms[0] : undefined;
  const owners = listOf([
    ...new Set(others.map((other) => displayId(workloadIdOf(cluster, other), pod.shape.namespace))),
  ]);
  const lacksOnlyClaims = blocked.allRows.some(({ blockers }) =>
    blockers.every((it) => it.constraint.subject?.type === "claim"),
  );
  const usable = lacksOnlyClaims ? "the nodes that suit the pod's claims" : "the pod's nodes";
  const summary = !term
    ? `the anti-affinity of ${owners} keeps the pod off every node that it could use`
    : isOwn
      ? `anti-affinity allows one replica per ${term.topologyKey}, and ${usable} offer only ${domainsHolding(cluster, others, term.topologyKey)}`
      : `every ${term.topologyKey} that the pod could use has a pod that it must avoid`;
  return {
    kind: "anti-affinity-blocks",
    summary,
    lasting: isOwn && blocked.conflict.length === 1,
    path: constraint.path ?? ["metadata", "labels"],
    evidence: [
      ...(term && !isOwn ? [{ label: "pod avoids", text: describeTarget(term), path: term.path }] : []),
      ...whereTheyRun(cluster, others, pod.shape.namespace),
    ],
    notes: term
      ? [
          isOwn
            ? `its required podAntiAffinity avoids ${describeTarget(term)}`
            : "a required podAntiAffinity term counts every pod that it matches, whoever owns it",
        ]
      : stoppedOnlyBy(blocked, [constraint])
          .slice(0, 1)
          .map((row) => blockerOf(row, constraint)!.message),
    repairs: term ? [preferenceRepair(pod.shape.spec, term.path)] : [],
  };
}

/** Turns the required term at `path` into a preferred one. */
function preferenceRepair(spec: PodSpec, path: Path): Repair {
  const list = path.slice(0, -1);
  const written = valueAt({ spec }, path) as PodAffinityTerm;
  // Admission has merged the label keys into the selector, where they must not be written.
  const merged = [...(written.matchLabelKeys ?? []), ...(written.mismatchLabelKeys ?? [])];
  const kept = written.labelSelector?.matchExpressions?.filter(({ key }) => !merged.includes(key));
  const labelSelector = { ...written.labelSelector, matchExpressions: kept?.length ? kept : undefined };
  return {
    description: "make the term a preference",
    safe: false,
    edits: [
      {
        op: "append",
        path: list.with(-1, PREFERRED),
        value: { weight: 100, podAffinityTerm: { ...written, labelSelector } },
      },
      { op: "remove", path: (valueAt({ spec }, list) as unknown[]).length > 1 ? path : list },
    ],
  };
}

export function affinityCause(blocked: Blocked, lasting: boolean): Cause | undefined {
  const { conflict, compiled, allRows } = blocked;
  const constraint = conflict.find(({ code }) => code === "pod-affinity");
  if (constraint?.subject?.type !== "pods") return undefined;
  const { cluster, pod } = compiled;
  const { terms } = constraint.subject;
  const podsOf = (term: (typeof terms)[number]): Pod[] =>
    shapesMatchingTerm(cluster, term)
      .flatMap((shape) => [...cluster.pods.ofShape(shape)])
      .filter(({ id }) => id !== pod.id);
  const base = {
    kind: "affinity-target-missing",
    lasting,
    path: constraint.path,
    notes: [],
    repairs: [],
  } satisfies Partial<Cause>;
  const lonely = terms.find((term) => podsOf(term).length === 0);
  const keyless = terms.find(({ topologyKey }) => cluster.topology(topologyKey).values.length === 0);
  if (keyless) {
    const misses = labelMisses(cluster.nodes, { key: keyless.topologyKey, operator: "Exists" });
    return {
      ...base,
      summary: `no node has the label ${keyless.topologyKey}, which is the topologyKey of the pod's affinity`,
      path: [...keyless.path, "topologyKey"],
      part: "value",
      evidence: misses.slice(0, 3).map(missEvidence),
      repairs: topologyKeyRepairs([...keyless.path, "topologyKey"], misses),
    };
  }
  if (!lonely) {
    const jointly = terms.length > 1 && allRows.every((row) => blockerOf(row, constraint));
    return {
      ...base,
      summary: jointly
        ? "no placed pod matches all of the required affinity terms at once"
        : `no node that the pod could use is ${constraint.wanted.replace("a place ", "")}`,
      evidence: [
        ...whereTheyRun(cluster, terms.flatMap(podsOf), pod.shape.namespace),
        ...conflict.filter((other) => other !== constraint).flatMap((other) => objections(blocked, other, 2)),
      ],
      notes: jointly ? ["several required terms are met only by one pod that matches them all"] : [],
    };
  }
  const elsewhere = podsOf({ ...lonely, namespaceSelector: [] });
  const namespaces = [...new Set(elsewhere.map(({ shape }) => shape.namespace))].sort(compareText);
  const widen = { op: "set", path: [...lonely.path, "namespaces"], value: namespaces } as const;
  return {
    ...base,
    summary: lonely.selector
      ? `the pod must run beside a pod with ${describeTarget(lonely)}, and there is none`
      : "the required podAffinity term has no labelSelector, so it matches no pod",
    path: [...lonely.path, "labelSelector"],
    evidence:
      elsewhere.length > 0
        ? [
            {
              label: `${formatSelector(lonely.selector)} matches`,
              text: `${plural(elsewhere.length, "pod")} in ${listOf(namespaces)}`,
            },
          ]
        : [],
    notes:
      elsewhere.length > 0
        ? ["a podAffinity term searches only the pod's own namespace, unless it lists namespaces"]
        : [],
    repairs:
      namespaces.length === 1
        ? [{ description: `add namespaces: [${namespaces[0]}]`, safe: false, edits: [widen] }]
        : [],
  };
}
