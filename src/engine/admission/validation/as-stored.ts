// An object in the form in which the API server compares it with the live one: defaults in, disabled fields out.
import { valueAt, withValueAt, type KubeObject } from "../../../kube/meta.js";
import { containersOf } from "../../../kube/pod-spec.js";
import { WITHHELD_FIELD } from "../../../kube/redaction/kept-pod-fields.js";
import type { Gate, Release } from "../../../kube/release.js";
import { canonical, impliedPullPolicy, sameValue } from "../../../kube/template-identity.js";
import { templatePathOf } from "../../../kube/workloads.js";
import { dropDisabledFields, isDroppedLifecycle, isDroppedVolume } from "../defaults.js";
import type { Value } from "./checks.js";

/** Maps, and structs that the server writes whether or not they were given. */
const ALWAYS_THERE =
  /^(labels|annotations|nodeSelector|matchLabels|requests|limits|overhead|volumeAttributes|options|resources|metadata|status|emptyDir|preference)$/;

/** Texts that are pointers in Go and have no default, as `holder.field`. Those of a PersistentVolume's `csi` are none. */
const MAY_BE_EMPTY =
  /^(options\.value|(local|csi)\.fsType)$|\.(storageClassName|volumeAttributesClassName|apiGroup|reclaimPolicy)$/;

/** To the server, such a text or any other struct differs from none when it is empty, which `canonical` overlooks. */
export function markEmpty(value: Value, field: string, holder = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => markEmpty(item, field));
  if (value === "" && MAY_BE_EMPTY.test(`${holder}.${field}`)) return { [WITHHELD_FIELD]: "empty" };
  if (typeof value !== "object") return value;
  const isImplied = ([key, item]: [string, unknown]): boolean =>
    key === "securityContext" && value.containers && sameValue(markInside(item, key), undefined);
  const marked = markInside(Object.fromEntries(Object.entries(value).filter((it) => !isImplied(it))), field);
  return ALWAYS_THERE.test(field) || canonical(marked) !== undefined ? marked : { [WITHHELD_FIELD]: "empty" };
}

const markInside = (value: Value, field: string): object =>
  Object.fromEntries(
    Object.entries(value ?? {}).map(([key, item]) => [key, markEmpty(item, key, value.volumeHandle ? "" : field)]),
  );

/** Fields that have no bearing on placement, and that the server drops while their gate is off. */
const GATED_FIELDS = new Map<string, Gate>([
  ["fileKeyRef", "EnvFiles"],
  ["hostnameOverride", "HostnameOverride"],
  ["hostUsers", "UserNamespacesSupport"],
  ["resizePolicy", "InPlacePodVerticalScaling"],
  ["restartPolicyRules", "ContainerRestartRules"],
  ["seLinuxChangePolicy", "SELinuxChangePolicy"],
  ["stopSignal", "ContainerStopSignals"],
  ["supplementalGroupsPolicy", "SupplementalGroupsPolicy"],
]);

/** What a Pod gets again when an update leaves it out. */
function addPodDefaults(spec: Value): void {
  spec.enableServiceLinks ??= true;
  if (spec.terminationGracePeriodSeconds < 0) spec.terminationGracePeriodSeconds = 1;
  for (const { container } of containersOf(spec)) {
    const { resources, ports = [] } = container;
    if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
    for (const port of spec.hostNetwork ? ports : []) port.hostPort ||= port.containerPort;
  }
}

export function asStored(object: KubeObject, release: Release): KubeObject {
  if (!["Pod", "Job"].includes(object.kind)) return object;
  const path = [...templatePathOf(object)!, "spec"];
  const spec: Value = JSON.parse(
    JSON.stringify(valueAt(object, path), (field, value) => {
      if (field === "procMount" && !release.gates.ProcMountType) return value === undefined ? value : "Default";
      const isOff = GATED_FIELDS.has(field) && !release.gates[GATED_FIELDS.get(field)!];
      return isOff || (field === "lifecycle" && isDroppedLifecycle(value, release)) ? undefined : value;
    }),
  );
  dropDisabledFields(spec, release);
  const dropped = new Set((spec.volumes ?? []).flatMap((it: Value) => (isDroppedVolume(it, release) ? it.name : [])));
  const remains = ({ name }: Value): boolean => !dropped.has(name);
  spec.volumes &&= spec.volumes.filter(remains);
  spec.serviceAccountName ||= spec.serviceAccount;
  for (const { container } of containersOf(spec) as Value[]) {
    container.volumeMounts &&= container.volumeMounts.filter(remains);
    container.imagePullPolicy ||= impliedPullPolicy(container.image);
  }
  if (object.kind === "Pod") addPodDefaults(spec);
  const stored: Value = withValueAt(object, path, spec);
  if (object.kind === "Job" && stored.spec.parallelism === undefined) stored.spec.completions ??= 1;
  return stored;
}
