import { builtInKinds, groupOf } from "./fields.js";
import type { FieldProblem } from "./manifest.js";
import { closestWord, editDistance } from "./spelling.js";

/** The release from which each old version is no longer served at all. */
const REMOVED: Record<string, string> = {
  "apps/v1beta1": "1.16",
  "apps/v1beta2": "1.16",
  "admissionregistration.k8s.io/v1beta1 MutatingWebhookConfiguration": "1.22",
  "admissionregistration.k8s.io/v1beta1 ValidatingWebhookConfiguration": "1.22",
  "apiextensions.k8s.io/v1beta1": "1.22",
  "apiregistration.k8s.io/v1beta1": "1.22",
  "extensions/v1beta1": "1.16",
  "extensions/v1beta1 Ingress": "1.22",
  "networking.k8s.io/v1beta1 Ingress": "1.22",
  "networking.k8s.io/v1beta1 IngressClass": "1.22",
  "rbac.authorization.k8s.io/v1beta1": "1.22",
  "scheduling.k8s.io/v1beta1 PriorityClass": "1.22",
  "storage.k8s.io/v1beta1 CSIDriver": "1.22",
  "storage.k8s.io/v1beta1 CSINode": "1.22",
  "storage.k8s.io/v1beta1 StorageClass": "1.22",
  "storage.k8s.io/v1beta1 VolumeAttachment": "1.22",
  "autoscaling/v2beta1": "1.25",
  "batch/v1beta1": "1.25",
  "discovery.k8s.io/v1beta1": "1.25",
  "events.k8s.io/v1beta1": "1.25",
  "node.k8s.io/v1beta1": "1.25",
  "policy/v1beta1": "1.25",
  "autoscaling/v2beta2": "1.26",
  "flowcontrol.apiserver.k8s.io/v1beta1": "1.26",
  "storage.k8s.io/v1beta1 CSIStorageCapacity": "1.27",
  "flowcontrol.apiserver.k8s.io/v1beta2": "1.29",
};

// OpenShift's client still moves these from "v1" into their groups.
const OPENSHIFT_KINDS = ["BuildConfig", "DeploymentConfig", "ImageStream", "Project", "Route", "Template"];

/** Stands in for the kind of a manifest that names none. */
export const NO_KIND = "Unknown";

export function isBuiltInGroup(apiVersion: string): boolean {
  return builtInKinds().some((known) => groupOf(known.apiVersion) === groupOf(apiVersion));
}

/** For a kind that the table lacks: the problem, unless it may be a custom resource or come from another release. */
export function unknownKind(apiVersion: string, kind: string): FieldProblem | undefined {
  if (kind === NO_KIND) return { kind: "unknown-kind", path: ["kind"], message: "kind is not set" };
  const all = builtInKinds();
  const group = groupOf(apiVersion);
  const homes = all.filter((known) => known.kind === kind).map((known) => known.apiVersion);
  const home = homes.find((known) => groupOf(known) === group) ?? homes[0];
  const wrongVersion = (message: string): FieldProblem => ({
    kind: "unknown-kind",
    path: ["apiVersion"],
    message,
    ...(home && { hint: `use ${home}`, setTo: home }),
  });

  if (!apiVersion) return wrongVersion("apiVersion is not set");
  const removedIn = REMOVED[`${apiVersion} ${kind}`] ?? REMOVED[apiVersion];
  if (removedIn) return wrongVersion(`${apiVersion} ${kind} was removed in Kubernetes ${removedIn}`);
  if (apiVersion === "v1" && OPENSHIFT_KINDS.includes(kind)) return undefined;

  // The group of a custom resource always has a dot. Programs' own files, such as skaffold/v4, need none.
  const builtIn = isBuiltInGroup(apiVersion);
  const stillGrowing = group.includes(".");
  if (stillGrowing && /alpha|beta/.test(apiVersion)) return undefined;
  const slip = home !== undefined && editDistance(apiVersion.toLowerCase(), home) <= 2;
  if (home && (builtIn || slip)) return wrongVersion(`${apiVersion} has no kind ${kind}`);
  if (!builtIn) return undefined;

  const kinds = all.filter((known) => !stillGrowing || groupOf(known.apiVersion) === group);
  const meant = closestWord(kind, new Set(kinds.map((known) => known.kind)));
  if (!meant && (stillGrowing || !all.some((known) => known.apiVersion === apiVersion))) return undefined;
  return {
    kind: "unknown-kind",
    path: ["kind"],
    message: `${apiVersion} has no kind ${kind}`,
    ...(meant && { hint: `did you mean "${meant}"?`, setTo: meant }),
  };
}
