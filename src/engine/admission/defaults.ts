import { writtenTerms } from "../cluster/pod-shape.js";
import { containersOf, isSidecar, type PodSpec, type ResourceRequirements, type Volume } from "../../kube/pod-spec.js";
import { valueAt, type Path } from "../../kube/meta.js";
import { formatMilli, type Quantity } from "../../kube/quantity.js";
import type { Release } from "../../kube/release.js";
import { containerTotals, isHugePages, type Side } from "../../kube/resources.js";
import { requirementsOfKeys, type LabelSelector, type Requirement } from "../../kube/selector.js";
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from "../../kube/taints.js";
import type { Draft } from "./draft.js";

const DEFAULT_TOLERATION_SECONDS = 300;

/** Sets the quantities that `holder` lacks, and notes where they came from. */
export function fillMissing(
  draft: Draft,
  holder: { resources?: ResourceRequirements },
  at: Path,
  side: Side,
  values: Iterable<[string, Quantity]>,
  from: string,
): void {
  for (const [name, value] of values) {
    if (holder.resources?.[side]?.[name] !== undefined) continue;
    holder.resources = { ...holder.resources, [side]: { ...holder.resources?.[side], [name]: value } };
    draft.defaulted.push({ path: [...at, "resources", side, name], from });
  }
}

/** Such a volume goes whole, with its mounts. `dropDisabledFields` leaves it, so that no other changes its position. */
export function isDroppedVolume(volume: Volume | undefined, { gates }: Release): boolean {
  return !gates.ImageVolume && valueAt(volume, ["image"]) !== undefined;
}

export function isDroppedLifecycle(lifecycle: object | undefined, { gates }: Release): boolean {
  return !gates.ContainerStopSignals && Object.keys(lifecycle ?? {}).join() === "stopSignal";
}

/** The API server silently drops the fields of a feature that is off. */
export function dropDisabledFields(spec: PodSpec, { gates, dropsContainerRestartPolicy }: Release): void {
  if (dropsContainerRestartPolicy && !gates.ContainerRestartRules) {
    for (const container of spec.containers) delete container.restartPolicy;
    for (const container of spec.initContainers ?? []) if (!isSidecar(container)) delete container.restartPolicy;
  }
  if (!gates.PodLevelResources) delete spec.resources;
  if (!gates.SidecarContainers) for (const container of spec.initContainers ?? []) delete container.restartPolicy;
  if (!gates.DynamicResourceAllocation) {
    delete spec.resourceClaims;
    for (const { container } of containersOf(spec)) delete container.resources?.claims;
  }
  for (const { term } of gates.MatchLabelKeysInPodAffinity ? [] : writtenTerms(spec)) {
    delete term.matchLabelKeys;
    delete term.mismatchLabelKeys;
  }
  for (const constraint of spec.topologySpreadConstraints ?? []) {
    if (!gates.MatchLabelKeysInPodTopologySpread) delete constraint.matchLabelKeys;
  }
}

/** What a Pod gets that its template does not. */
export function defaultPod(draft: Draft): void {
  const { spec } = draft;
  for (const { container, path } of containersOf(spec)) {
    fillMissing(draft, container, path, "requests", Object.entries(container.resources?.limits ?? {}), "limit");
    for (const port of spec.hostNetwork ? (container.ports ?? []) : []) port.hostPort ||= port.containerPort;
  }
  if (spec.terminationGracePeriodSeconds! < 0) spec.terminationGracePeriodSeconds = 1;
  defaultPodLevel(draft);
}

function defaultPodLevel(draft: Draft): void {
  const { spec } = draft;
  const has = (side: Side): boolean => Object.keys(spec.resources?.[side] ?? {}).length > 0;
  const fromContainers = (side: Side, wanted: (name: string) => boolean): void => {
    const totals = [...containerTotals(spec, side)].filter(([name]) => wanted(name));
    const values = totals.map(([name, milli]): [string, string] => [name, formatMilli(name, milli)]);
    fillMissing(draft, spec, ["spec"], side, values, "containers");
  };
  if (!has("limits") && !has("requests")) return;
  fromContainers("limits", (name) => isHugePages(name) && spec.resources?.requests?.[name] === undefined);
  if (!has("limits")) return;
  fromContainers("requests", (name) => name === "cpu" || name === "memory");
  fillMissing(draft, spec, ["spec"], "requests", Object.entries(spec.resources!.limits!), "limit");
}

export function addDefaultTolerations({ spec }: Draft): void {
  for (const key of [NOT_READY_TAINT, UNREACHABLE_TAINT]) {
    const covered = spec.tolerations?.some(
      (it) => (!it.key || it.key === key) && (!it.effect || it.effect === "NoExecute"),
    );
    if (covered) continue;
    const toleration = { key, operator: "Exists", effect: "NoExecute", tolerationSeconds: DEFAULT_TOLERATION_SECONDS };
    spec.tolerations = [...(spec.tolerations ?? []), toleration];
  }
}

/** `matchLabelKeys` and `mismatchLabelKeys` become plain requirements on the pod's own label values. */
export function mergeLabelKeys({ spec, labels, cluster }: Draft): void {
  const extend = (selector: LabelSelector | undefined, more: Requirement[]): void => {
    if (selector && more.length > 0) selector.matchExpressions = [...(selector.matchExpressions ?? []), ...more];
  };
  for (const { term } of writtenTerms(spec)) {
    extend(term.labelSelector, requirementsOfKeys(term.matchLabelKeys, "In", labels));
    extend(term.labelSelector, requirementsOfKeys(term.mismatchLabelKeys, "NotIn", labels));
  }
  if (!cluster.controlPlane.gates.MatchLabelKeysInPodTopologySpreadSelectorMerge) return;
  for (const { labelSelector, matchLabelKeys } of spec.topologySpreadConstraints ?? []) {
    extend(labelSelector, requirementsOfKeys(matchLabelKeys, "In", labels));
  }
}
