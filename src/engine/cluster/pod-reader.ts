import { VOLCANO_ANNOTATIONS } from "../../kube/gangs.js";
import { storedKind } from "../../kube/kinds.js";
import { controllerOf, objectId, timeOf, type Labels, type OwnerReference } from "../../kube/meta.js";
import { NODE_NAME_FIELD } from "../../kube/node-selector.js";
import {
  isSidecar,
  REQUIRED,
  type Container,
  type ContainerStatus,
  type PodObject,
  type PodSpec,
  type PodStatus,
} from "../../kube/pod-spec.js";
import { formatMilli } from "../../kube/quantity.js";
import type { Release } from "../../kube/release.js";
import { raiseTo, totalsOf } from "../../kube/resources.js";
import { shareParts } from "../../util/share-parts.js";
import { makeShape, type PodShape, type ShapeSource } from "./pod-shape.js";
import type { Pod } from "./pod.js";
import type { ReplicaGroup } from "./replica-group.js";

export const MIRROR_ANNOTATION = "kubernetes.io/config.mirror";
export const DELETION_COST_ANNOTATION = "controller.kubernetes.io/pod-deletion-cost";
export const INDEX_ANNOTATION = "batch.kubernetes.io/job-completion-index";
export const INDEX_FAILURES_ANNOTATION = "batch.kubernetes.io/job-index-failure-count";
export const JOB_FINALIZER = "batch.kubernetes.io/job-tracking";
/** Their controllers remove these as soon as the pod has stopped. */
const PROMPT_FINALIZERS = [JOB_FINALIZER, "kueue.x-k8s.io/managed", "foregroundDeletion", "orphan"];
export const SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";
export const SAFE_LOCAL_VOLUMES = `${SAFE_TO_EVICT}-local-volumes`;
export const DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";
const KEPT_ANNOTATIONS = [
  MIRROR_ANNOTATION,
  DELETION_COST_ANNOTATION,
  SAFE_TO_EVICT,
  SAFE_LOCAL_VOLUMES,
  DO_NOT_DISRUPT,
  INDEX_ANNOTATION,
  ...VOLCANO_ANNOTATIONS,
  INDEX_FAILURES_ANNOTATION,
];
const PLACELESS_VOLUMES = ["projected", "configMap", "secret", "downwardAPI"];

interface ReadShape extends ShapeSource {
  /** The spec with what the pod holds during a resize, for releases that count it. */
  resizing?: PodSpec;
}

export type UnshapedPod = Omit<Pod, "shape"> & { shape: ReadShape };

/**
 * Turns the pods of a dump into small records, of which replicas share the bulk.
 * Shaping is a second step because it needs the release, which is known only once the whole dump is read.
 */
export class PodReader {
  private readonly sources = new Map<string, ReadShape>();
  private readonly nodeNames = new Map<string | undefined, string | undefined>();
  private readonly shapes = new WeakMap<ShapeSource, PodShape>();
  /** The last pod without a controller. These are kept whole, and neighbours in a dump are much alike. */
  private lastBare: PodObject | undefined;

  read(given: PodObject): UnshapedPod {
    const { status } = given;
    const ready = status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
    const terminating = Boolean(given.metadata.deletionTimestamp);
    const plain = ready && !terminating && !status?.resourceClaimStatuses;
    const object = controllerOf(given.metadata)
      ? given
      : this.compacted(plain ? { ...given, status: undefined } : given);
    const { metadata } = object;
    const namespace = metadata.namespace ?? "default";
    const reference = controllerOf(metadata);
    const owner = reference && { kind: ownerKind(reference), name: reference.name, apiVersion: reference.apiVersion };
    const pinnedTo = reference?.kind === "DaemonSet" ? pinOf(object.spec) : undefined;
    const spec = slimSpec(object, pinnedTo);
    const finalizers = metadata.finalizers?.filter((name) => !PROMPT_FINALIZERS.includes(name));
    return {
      id: objectId("Pod", namespace, metadata.name),
      name: metadata.name,
      shape: this.intern({
        namespace,
        labels: metadata.labels ?? {},
        owner,
        spec,
        resizing: resizingSpec(spec, status),
      }),
      nodeName: this.nodeName(object.spec?.nodeName || undefined),
      pinnedTo,
      nominatedNode: status?.nominatedNodeName || undefined,
      phase: status?.phase ?? "Pending",
      ready,
      terminating,
      createdAt: timeOf(metadata.creationTimestamp) ?? 0,
      startedAt: timeOf(status?.startTime),
      ips: status?.podIPs?.map(({ ip }) => ip) ?? (status?.podIP ? [status.podIP] : undefined),
      annotations: keptAnnotations(metadata.annotations),
      status: plain ? undefined : object.status,
      object: owner
        ? undefined
        : metadata.namespace && object.spec
          ? object
          : { ...object, metadata: { ...metadata, namespace }, spec: object.spec ?? spec },
      ...(finalizers?.length && { finalizers }),
    };
  }

  /** The pods of a snapshot, which has grouped them already. */
  readGroup({ replicas, ...shape }: ReplicaGroup): UnshapedPod[] {
    return replicas.map((replica) => ({
      id: objectId("Pod", shape.namespace, replica.name),
      name: replica.name,
      shape,
      nodeName: this.nodeName(replica.nodeName),
      pinnedTo: replica.pinnedTo,
      nominatedNode: replica.nominatedNode,
      phase: replica.phase ?? "Running",
      ready: replica.ready ?? true,
      terminating: replica.terminating ?? false,
      createdAt: replica.createdAt ?? 0,
      startedAt: replica.startedAt,
      ips: replica.ips,
      annotations: replica.annotations,
      status: replica.status,
      object: replica.object && this.compacted(replica.object),
      ...(replica.finalizers && { finalizers: replica.finalizers }),
      ...(replica.doubt !== undefined && { doubt: replica.doubt }),
    }));
  }

