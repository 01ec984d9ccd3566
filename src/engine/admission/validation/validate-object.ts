// Why the API server refuses an object for what it says, whatever else the cluster holds.
import { isModelled, kindInfo } from "../../../kube/kinds.js";
import { valueAt, type KubeObject } from "../../../kube/meta.js";
import type { PodSpec, PodTemplate, Volume } from "../../../kube/pod-spec.js";
import type { Release } from "../../../kube/release.js";
import { templatedKind } from "../../../kube/workload-kinds/index.js";
import { templatePathOf, type StatefulSet } from "../../../kube/workloads.js";
import { dropDisabledFields } from "../defaults.js";
import { invalid, type Problem } from "../problem.js";
import { AUTOSCALER } from "./autoscaler.js";
import { list, object, problemsOf, required, unlessZero, when, type Check } from "./checks.js";
import {
  annotations,
  dnsLabel,
  finalizers,
  labels,
  objectName,
  pathSegment,
  qualifiedName,
  quantitiesWithin,
  serviceName,
} from "./formats.js";
import { CRON_JOB, JOB } from "./jobs.js";
import { INGRESS, NETWORK_POLICY, SERVICE } from "./network.js";
import { fieldsTooNew } from "./newer-fields.js";
import { validatePod } from "./pod.js";
import { DISRUPTION_BUDGET, LIMIT_RANGE, PRIORITY_CLASS, RESOURCE_QUOTA, RUNTIME_CLASS } from "./policy.js";
import { CSI_DRIVER, PERSISTENT_VOLUME, STORAGE_CLASS } from "./storage.js";
import { CLAIM } from "./volumes.js";
import { DAEMON_SET, DEPLOYMENT, REPLICA_SET, REPLICATION_CONTROLLER, STATEFUL_SET } from "./workloads.js";
import { memoized } from "../../../util/memo.js";
import { copyOf } from "../../../util/copy-of.js";

const inSpec = (spec: Check): Check => object({ spec });

const KINDS: Record<string, Check> = {
  Namespace: when((_, { live }) => !live, inSpec(object({ finalizers }))),
  Deployment: inSpec(DEPLOYMENT),
  StatefulSet: inSpec(STATEFUL_SET),
  DaemonSet: inSpec(DAEMON_SET),
  ReplicaSet: inSpec(REPLICA_SET),
  ReplicationController: inSpec(REPLICATION_CONTROLLER),
  Job: JOB,
  CronJob: CRON_JOB,
  HorizontalPodAutoscaler: inSpec(AUTOSCALER),
  PodDisruptionBudget: inSpec(DISRUPTION_BUDGET),
  ResourceQuota: inSpec(RESOURCE_QUOTA),
  LimitRange: inSpec(LIMIT_RANGE),
  PriorityClass: PRIORITY_CLASS,
  RuntimeClass: RUNTIME_CLASS,
  Service: SERVICE,
  NetworkPolicy: inSpec(NETWORK_POLICY),
  Ingress: INGRESS,
  PersistentVolumeClaim: inSpec(CLAIM),
  PersistentVolume: inSpec(PERSISTENT_VOLUME),
  StorageClass: STORAGE_CLASS,
  CSIDriver: inSpec(CSI_DRIVER),
};

/** The name of any other kind is a DNS subdomain. */
const NAMES: Record<string, Check> = {
  Namespace: dnsLabel,
  StatefulSet: dnsLabel,
  Service: serviceName,
  PodDisruptionBudget: pathSegment,
};

function metadataOf(kind: string, isNew: boolean): Check {
  const takesAny = ["RuntimeClass", "PodDisruptionBudget"].includes(kind);
  const name = required(NAMES[kind] ?? objectName);
  const namespace = kindInfo(kind)?.namespaced ? { namespace: unlessZero(dnsLabel) } : undefined;
  return object({
    ...(isNew && { name, ...namespace }),
    labels,
    annotations,
    finalizers: takesAny ? list(qualifiedName) : finalizers,
  });
}

const metadataOfNew = memoized((kind: string) => metadataOf(kind, true));
const metadataOfUpdated = memoized((kind: string) => metadataOf(kind, false));

/** Paths start at the object's root. A new Pod's spec is left to `admit`. */
export function validateObject(object: KubeObject, release: Release, live?: KubeObject): Problem[] {
  if (!isModelled(object)) return [];
  const context = { release, live };
  const { kind } = object;
  const problems = [
    ...fieldsTooNew(object, release),
    ...problemsOf((live ? metadataOfUpdated : metadataOfNew)(kind), object.metadata, context, ["metadata"]),
    ...validateTemplate(object, release, live),
    ...(KINDS[kind] ? problemsOf(KINDS[kind], object, context) : []),
  ];
  return problems.length > 0 ? problems : unvalidatedQuantities(object, release);
}

/** The server must read a quantity even where it then drops it, or does not validate it. */
function unvalidatedQuantities(object: KubeObject, release: Release): Problem[] {
  const template = templatedKind(object.kind)?.custom ? undefined : templatePathOf(object.kind);
  if (!template) return [];
  const isSkipped = object.kind === "StatefulSet" && !release.statefulSetTemplatesValidated;
  if (!isSkipped && release.gates.PodLevelResources) return [];
  const path = isSkipped ? ["spec"] : [...template, "spec", "resources"];
  return problemsOf(quantitiesWithin, valueAt(object, path), { release }, path);
}

function validateTemplate(object: KubeObject, release: Release, live: KubeObject | undefined): Problem[] {
  const { kind } = object;
  const path = templatePathOf(kind);
  if (!path || templatedKind(kind)?.custom) return [];
  const template = valueAt(object, path) as Partial<PodTemplate> | undefined;
  if (!template?.spec?.containers)
    return [invalid([...path, "spec", "containers"], "a pod needs at least one container")];
  const hasEphemeral = valueAt(template.spec, ["ephemeralContainers", 0]) !== undefined;
  if (hasEphemeral && (kind === "Pod" ? !live : kind !== "StatefulSet" || release.statefulSetTemplatesValidated))
    return [
      invalid([...path, "spec", "ephemeralContainers"], "ephemeral containers can only be added to a running pod"),
    ];
  if (kind === "Pod" && !live) return [];
  const spec = copyOf(template.spec);
  dropDisabledFields(spec, release);
  if (kind === "StatefulSet") addIdentity(spec, object as StatefulSet);
  const problems = validatePod({ metadata: template.metadata, spec }, kind, release);
  const isSeen = ({ path: [part, field] }: Problem): boolean =>
    kind !== "StatefulSet" ||
    release.statefulSetTemplatesValidated ||
    part === "metadata" ||
    field === "restartPolicy" ||
    field === "activeDeadlineSeconds";
  return problems.filter(isSeen).map((it) => ({ ...it, path: [...path, ...it.path] }));
}

/** The controller names a StatefulSet's pods, and gives them a volume for each claim template. */
function addIdentity(spec: PodSpec, { spec: { volumeClaimTemplates = [] } }: StatefulSet): void {
  const claimed = new Set(volumeClaimTemplates.map(({ metadata }) => metadata?.name ?? ""));
  const volumeOf = (name: string): Volume => ({ name, persistentVolumeClaim: { claimName: "claim" } });
  const own = (spec.volumes ?? []).map((it) => (claimed.delete(it.name) ? volumeOf(it.name) : it));
  Object.assign(spec, { hostname: undefined, subdomain: undefined, volumes: [...own, ...[...claimed].map(volumeOf)] });
}
