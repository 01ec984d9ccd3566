import { stableJson } from "../util/hash.js";
import type { PodTemplate } from "./pod-spec.js";
import { parseQuantity, type Quantity } from "./quantity.js";
import { ROLLOUT_HASH_LABEL, TEMPLATE_HASH_LABEL } from "./workloads.js";
import { extended } from "../util/extended.js";

/** A field with this value is stored just as one that is left out. */
const IMPLIED = new Map<string, unknown>(
  Object.entries({
    apiVersion: "v1",
    chapAuthDiscovery: false,
    chapAuthSession: false,
    defaultMode: 0o644,
    divisor: "0",
    dnsPolicy: "ClusterFirst",
    expirationSeconds: 3600,
    failureThreshold: 3,
    hostIPC: false,
    hostNetwork: false,
    hostPID: false,
    hostPort: 0,
    initialDelaySeconds: 0,
    partition: 0,
    path: "/",
    periodSeconds: 10,
    protocol: "TCP",
    readOnly: false,
    restartPolicy: "Always",
    schedulerName: "default-scheduler",
    scheme: "HTTP",
    sslEnabled: false,
    stdin: false,
    stdinOnce: false,
    successThreshold: 1,
    terminationGracePeriodSeconds: 30,
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
    timeoutSeconds: 1,
    tty: false,
    volumeMode: "Filesystem",
  }),
);
const ZERO_IS_DEFAULT = new Set(["failureThreshold", "periodSeconds", "successThreshold", "timeoutSeconds"]);
const QUANTITY_MAPS = new Set(["requests", "limits", "overhead"]);
const QUANTITIES = new Set(["sizeLimit", "divisor"]);
const STRING_MAPS = new Set(["labels", "annotations", "nodeSelector", "matchLabels", "volumeAttributes"]);
// Empty and absent differ here: an empty selector matches everything.
const MEANINGFUL_WHEN_EMPTY = new Set(["labelSelector", "namespaceSelector"]);

export function impliedPullPolicy(image: unknown): string {
  return typeof image === "string" && /@|:(?!latest$)[^/:]+$/.test(image) && !/:latest@/.test(image)
    ? "IfNotPresent"
    : "Always";
}

function isImplied(key: string, parent: Record<string, unknown>): boolean {
  if (key === "imagePullPolicy") return parent[key] === impliedPullPolicy(parent.image);
  // On a container, Always makes a sidecar.
  if (key === "restartPolicy" && !("containers" in parent)) return false;
  if (parent[key] === 0 && ZERO_IS_DEFAULT.has(key)) return true;
  return key === "creationTimestamp" || key === "serviceAccount" || IMPLIED.get(key) === parent[key];
}

/** The value as the API server compares it: quantities by amount, and without defaults or empty parts. */
export function canonical(value: unknown, field = ""): unknown {
  if (QUANTITIES.has(field)) return String(parseQuantity(value as Quantity));
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => canonical(item) ?? "") : undefined;
  if (value === null || typeof value !== "object") return value === "" || value === null ? undefined : value;
  const record = value as Record<string, unknown>;
  const [isStrings, isQuantities] = [STRING_MAPS.has(field), QUANTITY_MAPS.has(field)];
  const entries: [string, unknown][] = [];
  for (const key of Object.keys(record)) {
    let kept = record[key];
    if (isQuantities) kept = String(parseQuantity(kept as Quantity));
    else if (!isStrings && kept !== undefined) kept = isImplied(key, record) ? undefined : canonical(kept, key);
    if (kept !== undefined) entries.push([key, kept]);
  }
  return entries.length > 0 || MEANINGFUL_WHEN_EMPTY.has(field) ? Object.fromEntries(entries) : undefined;
}

export function sameValue(a: unknown, b: unknown, field = ""): boolean {
  return a === b || stableJson(canonical(a, field)) === stableJson(canonical(b, field));
}

const identities = new WeakMap<PodTemplate, string>();

/** Equal for two templates exactly when replacing one by the other starts no rollout. */
export function templateIdentity(template: PodTemplate): string {
  let identity = identities.get(template);
  if (identity === undefined) {
    const labels = extended(template.metadata?.labels, {
      [TEMPLATE_HASH_LABEL]: undefined,
      [ROLLOUT_HASH_LABEL]: undefined,
    });
    const { serviceAccount, serviceAccountName = serviceAccount } = template.spec;
    const spec = extended(template.spec, { serviceAccountName });
    identity = stableJson(canonical({ metadata: { ...template.metadata, labels }, spec })) ?? "";
    identities.set(template, identity);
  }
  return identity;
}

/** Equal to the letter, but for the field `ignored`. Far cheaper than `templateIdentity`, and true of most pairs. */
export function isCopy(a: unknown, b: unknown, ignored?: string): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
  if (Array.isArray(a) || Array.isArray(b))
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((it, at) => isCopy(it, b[at]));
  const left = a as Record<string, unknown>;
  const right = b as Record<string, unknown>;
  for (const key in left) if (key !== ignored && !isCopy(left[key], right[key])) return false;
  for (const key in right) if (key !== ignored && !(key in left)) return false;
  return true;
}

function isRevisionCopy(a: PodTemplate, b: PodTemplate): boolean {
  return (
    isCopy(a.spec, b.spec) &&
    isCopy(a.metadata, b.metadata, "labels") &&
    isCopy(a.metadata?.labels, b.metadata?.labels, TEMPLATE_HASH_LABEL)
  );
}

const copies = new WeakMap<PodTemplate, PodTemplate>();

export function sameTemplate(a: PodTemplate, b: PodTemplate): boolean {
  if (copies.get(a) === b) return true;
  const same =
    (!(identities.has(a) && identities.has(b)) && isRevisionCopy(a, b)) || templateIdentity(a) === templateIdentity(b);
  if (same) copies.set(a, b);
  return same;
}
