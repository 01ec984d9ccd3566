// A refusal that the cluster reports outranks the model. It is assumed to last until a change alters its cause.
import { injectorSwitches } from "../../kube/injectors.js";
import { idOf, objectId, valueAt, type KubeObject, type Path } from "../../kube/meta.js";
import type { ResourceQuota } from "../../kube/objects.js";
import { containersOf, withEachContainer, type PodSpec, type PodTemplate } from "../../kube/pod-spec.js";
import { milliOf } from "../../kube/quantity.js";
import { sameValue } from "../../kube/template-identity.js";
import { TEMPLATE_HASH_LABEL } from "../../kube/workloads.js";
import type { Cluster } from "../cluster/cluster.js";
import { lastingAnnotations, templateOf, workloadOfOwner } from "../cluster/observed-origin.js";
import { isFinished } from "../cluster/pod.js";
import type { PodRequest } from "./pod-request.js";
import type { Problem } from "./problem.js";
import { usedOf } from "./quota.js";
import { reportedFailures, type ReportedFailure } from "./reported-failures.js";

export const REPORTED = "reported";

/** `unknown`: the template has changed, and berth cannot tell whether that helps. */
export type Outlook = "lasts" | "lifted" | "unknown";

interface Question extends ReportedFailure {
  cluster: Cluster;
  namespace: string;
  /** The template that pods are made from now. */
  now: PodTemplate;
}

interface RefusalKind {
  pattern: RegExp;
  path?: Path;
  /** Other pods leaving would lift it. */
  passing?: boolean;
  outlook(question: Question): Outlook;
}

function isSame({ template, now }: Question, part: (template: PodTemplate) => unknown): boolean {
  return sameValue(part(template), part(now));
}

/** Whether the namespace's objects of a kind are as they were read. */
function areUntouched({ cluster, namespace, seen }: Question, kind: string): boolean {
  const specs = (objects: KubeObject[]): unknown =>
    Object.fromEntries(objects.map((it) => [idOf(it), [valueAt(it, ["spec"])]]));
  const before = [...seen.objects.values()].filter((it) => it.kind === kind);
  return sameValue(specs(before), specs(cluster.objects.list(kind, namespace)));
}

function hasSameLabels({ cluster, namespace, seen }: Question): boolean {
  const now = cluster.objects.get("Namespace", undefined, namespace);
  return sameValue(seen.namespace?.metadata.labels, now?.metadata.labels, "labels");
}

function sizeOf({ metadata, spec }: PodTemplate): unknown {
  const sizing = Object.entries(metadata?.annotations ?? {}).filter(([key]) => /cpu|mem/i.test(key));
  const containers = containersOf(spec).map(({ container }) => container.resources);
  return [containers, spec.resources, spec.priorityClassName, injectorSwitches(metadata), sizing.sort()];
}

function hasSameSize(question: Question): boolean {
  return isSame(question, sizeOf) && hasSameLabels(question) && areUntouched(question, "LimitRange");
}

/** The message gives the pod's real size, with whatever was injected, so the quota can be worked out anew. */
function isQuotaStillFull(question: Question): boolean {
  const { cluster, namespace, message, seen } = question;
  const [, name = "", requested] = /exceeded quota: ([^,\s]+), requested: (\S+?),? used:/.exec(message) ?? [];
  const quota = cluster.objects.get<ResourceQuota>("ResourceQuota", namespace, name);
  if (quota && requested && seen.objects.has(idOf(quota)))
    return requested.split(",").some((entry) => {
      const [resource = "", amount] = entry.split("=");
      const hard = quota.spec?.hard?.[resource];
      return hard !== undefined && usedOf(cluster, quota, resource) + milliOf(amount) > milliOf(hard);
    });
  const [before, after] = [seen.pods, cluster.pods.matching(namespace, [])].map(
    (pods) => pods.filter((pod) => !isFinished(pod)).length,
  );
  return areUntouched(question, "ResourceQuota") && after! >= before!;
}

const lastsIf = (holds: boolean): Outlook => (holds ? "lasts" : "lifted");

function missing(pattern: RegExp, kind: string, field: keyof PodSpec, namespaced = false): RefusalKind {
  const nameIn = ({ spec }: PodTemplate): string => String(spec[field] ?? (namespaced ? "default" : ""));
  return {
    pattern,
    path: ["spec", field],
    outlook: ({ cluster, namespace, template, now }) =>
      lastsIf(
        nameIn(template) === nameIn(now) &&
          !cluster.objects.withId(objectId(kind, namespaced ? namespace : undefined, nameIn(now))),
      ),
  };
}

