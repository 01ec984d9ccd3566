export type Labels = Readonly<Record<string, string>>;

/** The way from an object's root to one of its fields. */
export type Path = readonly (string | number)[];

export interface OwnerReference {
  apiVersion?: string;
  kind: string;
  name: string;
  uid?: string;
  controller?: boolean;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  generateName?: string;
  uid?: string;
  generation?: number;
  labels?: Labels;
  annotations?: Labels;
  ownerReferences?: OwnerReference[];
  creationTimestamp?: string;
  deletionTimestamp?: string;
  finalizers?: string[];
  managedFields?: { manager?: string; operation?: string; subresource?: string; time?: string; fieldsV1?: unknown }[];
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export const HOSTNAME_LABEL = "kubernetes.io/hostname";
export const ZONE_LABEL = "topology.kubernetes.io/zone";

/** `Kind/namespace/name`, or `Kind/name` without a namespace. */
export function objectId(kind: string, namespace: string | undefined, name: string): string {
  return namespace ? `${kind}/${namespace}/${name}` : `${kind}/${name}`;
}

export function idOf(object: KubeObject): string {
  return objectId(object.kind, object.metadata.namespace, object.metadata.name);
}

export function parseId(id: string): { kind: string; namespace?: string; name: string } {
  const [kind = "", second = "", third] = id.split("/");
  return third === undefined ? { kind, name: second } : { kind, namespace: second, name: third };
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
}

/** The kind as a manifest has it, without the group that `storedKind` may have added. */
export function writtenKind(kind: string): string {
  return kind.split(".")[0]!;
}

export function controllerOf(metadata: Partial<ObjectMeta>): OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.controller);
}

/** A label may be named `constructor`, so a plain lookup is not enough. */
export function labelOf(labels: Labels | undefined, key: string): string | undefined {
  const value = labels?.[key];
  return typeof value === "string" ? value : undefined;
}

export function formatLabels(labels: Labels): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(",");
}

/** As the API server prints it: `spec.containers[0].name`. */
export function formatPath(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index ? `.${step}` : step)).join("");
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const step of path) value = (value as Record<string | number, unknown> | undefined)?.[step];
  return value;
}

/** A copy that shares all but the way to `path`. */
export function withValueAt<T>(root: T, [step, ...rest]: Path, value: unknown): T {
  if (step === undefined) return value as T;
  const inner = withValueAt(valueAt(root, [step]), rest, value);
  return (Array.isArray(root) ? Object.assign([...root], { [step]: inner }) : { ...root, [step]: inner }) as T;
}

/** Milliseconds since the epoch; undefined for a missing or unreadable timestamp. */
export function timeOf(timestamp: string | undefined): number | undefined {
  const time = timestamp ? Date.parse(timestamp) : NaN;
  return Number.isNaN(time) ? undefined : time;
}

/** Byte order, as Go sorts, and the same in every locale. */
export function compareText(a: string, b: string): number {
  return a === b ? 0 : a < b ? -1 : 1;
}
