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
import { Memo } from "../../util/memo.js";
import { hasPolicies } from "./policies/check-policies.js";
import { LAST_APPLIED_ANNOTATION } from "../../kube/apply-merge.js";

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
  let known = caches.get(basis);
  if (!known) caches.set(basis, (known = { byRequest: new WeakMap(), byContent: new Memo(4096) }));
  let admission = known.byRequest.get(request);
  if (admission) return admission;
  const { name, queued } = request;
  const run = (): Admission => runSteps(cluster, request);
  // Bare pods often differ only in their names, and then they can share a shape as replicas do.
  const isAnyName = name !== undefined && !queued && !cluster.serverAnswers && !hasPolicies(cluster);
  admission = isAnyName ? known.byContent.get(contentOf(request), run) : run();
  known.byRequest.set(request, admission);
  return admission;
}

/** kubectl's record holds the name too. Only its size could matter, and that was checked with the manifest. */
function contentOf({ namespace, labels, annotations = {}, owner, spec }: PodRequest): string {
  const others = Object.entries(annotations).filter(([key]) => key !== LAST_APPLIED_ANNOTATION);
  return JSON.stringify([namespace, labels, others, owner, spec]);
}

interface Admissions {
  byRequest: WeakMap<PodRequest, Admission>;
  byContent: Memo<string, Admission>;
}

function newAdmissionCache(): WeakMap<object, Admissions> {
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
