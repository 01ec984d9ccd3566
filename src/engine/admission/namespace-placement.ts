// The PodNodeSelector and PodTolerationRestriction plugins, which are off by default. They read a namespace's annotations.
import { idOf, labelOf, type KubeObject } from "../../kube/meta.js";
import type { PodSpec } from "../../kube/pod-spec.js";
import { isFields } from "../../kube/redaction/allow-list.js";
import { isBestEffort } from "../../kube/resources.js";
import type { Toleration } from "../../kube/taints.js";
import { sameValue } from "../../kube/template-identity.js";
import type { Cluster } from "../cluster/cluster.js";
import type { ObservedNamespace } from "../cluster/observation.js";
import type { Draft } from "./draft.js";
import { managedService } from "./managed-service.js";
import type { Problem } from "./problem.js";
import { observedTemplateOf } from "../cluster/observed-origin.js";

export const NODE_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector";
export const DEFAULT_TOLERATIONS = "scheduler.alpha.kubernetes.io/defaultTolerations";
export const TOLERATIONS_WHITELIST = "scheduler.alpha.kubernetes.io/tolerationsWhitelist";

const MEMORY_PRESSURE = { key: "node.kubernetes.io/memory-pressure", operator: "Exists", effect: "NoSchedule" };

const annotationOf = (namespace: KubeObject | undefined, key: string): string =>
  labelOf(namespace?.metadata.annotations, key) ?? "";

function selectorIn(text: string): [key: string, value: string][] {
  return [...text.matchAll(/([^=,\s]+)\s*=\s*([^=,\s]*)/g)].map(([, key, value]) => [key!, value!]);
}

export function tolerationsIn(text: string): Toleration[] {
  if (text === "") return [];
  try {
    return (JSON.parse(text) as unknown[]).filter(isFields);
  } catch {
    return [];
  }
}

/** From isSuperset in pkg/util/tolerations. */
function covers(wide: Toleration, it: Toleration): boolean {
  const seconds = wide.effect === "NoExecute" ? (wide.tolerationSeconds ?? Infinity) : Infinity;
  return (
    sameValue(wide, it) ||
    (((wide.key ?? "") === (it.key ?? "") || (!wide.key && wide.operator === "Exists")) &&
      (!wide.effect || wide.effect === it.effect) &&
      (it.tolerationSeconds ?? Infinity) <= seconds &&
      (wide.operator === "Exists" || (it.operator === "Equal" && (it.value ?? "") === (wide.value ?? ""))))
  );
}

const tolerates = ({ tolerations = [] }: PodSpec, wanted: Toleration): boolean =>
  tolerations.some((it) => covers(it, wanted));

/** For each plugin, whether a pod has all that the plugin would add in its namespace. */
const PLUGINS = {
  PodNodeSelector: (spec: PodSpec, namespace?: KubeObject) =>
    selectorIn(annotationOf(namespace, NODE_SELECTOR)).every(
      ([key, value]) => labelOf(spec.nodeSelector, key) === value,
    ),
  PodTolerationRestriction: (spec: PodSpec, namespace?: KubeObject) =>
    tolerationsIn(annotationOf(namespace, DEFAULT_TOLERATIONS)).every((it) => tolerates(spec, it)),
};

type PluginName = keyof typeof PLUGINS;

/** `on` if a live pod got what its template lacks, `off` if pods lack it. */
function evidenceIn(seen: ObservedNamespace): Record<PluginName, Set<"on" | "off">> {
  const shapes = seen.samples.map(({ shape }) => shape);
  const of = (hasAll: (typeof PLUGINS)[PluginName]): Set<"on" | "off"> =>
    new Set(
      shapes.flatMap((shape) => {
        if (!hasAll(shape.spec, seen.namespace)) return ["off" as const];
        const template = observedTemplateOf(seen, shape);
        return template && !hasAll(template.spec, seen.namespace) ? ["on" as const] : [];
      }),
    );
  return {
    PodNodeSelector: of(PLUGINS.PodNodeSelector),
    PodTolerationRestriction: of(PLUGINS.PodTolerationRestriction),
  };
}

/** Undefined if nothing shows it. Pods that lack the addition may only be older than the annotation, so `on` wins. */
function isEnabled(cluster: Cluster, plugin: PluginName): boolean | undefined {
  const service = managedService(cluster);
  if (service === "AKS") return true;
  const signs = cluster.objects
    .list("Namespace")
    .filter((namespace) => !PLUGINS[plugin]({ containers: [] }, namespace))
    .flatMap(({ metadata }) => [...cluster.observed().about(metadata.name, evidenceIn)[plugin]]);
  return signs.includes("on") || (signs.length > 0 || service === "EKS" ? false : undefined);
}

/** Whether to act. If it would matter and nobody can tell, the pod gets a doubt. */
function acts({ cluster, namespace, doubts }: Draft, plugin: PluginName, annotation: string): boolean {
  const isOn = isEnabled(cluster, plugin);
  if (isOn === undefined)
    doubts.push(`namespace ${namespace} has ${annotation}, and no live pod shows whether ${plugin} is on`);
  return isOn ?? false;
}

const homeOf = ({ cluster, namespace }: Draft): KubeObject | undefined =>
  cluster.objects.get("Namespace", undefined, namespace);

export function applyNamespaceSelector(draft: Draft): Problem[] {
  const { spec, namespace } = draft;
  const home = homeOf(draft);
  if (PLUGINS.PodNodeSelector(spec, home) || !acts(draft, "PodNodeSelector", NODE_SELECTOR)) return [];
  for (const [key, value] of selectorIn(annotationOf(home, NODE_SELECTOR))) {
    const written = labelOf(spec.nodeSelector, key);
    const path = ["spec", "nodeSelector", key];
    if (written !== undefined && written !== value) {
      const message = `the pod selects ${key}=${written}, but namespace ${namespace} selects ${key}=${value}`;
      return [{ by: "PodNodeSelector", source: idOf(home!), path, message }];
    }
    if (written === undefined) draft.defaulted.push({ path, from: idOf(home!) });
    spec.nodeSelector = { ...spec.nodeSelector, [key]: value };
  }
  return [];
}

export function addNamespaceTolerations(draft: Draft): void {
  const { spec, cluster } = draft;
  const home = homeOf(draft);
  const isOn = PLUGINS.PodTolerationRestriction(spec, home)
    ? managedService(cluster) === "AKS"
    : acts(draft, "PodTolerationRestriction", DEFAULT_TOLERATIONS);
  if (!isOn) return;
  const added = [
    ...tolerationsIn(annotationOf(home, DEFAULT_TOLERATIONS)),
    ...(isBestEffort(spec) ? [] : [MEMORY_PRESSURE]),
  ];
  spec.tolerations = [...(spec.tolerations ?? []), ...added.filter((it) => !tolerates(spec, it))];
}

export function checkTolerationsWhitelist(draft: Draft): Problem[] {
  const home = homeOf(draft);
  const allowed = { containers: [], tolerations: tolerationsIn(annotationOf(home, TOLERATIONS_WHITELIST)) };
  const at =
    allowed.tolerations.length > 0 ? (draft.spec.tolerations ?? []).findIndex((it) => !tolerates(allowed, it)) : -1;
  if (at < 0 || !acts(draft, "PodTolerationRestriction", TOLERATIONS_WHITELIST)) return [];
  const message = `the tolerationsWhitelist of namespace ${draft.namespace} does not allow the toleration of ${draft.spec.tolerations![at]!.key ?? "every taint"}`;
  return [{ by: "PodTolerationRestriction", source: idOf(home!), path: ["spec", "tolerations", at], message }];
}
