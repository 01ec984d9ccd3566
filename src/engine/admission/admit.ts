import type { Cluster } from "../cluster/cluster.js";
import { makeShape } from "../cluster/pod-shape.js";
import { BINDING, POLICY } from "../../kube/admission-policy.js";
import { checkCriticalQuota } from "./critical-quota.js";
import { admitAsAnswered, keyOfPod } from "./answered.js";
import { addDefaultTolerations, defaultPod, dropDisabledFields, mergeLabelKeys } from "./defaults.js";
import type { Draft } from "./draft.js";
import { tolerateExtendedResources } from "./extended-resource-toleration.js";
import { addLearnt } from "./learnt.js";
import { applyLimitRangeDefaults, checkLimitRanges } from "./limit-range.js";
import { addNamespaceTolerations, applyNamespaceSelector, checkTolerationsWhitelist } from "./namespace-placement.js";
import { checkPodPolicies } from "./policies/check-pod.js";
import type { Admission, PodRequest } from "./pod-request.js";
import { checkPodSecurity } from "./pod-security.js";
import { resolvePriority } from "./priority.js";
import type { Problem } from "./problem.js";
import { checkNamespace, checkServiceAccount } from "./references.js";
import { applyFlavors } from "./resource-flavors.js";
import { applyRuntimeClass } from "./runtime-class.js";
import { injectSidecars } from "./sidecars.js";
import { validatePod } from "./validation/pod.js";
import { copyOf } from "../../util/copy-of.js";

/** A change to one of these kinds can change what `admit` returns. */
const ADMISSION_KINDS = [
  "LimitRange",
  "PriorityClass",
  "RuntimeClass",
  "Namespace",
  "ServiceAccount",
  "ResourceQuota",
  POLICY,
  BINDING,
];

function validate({ spec, labels, annotations, cluster }: Draft): Problem[] {
  return validatePod({ metadata: { labels, annotations }, spec }, "Pod", cluster.controlPlane);
}

// In the API server's order. The first step that objects ends it.
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- some steps only edit the draft
const STEPS: ((draft: Draft) => Problem[] | void)[] = [
  ({ spec, cluster }) => dropDisabledFields(spec, cluster.controlPlane),
  // Webhooks run later, but defaults and LimitRanges are then applied again to what they add.
  injectSidecars,
  addLearnt,
  defaultPod,
  checkNamespace,
  applyLimitRangeDefaults,
  checkServiceAccount,
  applyNamespaceSelector,
  resolvePriority,
  addDefaultTolerations,
  addNamespaceTolerations,
  tolerateExtendedResources,
  applyRuntimeClass,
  mergeLabelKeys,
  validate,
  checkLimitRanges,
  checkPodSecurity,
  checkTolerationsWhitelist,
  checkPodPolicies,
  checkCriticalQuota,
];

/** What the API server makes of a new pod. Quota depends on the moment, so `checkQuotas` is a step of its own. */
export function admit(cluster: Cluster, request: PodRequest): Admission {
  const caches = cluster.derived(newAdmissionCache, ADMISSION_KINDS);
  // The server's answers are replaced whenever they change.
  const basis = cluster.serverAnswers ?? cluster.observed();
  if (!caches.has(basis)) caches.set(basis, new WeakMap());
  const known = caches.get(basis)!;
  if (!known.has(request)) known.set(request, runSteps(cluster, request));
  return known.get(request)!;
}

function newAdmissionCache(): WeakMap<object, WeakMap<PodRequest, Admission>> {
  return new WeakMap();
}

function runSteps(cluster: Cluster, request: PodRequest): Admission {
  const { name, namespace, labels, annotations = {}, owner } = request;
  const answer = request.queued ? undefined : cluster.serverAnswers?.get(keyOfPod(request));
  const answered = answer && admitAsAnswered(cluster, request, answer);
  if (answered) return answered;
  const spec = copyOf(request.spec);
  spec.containers ??= [];
  const draft: Draft = { cluster, name, namespace, labels, annotations, owner, spec, defaulted: [], doubts: [] };
  const { defaulted, doubts } = draft;
  if (answer?.doubt) doubts.push(answer.doubt);
  if (request.queued) applyFlavors(draft, request.queued);
  for (const step of STEPS) {
    const problems = step(draft);
    if (problems?.length) return { shape: undefined, problems, defaulted };
  }
  return {
    shape: makeShape({ namespace, labels, owner, spec, doubts }, cluster.controlPlane),
    problems: [],
    defaulted,
  };
}