/** All that a policy could object to. The images count only where the message may be about them. */
function contentOf({ metadata, spec }: PodTemplate, withImages: boolean): unknown {
  return {
    labels: { ...metadata?.labels, [TEMPLATE_HASH_LABEL]: undefined },
    annotations: lastingAnnotations(metadata?.annotations),
    spec: withImages ? spec : withEachContainer(spec, (it) => ({ ...it, image: "", imagePullPolicy: "" })),
  };
}

function byPolicy(question: Question): Outlook {
  const { message, template } = question;
  const withImages =
    /^$|…|image|registry|\btag\b|signature|digest/i.test(message) ||
    containersOf(template.spec).some(({ container: { image } }) => image && message.includes(image));
  return isSame(question, (it) => contentOf(it, withImages)) && hasSameLabels(question) ? "lasts" : "unknown";
}

/** The first that matches decides. A webhook's own text could look like any of the others. */
const KINDS: readonly RefusalKind[] = [
  { pattern: /admission webhook|denied (the )?request/, outlook: byPolicy },
  {
    pattern: /failed calling webhook/,
    outlook: (it) =>
      isSame(it, ({ metadata }) => injectorSwitches(metadata)) && hasSameLabels(it) ? "lasts" : "unknown",
  },
  { pattern: /exceeded quota/, passing: true, outlook: (it) => lastsIf(hasSameSize(it) && isQuotaStillFull(it)) },
  {
    pattern: /failed quota|usage per (Container|Pod)|limit to request ratio/,
    outlook: (it) => lastsIf(hasSameSize(it) && areUntouched(it, "ResourceQuota")),
  },
  {
    pattern: /insufficient quota to match these scopes/,
    path: ["spec", "priorityClassName"],
    outlook: (it) => lastsIf(isSame(it, ({ spec }) => spec.priorityClassName) && areUntouched(it, "ResourceQuota")),
  },
  missing(/error looking up service account/, "ServiceAccount", "serviceAccountName", true),
  missing(/no PriorityClass with name/, "PriorityClass", "priorityClassName"),
  missing(/pod rejected: RuntimeClass/, "RuntimeClass", "runtimeClassName"),
  {
    // berth judges these itself, so after a change its own verdict stands.
    pattern: /violates PodSecurity| is invalid/,
    outlook: (it) => lastsIf(isSame(it, (template) => contentOf(template, false)) && hasSameLabels(it)),
  },
  { pattern: /^/, outlook: byPolicy },
];

export interface ReportedRefusal extends Problem {
  outlook: Outlook;
}

/** What the cluster reports of a workload's pods, and whether that holds for pods of this template. */
export function reportedRefusals(
  cluster: Cluster,
  namespace: string,
  workloadId: string,
  now: PodTemplate,
): ReportedRefusal[] {
  const failures = cluster.observed().about(namespace, reportedFailures).get(workloadId) ?? [];
  return failures.map((failure) => {
    const { reporter, message } = failure;
    const { path = ["spec"], passing, outlook } = KINDS.find(({ pattern }) => pattern.test(message))!;
    const cause = message
      .replace(/^.*?\bpods? "[^"]*" is forbidden: |^.*?(Error creating|failed error): /s, "")
      .replace(/\s+/g, " ");
    const webhook = /failed calling webhook "([^"]+)"/.exec(message)?.[1];
    return {
      by: REPORTED,
      source: idOf(reporter),
      path,
      passing,
      message: `the cluster refuses its pods: ${cause.trim() || "FailedCreate"}`,
      general: webhook && `the cluster refuses their pods: it cannot call the webhook ${webhook}`,
      outlook: outlook({ ...failure, cluster, namespace, now }),
    };
  });
}

export function hasReportedRefusals(cluster: Cluster, namespace: string): boolean {
  return cluster.observed().about(namespace, reportedFailures).size > 0;
}

/** The reported refusal that still holds for a new pod, if there is one. */
export function checkReported(cluster: Cluster, request: PodRequest, withQuotas: boolean): Problem[] {
  const { namespace, owner, labels, annotations, spec } = request;
  if (!owner || !hasReportedRefusals(cluster, namespace)) return [];
  const now = templateOf(cluster.objects.get(owner.kind, namespace, owner.name)) ?? {
    metadata: { labels, annotations },
    spec,
  };
  return reportedRefusals(cluster, namespace, workloadOfOwner(cluster, namespace, owner), now)
    .filter(({ outlook, passing }) => outlook === "lasts" && (withQuotas || !passing))
    .slice(0, 1);
}
