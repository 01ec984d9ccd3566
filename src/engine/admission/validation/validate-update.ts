// The fields that cannot change once an object exists, as in the Validate*Update functions of pkg/apis/*/validation.
import { formatPath, valueAt, withValueAt, type KubeObject, type Path } from "../../../kube/meta.js";
import { milliOf } from "../../../kube/quantity.js";
import { kept, type Keep } from "../../../kube/redaction/allow-list.js";
import {
  CLASS_PARAMETERS,
  POD_SPEC,
  TEMPLATE_METADATA,
  VOLUME_SOURCE,
  WITHHELD_FIELD,
} from "../../../kube/redaction/kept-pod-fields.js";
import { WITHHELD_TEXT } from "../../../kube/redaction/kept-text.js";
import { isComplete } from "../../../kube/redaction/withheld.js";
import type { Release } from "../../../kube/release.js";
import { isExtended } from "../../../kube/resources.js";
import { NOT_READY_TAINT, UNREACHABLE_TAINT, type Toleration } from "../../../kube/taints.js";
import { canonical, sameValue } from "../../../kube/template-identity.js";
import type { Problem } from "../problem.js";
import { asStored, markEmpty } from "./as-stored.js";
import type { Value } from "./checks.js";
import { VOLUME_SOURCE_FIELDS } from "./storage.js";

interface Update {
  live: Value;
  next: Value;
  release: Release;
}

interface Immutable {
  /** What the API server stores when the field is left out. */
  default?: unknown;
  /** Whether this update may change the field after all. */
  unless?: (update: Update, before: Value, after: Value) => unknown;
  /** The part of the value that is fixed. */
  part?: (value: Value, update: Update) => unknown;
  /** Ends the sentence that starts with the field. */
  rule?: string;
}

const FIXED: Immutable = {};
const ONCE_SET: Immutable = { unless: (_, before) => !before };
/** A snapshot may have left the field out. */
const isWithheld = ({ live }: Update, before: unknown): boolean => before === undefined && !isComplete(live);

/** As much of the value as the live object can be trusted to have. */
const comparable = (value: Value, keep: Keep, live: KubeObject): Value =>
  isComplete(live) ? value : kept(value, keep);

/** @param fields Apart by spaces, each written like `affinity.nodeAffinity`. */
function without(value: Value, fields: string): Value {
  return fields.split(" ").reduce((rest, field) => withValueAt(rest, field.split("."), undefined), value);
}

function withoutInContainers(spec: Value, field: string): Value {
  const strip = (containers?: Value[]): unknown => containers?.map((it) => without(it, field));
  return { ...spec, containers: strip(spec.containers), initContainers: strip(spec.initContainers) };
}

/** Every item of `part` is in `whole`. */
const isWithin = (part: unknown[] = [], whole: unknown[] = []): boolean =>
  part.every((item) => whole.some((other) => sameValue(item, other)));

/** What is fixed of a Job's template. A suspended Job can still be steered. */
function jobTemplate(template: Value, { live: { spec, status }, release: { gates } }: Update): unknown {
  const isStopped = status?.conditions?.some((it: Value) => it.type === "Suspended" && it.status === "True");
  const isIdle = spec.suspend && (!status?.startTime || isStopped) && !status?.active;
  const isSteerable = gates.MutableSchedulingDirectivesForSuspendedJobs ? isIdle : spec.suspend && !status?.startTime;
  const rest = isSteerable
    ? without(template, "metadata spec.nodeSelector spec.affinity.nodeAffinity spec.tolerations spec.schedulingGates")
    : template;
  const isResizable = gates.MutablePodResourcesForSuspendedJobs && isIdle;
  return isResizable ? { spec: withoutInContainers(rest.spec, "resources") } : rest;
}

function podSpec(spec: Value, { live }: Update): unknown {
  const known = hasWithheldFields(live.spec) ? spec : comparable(spec, POD_SPEC, live);
  // The table has rules of their own for these, and admission sets the priority again when an update leaves it out.
  const own = "activeDeadlineSeconds tolerations schedulingGates nodeSelector affinity.nodeAffinity";
  return withoutInContainers(without(known, `${own} priority preemptionPolicy`), "image");
}

const hasWithheldFields = (spec: Value): boolean => !sameValue(spec, kept(spec, POD_SPEC));
const isGated = ({ live }: Update): boolean => live.spec.schedulingGates?.length > 0;

/** Admission adds these to an update as it does to a new pod. */
const isAddedAgain = ({ key = "", operator }: Toleration): boolean =>
  key === NOT_READY_TAINT || key === UNREACHABLE_TAINT || (operator === "Exists" && isExtended(key));

