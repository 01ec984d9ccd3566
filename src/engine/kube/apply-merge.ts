import { isFields, type Fields } from "./allow-list.js";
import { valueAt, type KubeObject, type Path } from "./meta.js";
import { templatePathOf } from "./workloads.js";

export const LAST_APPLIED_ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration";

/** Lists that merge item by item, with the field that names an item. Any other list is replaced whole. */
const MERGE_KEYS = new Map(
  Object.entries({
    containers: ["name"],
    initContainers: ["name"],
    env: ["name"],
    volumes: ["name"],
    imagePullSecrets: ["name"],
    schedulingGates: ["name"],
    resourceClaims: ["name"],
    volumeMounts: ["mountPath"],
    volumeDevices: ["devicePath"],
    hostAliases: ["ip"],
    topologySpreadConstraints: ["topologyKey", "whenUnsatisfiable"],
    ports: ["containerPort", "port", "protocol"],
  }),
);

const PLACEMENT_FIELDS = [
  "nodeName",
  "nodeSelector",
  "affinity",
  "tolerations",
  "topologySpreadConstraints",
  "priorityClassName",
  "runtimeClassName",
  "schedulingGates",
];

/** The live object after `kubectl apply`: what the last apply set and this one omits goes; the rest stays. */
export function mergeApplied<T extends KubeObject>(live: T, manifest: T, nulls: readonly Path[] = []): T {
  const previous = lastApplied(live);
  // An explicit null deletes a field whoever set it.
  for (const path of nulls) markAsSet(previous, manifest, path);
  const merged = merge(previous, manifest, live, "", live.kind) as T;
  const annotations = { ...merged.metadata.annotations, [LAST_APPLIED_ANNOTATION]: JSON.stringify(manifest) };
  return { ...merged, metadata: { ...merged.metadata, annotations }, status: (live as T & Fields).status };
}

/** kubectl's record of the manifest that it last applied, if there is a usable one. */
export function lastAppliedOf(live: KubeObject): KubeObject | undefined {
  const recorded = live.metadata.annotations?.[LAST_APPLIED_ANNOTATION];
  try {
    const parsed: unknown = recorded && JSON.parse(recorded, (_, value: unknown) => value ?? undefined);
    return isFields(parsed) ? (parsed as Fields & KubeObject) : undefined;
  } catch {
    return undefined;
  }
}

function lastApplied(live: KubeObject): Fields {
  const recorded = lastAppliedOf(live);
  if (recorded) return { ...recorded };
  const previous: Fields = {};
  const templatePath = templatePathOf(live);
  const { annotations, labels } = live.metadata;
  // Helm and Flux keep their own records out of berth's sight, and remove what a manifest stops setting.
  const isManaged = annotations?.["meta.helm.sh/release-name"] ?? labels?.["kustomize.toolkit.fluxcd.io/name"];
  if (templatePath?.length && isManaged) {
    const spec = valueAt(live, [...templatePath, "spec"]) as Fields | undefined;
    const placement = Object.fromEntries(PLACEMENT_FIELDS.map((field) => [field, spec?.[field]]));
    return [...templatePath, "spec"].reduceRight<Fields>((inner, key) => ({ [key]: inner }), placement);
  }
  return previous;
}

function markAsSet(previous: Fields, manifest: unknown, path: Path): void {
  let holder: unknown = previous;
  for (const [depth, step] of path.entries()) {
    const last = depth === path.length - 1;
    if (Array.isArray(holder)) {
      // Items are matched by key, not by position, so a copy of the manifest's item stands for it.
      holder.unshift(structuredClone(valueAt(manifest, path.slice(0, depth + 1))));
      holder = holder[0];
    } else if (isFields(holder)) {
      holder = holder[step] ??= last ? true : typeof path[depth + 1] === "number" ? [] : {};
    }
  }
}

function merge(previous: unknown, wanted: unknown, live: unknown, field: string, kind: string): unknown {
  if (Array.isArray(wanted)) {
    const keys = kind === "NetworkPolicy" || kind === "EndpointSlice" ? undefined : MERGE_KEYS.get(field);
    return keys && Array.isArray(live) ? mergeList(previous, wanted, live, keys, field, kind) : wanted;
  }
  if (!isFields(wanted) || !isFields(live) || (kind === "PodDisruptionBudget" && field === "selector")) return wanted;
  const before = isFields(previous) ? previous : {};
  // These hold one of several alternatives, so naming a new one drops the old.
  const exclusive =
    (field === "strategy" || field === "volumes") &&
    Object.entries(wanted).some(([key, value]) => (key === "type" ? value !== live.type : !Object.hasOwn(live, key)));
  const kept = Object.entries(live).filter(
    ([key]) => !exclusive && (!Object.hasOwn(before, key) || before[key] === undefined),
  );
  const set = Object.entries(wanted).map(([key, value]) => [key, merge(before[key], value, live[key], key, kind)]);
  // kubectl's own record is never in the manifest, and annotations that others added outlive a dropped block.
  if (field === "metadata" && !wanted.annotations && isFields(live.annotations)) {
    set.push(["annotations", merge(before.annotations, {}, live.annotations, "annotations", kind)]);
  }
  return Object.fromEntries([...kept, ...set]);
}

function mergeList(
  previous: unknown,
  wanted: unknown[],
  live: unknown[],
  keys: string[],
  field: string,
  kind: string,
): unknown[] {
  const nameOf = (item: unknown): string =>
    keys.map((key) => (isFields(item) ? (item[key] ?? (key === "protocol" ? "TCP" : "")) : "")).join(" ");
  const twinIn = (list: unknown, item: unknown): unknown =>
    Array.isArray(list) ? list.find((other) => nameOf(other) === nameOf(item)) : undefined;
  return [
    ...wanted.map((item) => merge(twinIn(previous, item), item, twinIn(live, item), field, kind)),
    ...live.filter((item) => !twinIn(wanted, item) && !twinIn(previous, item)),
  ];
}
