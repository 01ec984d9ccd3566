// berth runs no containers. Where live pods of a revision fail, it assumes that new pods of that revision fail too.
import { labelOf } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import { containersOf, type ContainerStatus, type PodSpec, type PodTemplate } from "../../kube/pod-spec.js";
import { sameValue } from "../../kube/template-identity.js";
import { groupBy } from "../../util/group-by.js";
import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { ObservedNamespace } from "../cluster/observation.js";
import {
  lastingAnnotations,
  observedTemplateOf,
  observedWorkloadOf,
  revisionOf,
  templateOf,
  workloadOfOwner,
} from "../cluster/observed-origin.js";
import { isActive, type Pod } from "../cluster/pod.js";
import type { PodShape } from "../cluster/pod-shape.js";
import { isStarting } from "./pod-life.js";

export const ARCH_LABEL = "kubernetes.io/arch";

const IMAGE_REASONS = ["ImagePullBackOff", "ErrImagePull", "ErrImageNeverPull", "InvalidImageName"];
const START_REASONS = ["CrashLoopBackOff", "CreateContainerConfigError", "CreateContainerError", "RunContainerError"];
/** A dump can catch a crash loop between two back-offs. */
const RESTARTS_OF_A_LOOP = 3;

export interface Failure {
  container: ContainerStatus;
  /** The kubelet's word for it. */
  reason: string;
  ofImage: boolean;
}

/** The container that keeps a pod from becoming ready and shows no sign of recovery. */
export function failureOf({ status, ready }: Pod): Failure | undefined {
  if (ready || !status) return undefined;
  for (const container of [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]) {
    const { waiting, terminated } = container.state ?? {};
    const isLooping = terminated?.exitCode && (container.restartCount ?? 0) >= RESTARTS_OF_A_LOOP;
    const reason = isLooping ? "CrashLoopBackOff" : (waiting?.reason ?? "");
    const ofImage = IMAGE_REASONS.includes(reason);
    if (ofImage || START_REASONS.includes(reason)) return { container, reason, ofImage };
  }
  return undefined;
}

interface FailingPod {
  pod: Pod;
  failure: Failure;
  template: PodTemplate | undefined;
  arch: string | undefined;
  /** No pod of its revision is ready on its architecture. */
  isTypical: boolean;
}

function failingByWorkload(seen: ObservedNamespace): Map<string, FailingPod[]> {
  const failing = seen.pods.filter((pod) => pod.shape.owner && isActive(pod) && failureOf(pod));
  if (failing.length === 0) return new Map();
  const archOf = ({ nodeName = "" }: Pod): string | undefined =>
    labelOf(seen.nodes.get(nodeName)?.metadata.labels, ARCH_LABEL);
  const keyOf = (pod: Pod): string => `${revisionOf(pod.shape)} ${archOf(pod)}`;
  const working = new Set(seen.pods.filter(({ ready }) => ready).map(keyOf));
  return groupBy(
    failing.map((pod) => ({
      pod,
      failure: failureOf(pod)!,
      template: observedTemplateOf(seen, pod.shape),
      arch: archOf(pod),
      isTypical: !working.has(keyOf(pod)),
    })),
    ({ pod }) => observedWorkloadOf(seen, pod.shape.ownerId!),
  );
}

const PLACEMENT = ["affinity", "nodeSelector", "tolerations", "topologySpreadConstraints", "priorityClassName"];

/** The parts of a template that could cure the failure. Without one, those that could make a pod pass its probe. */
function causeIn({ metadata, spec }: PodTemplate, failure?: Failure): unknown {
  const parts = Object.entries(spec).filter(([field]) =>
    failure?.ofImage ? /^(imagePullSecrets|serviceAccountName)$/.test(field) : !PLACEMENT.includes(field),
  );
  const own = containersOf(spec).find((it) => it.container.name === failure?.container.name)?.container;
  return failure?.ofImage
    ? [Object.fromEntries(parts), { image: own?.image, imagePullPolicy: own?.imagePullPolicy }]
    : [Object.fromEntries(parts), { annotations: lastingAnnotations(metadata?.annotations) }];
}