function onlyNarrows(before: Value, after: Value): boolean {
  const [old = [], now = []] = [before, after].map(
    (it) => it?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
  );
  const startsWith = (all: unknown[] = [], start: unknown[] = []): boolean =>
    sameValue(all.slice(0, start.length), start);
  // An empty term matches no node, so to add to it is to widen it.
  const isKept = (term: Value, at: number): boolean =>
    sameValue(term, undefined)
      ? sameValue(now[at], undefined)
      : ["matchExpressions", "matchFields"].every((field) => startsWith(now[at][field], term[field]));
  return old.length === 0 || (old.length === now.length && old.every(isKept));
}

const isBound = ({ live }: Update): boolean => live.status?.phase === "Bound";
const hasType = ({ live, next }: Update, type: string): boolean[] => [live, next].map((it) => it.spec?.type === type);
/** The API server keeps what it allocated when an update leaves it out. */
const ALLOCATED: Immutable = {
  unless: (update, before, after) => !before || !after || hasType(update, "ExternalName").includes(true),
};
const SELECTOR = { "spec.selector": FIXED };

const IMMUTABLE: Record<string, Record<string, Immutable>> = {
  Deployment: SELECTOR,
  ReplicaSet: SELECTOR,
  DaemonSet: SELECTOR,
  StatefulSet: {
    ...SELECTOR,
    "spec.serviceName": FIXED,
    "spec.podManagementPolicy": { default: "OrderedReady" },
    "spec.revisionHistoryLimit": {
      default: 10,
      unless: (update, before) => update.release.statefulSetHistoryLimitIsMutable || isWithheld(update, before),
    },
    "spec.volumeClaimTemplates": {
      part: (templates: Value[] | undefined, { live }) =>
        templates?.map(({ metadata, spec }) => ({
          metadata: comparable(metadata, TEMPLATE_METADATA, live),
          spec,
        })),
    },
  },
  Job: {
    ...SELECTOR,
    "spec.template": { part: jobTemplate },
    "spec.completions": {
      unless: ({ next: { spec } }, _, after) => spec.completionMode === "Indexed" && after === (spec.parallelism ?? 1),
    },
    "spec.completionMode": { default: "NonIndexed" },
    "spec.podFailurePolicy": {
      part: (policy) =>
        policy && {
          ...policy,
          rules: policy.rules?.map((rule: Value) => ({
            ...rule,
            onPodConditions: rule.onPodConditions?.map((it: Value) => ({ ...it, status: it.status || "True" })),
          })),
        },
    },
    "spec.backoffLimitPerIndex": FIXED,
    "spec.managedBy": FIXED,
    "spec.successPolicy": { unless: isWithheld },
  },
  Pod: {
    spec: { part: podSpec },
    "spec.priority": { unless: (_, before, after) => before === undefined || after === undefined },
    "spec.preemptionPolicy": { unless: (_, before, after) => !before || !after },
    "spec.activeDeadlineSeconds": {
      unless: (_, before = Infinity, after) => after <= before,
      rule: "can only go down",
    },
    "spec.schedulingGates": { unless: (_, before, after) => isWithin(after, before), rule: "can only be removed" },
    "spec.tolerations": {
      unless: (_, before: Toleration[] = [], after: Toleration[] = []) => {
        const [old, now] = [before.filter((it) => !isAddedAgain(it)), after].map((all) =>
          all.map((it) => without(it, "tolerationSeconds")),
        );
        return isWithin(old, now);
      },
      rule: "can only be added to",
    },
    "spec.nodeSelector": {
      unless: (update, before = {}, after = {}) =>
        isGated(update) && isWithin(Object.entries(before), Object.entries(after)),
    },
    "spec.affinity.nodeAffinity": { unless: (update, before, after) => isGated(update) && onlyNarrows(before, after) },
  },
  Service: {
    "spec.clusterIP": ALLOCATED,
    "spec.healthCheckNodePort": ALLOCATED,
    "spec.ipFamilies": {
      part: (families) => families?.slice(0, 1),
      unless: (update, before, after) =>
        ALLOCATED.unless!(update, before, after) || update.live.spec.clusterIP === "None",
    },
    "spec.loadBalancerClass": { unless: (update) => hasType(update, "LoadBalancer").includes(false) },
  },
  PersistentVolumeClaim: {
    spec: {
      part: (spec) =>
        without(
          spec,
          "volumeName storageClassName volumeAttributesClassName resources.requests.storage dataSource dataSourceRef",
        ),
    },
    "spec.volumeName": ONCE_SET,
    "spec.storageClassName": { unless: (_, before) => before === undefined },
    // The server drops a data source of a kind that it does not know.
    "spec.dataSource": { unless: (_, __, after) => !["PersistentVolumeClaim", "VolumeSnapshot"].includes(after?.kind) },
    "spec.volumeAttributesClassName": { unless: (it) => isBound(it) || !it.release.gates.VolumeAttributesClass },
    "spec.resources.requests.storage": {
      unless: (update, before, after) => {
        const { release, live } = update;
        const floor = release.gates.RecoverVolumeExpansionFailure ? live.status?.capacity?.storage : undefined;
        const [old, now] = [milliOf(before), milliOf(after)];
        return now === old || (isBound(update) && (now > old || now > milliOf(floor ?? before)));
      },
      rule: "can only grow, and only while the claim is bound",
    },
  },
  PersistentVolume: {
    ...Object.fromEntries(
      VOLUME_SOURCE_FIELDS.map((field): [string, Immutable] => [
        `spec.${field}`,
        {
          // A secret for expansion can be added, but not changed.
          part: (source, { live }) => {
            const known = source && comparable(source, VOLUME_SOURCE, live);
            return live.spec.csi?.controllerExpandSecretRef
              ? known
              : known && without(known, "controllerExpandSecretRef");
          },
        },
      ]),
    ),
    "spec.volumeMode": { default: "Filesystem" },
    "spec.volumeAttributesClassName": {
      unless: ({ release }, _, after) => after !== undefined || !release.gates.VolumeAttributesClass,
      rule: "cannot be removed",
    },
    "spec.nodeAffinity": { unless: ({ release }, before) => !before || release.gates.MutablePVNodeAffinity },
  },
  StorageClass: {
    provisioner: FIXED,
    parameters: { part: (given, { live }) => comparable(given, CLASS_PARAMETERS, live), unless: isWithheld },
    reclaimPolicy: { default: "Delete" },
    volumeBindingMode: { default: "Immediate" },
  },
  CSIDriver: {
    "spec.attachRequired": { default: true },
    "spec.volumeLifecycleModes": { default: ["Persistent"], unless: isWithheld },
  },
  PriorityClass: { value: { default: 0 }, preemptionPolicy: { default: "PreemptLowerPriority" } },
  RuntimeClass: { handler: FIXED },
  ResourceQuota: { "spec.scopes": { part: (scopes: string[] = []) => [...new Set(scopes)].sort() } },
};

