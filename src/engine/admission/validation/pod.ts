// A pod's metadata and spec, whether it is a pod or a template for pods.
import type { Labels } from "../../../kube/meta.js";
import { isDnsSubdomain } from "../../../kube/names.js";
import type { PodSpec } from "../../../kube/pod-spec.js";
import { WITHHELD_FIELD } from "../../../kube/redaction/kept-pod-fields.js";
import type { Release } from "../../../kube/release.js";
import type { Problem } from "../problem.js";
import {
  all,
  atMost,
  each,
  exactlyOneOf,
  forbidden,
  format,
  gated,
  list,
  object,
  oneOf,
  problemsOf,
  refuse,
  required,
  unique,
  unlessZero,
  when,
} from "./checks.js";
import { CONTAINER, INIT_CONTAINER } from "./container-fields.js";
import { validateContainers, validateResources } from "./containers.js";
import { annotations, dnsLabel, ip, labels, objectName, qualifiedName } from "./formats.js";
import { validateLifetime } from "./lifetime.js";
import { validatePlacement } from "./placement.js";
import { POD_ANNOTATIONS } from "./pod-annotations.js";
import { POD_SECURITY } from "./security.js";
import { VOLUMES } from "./volumes.js";

const searchDomain = format("a valid search domain", (text, { release }) => {
  const domain = text.replace(/\.$/, "");
  if (!release.gates.RelaxedDNSSearchValidation) return isDnsSubdomain(domain);
  return text === "." || isDnsSubdomain(domain.replaceAll(/(^|\.)_/g, "$1").replaceAll("_", "-"));
});

const SPEC = object(
  {
    containers: list(CONTAINER),
    initContainers: list(INIT_CONTAINER),
    volumes: VOLUMES,
    ...each("hostname subdomain", unlessZero(dnsLabel)),
    serviceAccountName: unlessZero(objectName),
    runtimeClassName: refuse("", "runtimeClassName cannot be empty; leave it out", (name) => name === ""),
    preemptionPolicy: oneOf("PreemptLowerPriority Never"),
    dnsPolicy: unlessZero(oneOf("ClusterFirst ClusterFirstWithHostNet Default None")),
    dnsConfig: object({
      nameservers: list(ip, atMost(3)),
      searches: list(
        searchDomain,
        atMost(32),
        refuse("", "the search domains have over 2048 characters", (domains) => domains.join(" ").length > 2048),
      ),
      options: list(object({ name: required() })),
    }),
    hostAliases: list(object({ ip: required(ip), hostnames: list(objectName) })),
    readinessGates: list(object({ conditionType: required(qualifiedName) })),
    resourceClaims: list(
      object(
        { name: required(dnsLabel), ...each("resourceClaimName resourceClaimTemplateName", objectName) },
        exactlyOneOf("resourceClaimName resourceClaimTemplateName"),
      ),
      unique("name"),
    ),
    resources: object({ claims: forbidden("only a container can have claims") }),
  },
  when(({ serviceAccountName }) => !serviceAccountName, object({ serviceAccount: unlessZero(objectName) })),
  refuse("dnsConfig", "dnsPolicy None needs a dnsConfig with a name server", (spec) => {
    return spec.dnsPolicy === "None" && !spec.dnsConfig?.nameservers?.length;
  }),
  gated(
    "HostnameOverride",
    object(
      { hostnameOverride: all(objectName, atMost(64)) },
      refuse("hostnameOverride", "hostnameOverride rules out hostNetwork and setHostnameAsFQDN", (it) => {
        return it.hostnameOverride !== undefined && (it.hostNetwork || it.setHostnameAsFQDN);
      }),
    ),
  ),
  POD_SECURITY,
);

const METADATA = object({ labels, annotations }, object({ annotations: POD_ANNOTATIONS }));

const ONLY_IN_PODS = object(
  each(
    "containers initContainers",
    list(object({ image: format("an image without spaces around it", (text) => text === text.trim()) })),
  ),
  refuse(
    "nodeName",
    "a pod with schedulingGates cannot set nodeName",
    (it) => it.nodeName && it.schedulingGates?.length,
  ),
);

export interface PodToValidate {
  metadata?: { labels?: Labels; annotations?: Labels };
  /** Without the fields that the release drops. */
  spec: PodSpec;
}

/** Paths start at the pod's root. `kind` is `Pod`, or the kind that holds the template. */
export function validatePod({ metadata, spec }: PodToValidate, kind: string, release: Release): Problem[] {
  // A template from a snapshot lacks fields that are required, such as a probe's command.
  const isPartial = WITHHELD_FIELD in spec;
  const context = { release, pod: spec };
  const isPod = kind === "Pod";
  return [
    ...problemsOf(METADATA, metadata, context, ["metadata"]),
    ...validateContainers(spec),
    ...(spec.overhead ? validateResources({ limits: spec.overhead }, ["spec", "overhead"]).map(withoutSide) : []),
    ...validatePlacement(spec, release),
    ...validateLifetime(spec, kind, release),
    ...(isPartial ? [] : problemsOf(SPEC, spec, context, ["spec"])),
    ...(isPod ? problemsOf(ONLY_IN_PODS, spec, context, ["spec"]) : []),
  ];
}

/** Overhead is checked as if it were a container's limits, but has no such field. */
export const withoutSide = (problem: Problem): Problem => ({
  ...problem,
  path: problem.path.filter((step) => step !== "limits"),
});