function imageOf(spec: PodSpec, name: string): string | undefined {
  return containersOf(spec).find(({ container }) => container.name === name)?.container.image;
}

function twinOf(cluster: Cluster, pod: Pod, node: NodeState): FailingPod | undefined {
  const { namespace, owner, ownerId, spec } = pod.shape;
  const byWorkload = cluster.observed().about(namespace, failingByWorkload);
  if (byWorkload.size === 0 || !owner) return undefined;
  const now = templateOf(cluster.objects.withId(ownerId!));
  const isAlike = ({ pod: twin, template, failure }: FailingPod): boolean => {
    if (revisionOf(twin.shape) === revisionOf(pod.shape)) return true;
    if (!template || !now || !sameValue(causeIn(template, failure), causeIn(now, failure))) return false;
    // A StatefulSet can make a pod from an earlier template than its own.
    const written = imageOf(now.spec, failure.container.name);
    return written === undefined || written === imageOf(spec, failure.container.name);
  };
  return byWorkload
    .get(workloadOfOwner(cluster, namespace, owner))
    ?.find(
      (it) =>
        it.arch === labelOf(node.labels, ARCH_LABEL) &&
        (it.isTypical || it.pod.id === pod.id || it.pod.pinnedTo === node.name) &&
        isAlike(it),
    );
}

/** The live pod whose failure this new pod will repeat on the node, if there is one. */
export function failingTwin(cluster: Cluster, pod: Pod, node: NodeState): Pod | undefined {
  return twinOf(cluster, pod, node)?.pod;
}

/** It replaces a pod that failed while others of its revision were ready. The cause may have gone with that pod. */
export function mayBeCured(cluster: Cluster, pod: Pod): boolean {
  const node = pod.simulated && failureOf(pod) ? cluster.nodeOf(pod) : undefined;
  return node !== undefined && twinOf(cluster, pod, node)?.isTypical === false;
}

/** By workload, a pod of each revision whose live pods run and are all unready. */
function unreadyByWorkload(seen: ObservedNamespace): Map<string, { shape: PodShape; template?: PodTemplate }[]> {
  const { pods, nodes } = seen;
  const isUp = ({ nodeName = "" }: Pod): boolean =>
    (nodes.get(nodeName) as NodeObject | undefined)?.status?.conditions?.find(({ type }) => type === "Ready")
      ?.status === "True";
  const unready = pods.filter(
    (pod) => !pod.ready && pod.phase === "Running" && isActive(pod) && isUp(pod) && !isStarting(pod) && !failureOf(pod),
  );
  const revisions = new Map(unready.flatMap(({ shape }) => (shape.owner ? [[revisionOf(shape), shape]] : [])));
  if (revisions.size > 0) for (const { ready, shape } of pods) if (ready) revisions.delete(revisionOf(shape));
  return groupBy(
    [...revisions.values()].map((shape) => ({ shape, template: observedTemplateOf(seen, shape) })),
    ({ shape }) => observedWorkloadOf(seen, shape.ownerId!),
  );
}

/** Live pods that run the same, as before a restart, are all unready. */
export function failsItsProbe(cluster: Cluster, { shape }: Pod): boolean {
  const { namespace, owner, ownerId, spec } = shape;
  const byWorkload = cluster.observed().about(namespace, unreadyByWorkload);
  if (byWorkload.size === 0 || !owner) return false;
  const now = templateOf(cluster.objects.withId(ownerId!));
  const runsTheSame = (template: PodTemplate | undefined, live: PodSpec): boolean =>
    Boolean(template && now && sameValue(causeIn(template), causeIn(now))) &&
    // A StatefulSet can make a pod from an earlier template than its own.
    now!.spec.containers.every(({ name, image }) => [image, imageOf(live, name)].includes(imageOf(spec, name)));
  return (byWorkload.get(workloadOfOwner(cluster, namespace, owner)) ?? []).some(
    (it) => revisionOf(it.shape) === revisionOf(shape) || runsTheSame(it.template, it.shape.spec),
  );
}