/** The deepest field of the new value that holds all of the difference. */
function differenceAt(before: Value, after: Value): Path {
  if (typeof before !== "object" || typeof after !== "object" || before.length !== after.length) return [];
  const keys = Object.keys({ ...before, ...after }).filter((key) => !isEqual(before[key], after[key]));
  const [key] = keys;
  if (key === undefined || keys.length > 1) return [];
  return [Array.isArray(after) ? Number(key) : key, ...differenceAt(before[key], after[key])];
}

/** A text that a snapshot withholds may be any text. */
function isEqual(before: Value, after: Value): boolean {
  if (before === after || (before === WITHHELD_TEXT && typeof after === "string")) return true;
  if (typeof before !== "object" || typeof after !== "object") return false;
  return Object.keys({ ...before, ...after }).every((key) => isEqual(before[key], after[key]));
}

export function validateUpdate(stored: KubeObject, given: KubeObject, release: Release): Problem[] {
  const [live, next] = [asStored(stored, release), asStored(given, release)];
  const update = { live, next, release };
  return Object.entries(IMMUTABLE[live.kind] ?? {}).flatMap(([field, { part, unless, rule, ...fixed }]) => {
    const at = field.split(".");
    const [before, after] = [valueAt(live, at), valueAt(next, at)];
    const [old, now] = [before, after]
      .map((value) => (isComplete(live) ? markEmpty(value, at.at(-1)!) : value))
      .map((value) => canonical(part ? part(value, update) : value, at.at(-1)) ?? fixed.default);
    if (isEqual(old, now) || unless?.(update, before, after)) return [];
    const inner = rule || field.endsWith("elector") ? [] : differenceAt(old, now);
    const path = [...at, ...inner.filter((step) => step !== WITHHELD_FIELD)];
    const message = `${formatPath(path)} ${rule ?? `cannot change once the ${live.kind} exists`}`;
    return [{ by: "immutable", path, message }];
  });
}
