import { isFields, type Fields } from "./redaction/allow-list.js";
import { appliedOnServer, isAtomicMap } from "./field-owners.js";
import { valueAt, type KubeObject, type Path } from "./meta.js";
import { templatePathOf } from "./workloads.js";

export const LAST_APPLIED_ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration";

/** Marks a last-applied record that berth made from `managedFields`. */
const SERVER_SIDE_ANNOTATION = "berth.dev/applied-server-side";

/** Set by tools that keep their own record out of berth's sight, and remove what a manifest stops setting. */
const DEPLOYER_MARKS = [
  "meta.helm.sh/release-name",
  "kustomize.toolkit.fluxcd.io/name",
  "argocd.argoproj.io/tracking-id",
];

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

/** The server fills in nothing here, so what the author's record lacks belongs to others. */
const SHARED_MAPS = /^((node|pod|podAnti)Affinity|affinity|resources|requests|limits|labels)$/;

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

/** Gives an object that was applied on the server side the record that a client-side apply would have left. */
export function withServerSideRecord<T extends KubeObject>(live: T): T {
  const applied = appliedOnServer(live);
  if (!applied) return live;
  const record = { [LAST_APPLIED_ANNOTATION]: JSON.stringify(applied), [SERVER_SIDE_ANNOTATION]: "true" };
  return { ...live, metadata: { ...live.metadata, annotations: { ...live.metadata.annotations, ...record } } };
}

export const isServerSide = (live: KubeObject): boolean =>
  live.metadata.annotations?.[SERVER_SIDE_ANNOTATION] !== undefined;

/** The live object after `kubectl apply`: what the last apply set and this one omits goes; the rest stays. */
export function mergeApplied<T extends KubeObject>(live: T, manifest: T, nulls: readonly Path[] = []): T {
  const previous = lastApplied(live);
  // An explicit null deletes a field whoever set it.
  for (const path of nulls) markAsSet(previous, manifest, path);
  const merged = merge(previous, manifest, live, "", live) as T;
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

/** Whether a tool deploys the object that may remove fields which berth takes to stay. */
export function hasUnseenRecord(live: KubeObject): boolean {
  return hasDeployer(live) && !lastAppliedOf(live);
}

export function hasDeployer({ metadata: { annotations, labels } }: KubeObject): boolean {
  return DEPLOYER_MARKS.some((mark) => annotations?.[mark] ?? labels?.[mark]);
}

function lastApplied(live: KubeObject): Fields {
  const recorded = lastAppliedOf(live);
  if (recorded) return { ...recorded };
  const previous: Fields = {};
  const templatePath = templatePathOf(live);
  if (templatePath?.length && hasUnseenRecord(live)) {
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

/** Whether the manifest's map takes the place of the live one, with no merging. */
function replaces(wanted: Fields, live: Fields, field: string, root: KubeObject): boolean {
  if (isServerSide(root)) return isAtomicMap(field);
  if (root.kind === "PodDisruptionBudget" && field === "selector") return true;
  // These hold one of several alternatives, so naming a new one drops the old.
  return (
    (field === "strategy" || field === "volumes") &&
    Object.entries(wanted).some(([key, value]) => (key === "type" ? value !== live.type : !Object.hasOwn(live, key)))
  );
}

/** Undefined for a list that is replaced whole. */
export function mergeKeysOf(field: string, root: KubeObject, versions: unknown[] = []): string[] | undefined {
  const keys = ["NetworkPolicy", "EndpointSlice"].includes(root.kind) ? undefined : MERGE_KEYS.get(field);
  if (!keys || isServerSide(root)) return keys;
  // kubectl has no merge keys for a custom resource.
  if (/\..*(?<!\.k8s\.io)\//.test(root.apiVersion)) return undefined;
  if (keys.length === 1) return keys;
  // It also knows only the first key of a pair. Its result for items that share that key is not modelled.
  const first = keys.slice(0, -1);
  const isUnique = (list: unknown): boolean =>
    !Array.isArray(list) ||
    new Set(list.map((item) => first.map((key) => valueAt(item, [key])).join())).size === list.length;
  return versions.every(isUnique) ? first : keys;
}

const isFromSnapshot = (live: KubeObject): boolean =>
  valueAt(live, ["metadata", "resourceVersion"]) === undefined && lastAppliedOf(live) !== undefined;

function merge(previous: unknown, wanted: unknown, live: unknown, field: string, root: KubeObject): unknown {
  if (Array.isArray(wanted)) {
    // A snapshot withholds these lists, so kubectl may well find them there and fold their repeated items.
    const isUnseen = !live && /^volume(Mounts|Devices)$/.test(field) && isFromSnapshot(root);
    const [before, stored] = isUnseen ? [[], []] : [previous, live];
    const keys = Array.isArray(stored) && mergeKeysOf(field, root, [before, wanted, stored]);
    return keys ? mergeList(before, wanted, stored, keys, field, root) : wanted;
  }
  if (!isFields(wanted) || !isFields(live) || replaces(wanted, live, field, root)) return wanted;
  const before = isFields(previous) ? previous : {};
  const kept = Object.entries(live).filter(([key]) => !Object.hasOwn(before, key) || before[key] === undefined);
  const set = Object.entries(wanted).map(([key, value]) => [key, merge(before[key], value, live[key], key, root)]);
  // kubectl's own record is never in the manifest, and annotations that others added outlive a dropped block.
  if (field === "metadata" && !wanted.annotations && isFields(live.annotations)) {
    set.push(["annotations", merge(before.annotations, {}, live.annotations, "annotations", root)]);
  }
  // A server-side apply drops only the author's own part of a block.
  for (const key of isServerSide(root) ? Object.keys(before) : []) {
    if (key in wanted || !SHARED_MAPS.test(key) || !isFields(before[key]) || !isFields(live[key])) continue;
    const rest = merge(before[key], {}, live[key], key, root) as Fields;
    if (Object.keys(rest).length > 0) set.push([key, rest]);
  }
  return Object.fromEntries([...kept, ...set]);
}

function mergeList(
  previous: unknown,
  wanted: unknown[],
  live: unknown[],
  keys: string[],
  field: string,
  root: KubeObject,
): unknown[] {
  const nameOf = (item: unknown): string =>
    keys.map((key) => (isFields(item) ? (item[key] ?? (key === "protocol" ? "TCP" : "")) : "")).join(" ");
  const twinIn = (list: unknown, item: unknown): unknown =>
    Array.isArray(list) ? list.find((other) => nameOf(other) === nameOf(item)) : undefined;
  const placeOf = (item: unknown): number => live.indexOf(twinIn(live, item));
  const others = live.filter((item) => !twinIn(wanted, item) && !twinIn(previous, item));
  const merged: unknown[] = [];
  for (const item of wanted) {
    // An item that only the live object has keeps its place, as mergeSortedSlice in strategicpatch has it.
    while (others.length > 0 && placeOf(others[0]) < placeOf(item)) merged.push(others.shift());
    // kubectl's patch folds a repeated item into the first, unless the live list repeats it too. It ignores protocols.
    const isRepeat = (other: unknown): boolean =>
      keys.every((key) => key === "protocol" || valueAt(other, [key]) === valueAt(item, [key]));
    const isFolded = Array.isArray(previous) && !isServerSide(root) && live.filter(isRepeat).length < 2;
    const at = isFolded ? merged.findIndex(isRepeat) : -1;
    if (at >= 0) merged[at] = merge(undefined, item, merged[at], "", root);
    else merged.push(merge(twinIn(previous, item), item, twinIn(live, item), field, root));
  }
  return [...merged, ...others];
}