  shape(pod: UnshapedPod, release: Release): Pod {
    let shape = this.shapes.get(pod.shape);
    if (!shape) {
      const spec = (release.gates.InPlacePodVerticalScaling && pod.shape.resizing) || pod.shape.spec;
      this.shapes.set(pod.shape, (shape = makeShape({ ...pod.shape, spec }, release)));
    }
    return Object.assign(pod, { shape });
  }

  private compacted(bare: PodObject): PodObject {
    return (this.lastBare = shareParts(bare, this.lastBare));
  }

  /** One string for a node and all its pods, which saves memory and makes looking the node up quick. */
  nodeName<Name extends string | undefined>(name: Name): Name {
    if (!this.nodeNames.has(name)) this.nodeNames.set(name, name);
    return this.nodeNames.get(name) as Name;
  }

  private intern(source: ReadShape): ReadShape {
    const key = JSON.stringify(source);
    const known = this.sources.get(key);
    if (!known) this.sources.set(key, source);
    return known ?? source;
  }
}

/** Only a vendor's group has a dot in it. Old dumps name groups that built-in kinds have since left. */
function ownerKind({ apiVersion = "", kind }: OwnerReference): string {
  return apiVersion.includes(".") ? storedKind(apiVersion, kind) : kind;
}

function keptAnnotations(annotations: Labels | undefined): Labels | undefined {
  const keys = annotations ? KEPT_ANNOTATIONS.filter((key) => key in annotations) : [];
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, annotations![key]!])) : undefined;
}

function pinOf(spec: PodSpec | undefined): string | undefined {
  const terms = spec?.affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms;
  const field = terms?.length === 1 && !terms[0]!.matchExpressions ? terms[0]!.matchFields?.[0] : undefined;
  return field?.key === NODE_NAME_FIELD && field.operator === "In" ? field.values?.[0] : undefined;
}

function slimSpec(object: PodObject, pinnedTo: string | undefined): PodSpec {
  const spec = object.spec ?? { containers: [] };
  const { affinity } = spec;
  const slim = (list: Container[] | undefined): Container[] | undefined =>
    list?.map((container) => ({
      name: container.name,
      image: container.image,
      ports: container.ports,
      restartPolicy: container.restartPolicy,
      restartPolicyRules: container.restartPolicyRules,
      resources: container.resources,
    }));
  return {
    containers: slim(spec.containers) ?? [],
    initContainers: slim(spec.initContainers),
    resources: spec.resources,
    overhead: spec.overhead,
    resourceClaims: spec.resourceClaims,
    volumes: spec.volumes?.filter((volume) => !PLACELESS_VOLUMES.some((source) => source in volume)),
    nodeSelector: spec.nodeSelector,
    affinity: pinnedTo ? { ...affinity, nodeAffinity: { ...affinity?.nodeAffinity, [REQUIRED]: undefined } } : affinity,
    tolerations: spec.tolerations,
    topologySpreadConstraints: spec.topologySpreadConstraints,
    schedulerName: spec.schedulerName,
    schedulingGates: spec.schedulingGates,
    schedulingGroup: spec.schedulingGroup,
    workloadRef: spec.workloadRef,
    priority: spec.priority,
    priorityClassName: spec.priorityClassName,
    preemptionPolicy: spec.preemptionPolicy,
    runtimeClassName: spec.runtimeClassName,
    serviceAccountName: spec.serviceAccountName,
    activeDeadlineSeconds: spec.activeDeadlineSeconds,
    os: spec.os,
    hostNetwork: spec.hostNetwork,
    hostUsers: spec.hostUsers,
    hostAliases: spec.hostAliases,
    hostname: spec.hostname,
    subdomain: spec.subdomain,
    dnsPolicy: spec.dnsPolicy,
    dnsConfig: spec.dnsConfig,
    readinessGates: spec.readinessGates,
  };
}

/** Undefined unless some container holds other amounts than it asks for. */
function resizingSpec(spec: PodSpec, status: PodStatus | undefined): PodSpec | undefined {
  const infeasible = status?.conditions?.some((c) => c.type === "PodResizePending" && c.reason === "Infeasible");
  let differs = false;
  const withHeld = (container: Container, statuses: ContainerStatus[] | undefined): Container => {
    const resources = heldResources(container, statuses, infeasible ?? false);
    if (resources === container.resources) return container;
    differs = true;
    return { ...container, resources };
  };
  const containers = spec.containers.map((it) => withHeld(it, status?.containerStatuses));
  const initContainers = spec.initContainers?.map((it) =>
    isSidecar(it) ? withHeld(it, status?.initContainerStatuses) : it,
  );
  return differs ? { ...spec, containers, initContainers } : undefined;
}

/** During an in-place resize a container holds the larger of what it has and what it wants. */
function heldResources(
  container: Container,
  statuses: ContainerStatus[] | undefined,
  infeasible: boolean,
): Container["resources"] {
  const status = statuses?.find(({ name }) => name === container.name);
  const wanted = container.resources?.requests;
  if (!status?.resources) return container.resources;
  const differs = (list: typeof wanted): boolean =>
    Object.keys(list ?? {}).some((name) => list![name] !== wanted?.[name]);
  if (!infeasible && !differs(status.resources.requests) && !differs(status.allocatedResources))
    return container.resources;
  const held = raiseTo(totalsOf(status.resources.requests), totalsOf(status.allocatedResources));
  if (!infeasible) raiseTo(held, totalsOf(wanted));
  const requests = Object.fromEntries([...held].map(([name, milli]) => [name, formatMilli(name, milli)]));
  return { ...container.resources, requests };
}
