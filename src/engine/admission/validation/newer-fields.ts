// berth's table of fields is that of 1.34. These are the ones that an older API server does not know.
import { valueAt, type KubeObject, type Path } from "../../../kube/meta.js";
import { isSince, type Release } from "../../../kube/release.js";
import { invalid, type Problem } from "../problem.js";

export const POD_RESOURCES_SINCE = "1.32";

/** By `holder.field`, where the holder of a list's item is the list, and that of a pod's own fields is `pod`. */
const SINCE = new Map(
  Object.entries({
    "securityContext.seLinuxChangePolicy": "1.32",
    "pod.resources": POD_RESOURCES_SINCE,
    "lifecycle.stopSignal": "1.33",
    "scaleUp.tolerance": "1.33",
    "scaleDown.tolerance": "1.33",
    "spec.nodeAllocatableUpdatePeriodSeconds": "1.33",
    "containers.restartPolicyRules": "1.34",
    "initContainers.restartPolicyRules": "1.34",
    "sources.podCertificate": "1.34",
    "pod.hostnameOverride": "1.34",
    "valueFrom.fileKeyRef": "1.34",
  }),
);

export function fieldsTooNew(object: KubeObject, release: Release): Problem[] {
  const search = (value: unknown, path: Path, holder: string): Problem[] => {
    if (Array.isArray(value)) return value.flatMap((item, index) => search(item, [...path, index], holder));
    const name = holder === "spec" && valueAt(value, ["containers"]) ? "pod" : holder;
    return Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(([field, item]) => {
      const since = item === undefined ? undefined : SINCE.get(`${name}.${field}`);
      if (!since || isSince(release, since)) return search(item, [...path, field], field);
      return [invalid([...path, field], `${field} is new in Kubernetes ${since}`)];
    });
  };
  return isSince(release, "1.34") ? [] : search(object, [], "");
}
