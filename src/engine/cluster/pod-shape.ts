import { objectId, type Labels, type Path } from "../../kube/meta.js";
import { isSidecar, PREFERRED, REQUIRED, type PodAffinityTerm, type PodSpec } from "../../kube/pod-spec.js";
import { amountOf } from "../../kube/quantity.js";
import type { Release } from "../../kube/release.js";
import {
  addTo,
  containerTotals,
  isPodLevelResource,
  podRequests,
  raiseTo,
  resourceIndex,
  SCORING_DEFAULTS,
  totalsOf,
  type Totals,
} from "../../kube/resources.js";
import { toSelector, type Selector } from "../../kube/selector.js";

export interface Owner {
  kind: string;
  name: string;
  apiVersion?: string;
  /** Known for a pod that berth's controllers made, whose owner may not exist yet. */
  selector?: Selector;
}

export interface Request {
  name: string;
  index: number;
  amount: number;
}

export interface HostPort {
  ip: string;
  port: number;
  protocol: string;
  path: Path;
}

export interface AffinityTerm {
  anti: boolean;
  /** Undefined for a required term. */
  weight: number | undefined;
  topologyKey: string;
  selector: Selector;
  namespaces: readonly string[];
  namespaceSelector: Selector;
  path: Path;
}

export interface ShapeSource {
  namespace: string;
  labels: Labels;
  owner?: Owner;
  /** After admission. Has `nodeName` only if the author wrote it and the pod is not yet on that node. */
  spec: PodSpec;
  /** Why berth cannot be sure what admission makes of this pod. */
  doubts?: readonly string[];
}

/** What the scheduler sees of a pod. Replicas share one, so anything worked out per shape is worked out once. */
export interface PodShape extends ShapeSource {
  ownerId: string | undefined;
  priority: number;
  requests: readonly Request[];
  /** What the pod weighs on its node when others are scored, with defaults for missing requests. */
  scoredCpu: number;
  scoredMemory: number;
  hostPorts: readonly HostPort[];
  terms: readonly AffinityTerm[];
}

export const ANY_IP = "0.0.0.0";

export function makeShape({ namespace, labels, owner, spec, doubts }: ShapeSource, release: Release): PodShape {
  const totals = podRequests(spec);
  const scored = scoredRequests(spec, totals, release);
  return {
    namespace,
    labels,
    owner,
    spec,
    doubts,
    ownerId: owner && objectId(owner.kind, owner.kind === "Node" ? undefined : namespace, owner.name),
    priority: spec.priority ?? 0,
    requests: [...totals]
      .map(([name, milli]) => ({ name, index: resourceIndex(name), amount: amountOf(name, milli) }))
      .filter(({ amount }) => amount > 0),
    scoredCpu: amountOf("cpu", scored.get("cpu") ?? 0n),
    scoredMemory: amountOf("memory", scored.get("memory") ?? 0n),
    hostPorts: hostPortsOf(spec, release),
    terms: termsOf(spec, namespace),
  };
}

function scoredRequests(spec: PodSpec, totals: Totals, release: Release): Totals {
  if (release.sidecarsScoreAsInitContainers && spec.initContainers?.some(isSidecar)) {
    const scored = containerTotals({ containers: spec.containers }, "requests", SCORING_DEFAULTS);
    spec.initContainers.forEach((container, index, all) => {
      const alongside = containerTotals(
        { containers: [container, ...all.slice(0, index).filter(isSidecar)] },
        "requests",
      );
      raiseTo(scored, new Map([...SCORING_DEFAULTS, ...alongside]));
    });
    return addTo(scored, totalsOf(spec.overhead));
  }
  const hasPodLevel = Object.keys(spec.resources?.requests ?? {}).some(isPodLevelResource);
  const defaults = hasPodLevel
    ? new Map([...SCORING_DEFAULTS].filter(([name]) => !totals.has(name)))
    : SCORING_DEFAULTS;
  return podRequests(spec, defaults);
}

function hostPortsOf(spec: PodSpec, release: Release): HostPort[] {
  const ports: HostPort[] = [];
  for (const list of ["initContainers", "containers"] as const) {
    spec[list]?.forEach((container, index) => {
      if (list === "initContainers" && !(release.sidecarsHoldHostPorts && isSidecar(container))) return;
      container.ports?.forEach(({ hostPort, hostIP, protocol }, position) => {
        const path = ["spec", list, index, "ports", position, spec.hostNetwork ? "containerPort" : "hostPort"];
        if (hostPort) ports.push({ ip: hostIP || ANY_IP, port: hostPort, protocol: protocol || "TCP", path });
      });
    });
  }
  return ports;
}

export interface WrittenTerm {
  term: PodAffinityTerm;
  anti: boolean;
  weight: number | undefined;
  path: Path;
}

/** Every pod affinity and anti-affinity term of a spec, required or preferred. */
export function writtenTerms(spec: PodSpec): WrittenTerm[] {
  return (["podAffinity", "podAntiAffinity"] as const).flatMap((side) => {
    const anti = side === "podAntiAffinity";
    const base = ["spec", "affinity", side];
    const { [REQUIRED]: required = [], [PREFERRED]: preferred = [] } = spec.affinity?.[side] ?? {};
    return [
      ...required.map((term, index) => ({ term, anti, weight: undefined, path: [...base, REQUIRED, index] })),
      ...preferred.map(({ podAffinityTerm, weight }, index) => ({
        term: podAffinityTerm ?? { topologyKey: "" },
        anti,
        weight: weight ?? 0,
        path: [...base, PREFERRED, index, "podAffinityTerm"],
      })),
    ];
  });
}

function termsOf(spec: PodSpec, namespace: string): AffinityTerm[] {
  if (!spec.affinity) return [];
  return writtenTerms(spec).map(({ term, anti, weight, path }) => ({
    anti,
    weight,
    path,
    topologyKey: term.topologyKey,
    selector: toSelector(term.labelSelector),
    namespaces: term.namespaces?.length || term.namespaceSelector ? (term.namespaces ?? []) : [namespace],
    namespaceSelector: toSelector(term.namespaceSelector),
  }));
}

/** Ephemeral volumes and generated device claims are named after their pod, so each replica has its own. */
export function hasOwnClaims({ spec }: PodShape): boolean {
  return Boolean(spec.resourceClaims?.length || spec.volumes?.some((volume) => volume.ephemeral));
}
