// Which gang a pod belongs to. Mirrors pkg/coscheduling/core/core.go of kubernetes-sigs/scheduler-plugins, and
// pkg/scheduler/framework/plugins/gangscheduling/gangscheduling.go of Kubernetes.
import {
  COSCHEDULING_GROUP,
  KUBERNETES_GROUP,
  KUBERNETES_WORKLOAD,
  POD_GROUP_LABEL,
  VOLCANO_GROUP,
  VOLCANO_GROUP_ANNOTATION,
  VOLCANO_JOB_GROUP,
  VOLCANO_JOB_LABEL,
  VOLCANO_MINIMUM_ANNOTATION,
  VOLCANO_SCHEDULER,
  type GroupScheduling,
  type KubernetesWorkload,
  type PodGroup,
  type VolcanoJob,
} from "../../../kube/gangs.js";
import { writtenKind, labelOf, objectId, valueAt, type KubeObject } from "../../../kube/meta.js";
import type { ResourceList } from "../../../kube/pod-spec.js";
import { DEFAULT_SCHEDULER } from "../../../kube/profile.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { PodShape } from "../../cluster/pod-shape.js";
import { isActive, type Pod } from "../../cluster/pod.js";

export interface Gang {
  /** Equal for all members. */
  key: string;
  /** The id of the object that defines the gang, which may not exist. */
  objectId: string;
  object: KubeObject | undefined;
  /** For messages: `PodGroup demo`. */
  title: string;
  /** No member is bound until this many can be. */
  minimum: number;
  minimumField: "minMember" | "minCount" | "minAvailable";
  minResources?: ResourceList;
  timeoutSeconds?: number;
  /** The object is missing, or lacks the group that the pod names. */
  missing: boolean;
  /** What would make a scheduler enforce the gang. Undefined if one does. */
  needs: "plugin" | "volcano" | "GenericWorkload" | "WorkloadWithJob" | undefined;
  /** Why berth cannot be sure what the scheduler does with it. */
  doubt?: string;
  has(shape: PodShape): boolean;
  /** Volcano's members also have this name in an annotation, which is no part of a shape. */
  annotatedName?: string;
}

/** The gang that the pod asks for, whether or not a scheduler enforces it. */
export function declaredGang(cluster: Cluster, pod: Pod): Gang | undefined {
  const { labels, spec, owner } = pod.shape;
  if (spec.nodeName) return undefined;
  const name = labelOf(labels, POD_GROUP_LABEL);
  if (name) return coschedulingGang(cluster, pod.shape, name);
  if (spec.schedulerName === VOLCANO_SCHEDULER || pod.annotations?.[VOLCANO_GROUP_ANNOTATION])
    return volcanoGang(cluster, pod);
  const ofJob = owner?.kind === "Job" ? jobGang(cluster, pod.shape) : undefined;
  return ofJob ?? (spec.schedulingGroup || spec.workloadRef ? kubernetesGang(cluster, pod) : undefined);
}

/** The gang that the pod's scheduler places whole or not at all. */
export function gangOf(cluster: Cluster, pod: Pod): Gang | undefined {
  const gang = declaredGang(cluster, pod);
  return gang && !gang.needs && !(gang.missing && gang.doubt) ? gang : undefined;
}

export function gangDoubts(cluster: Cluster, pod: Pod): string[] {
  const gang = declaredGang(cluster, pod);
  return gang?.doubt && !gang.needs ? [gang.doubt] : [];
}

/** The active members. The scheduler does not see finished pods, so they do not count towards the minimum. */
export function membersOf({ pods }: Cluster, namespace: string, gang: Gang): Pod[] {
  const shapes = pods.shapesMatching(namespace, []).filter((shape) => gang.has(shape));
  const isMember = (pod: Pod): boolean =>
    isActive(pod) && (!gang.annotatedName || pod.annotations?.[VOLCANO_GROUP_ANNOTATION] === gang.annotatedName);
  return shapes.flatMap((shape) => pods.ofShape(shape).filter(isMember));
}

type Found<T> = Pick<Gang, "key" | "objectId" | "title" | "missing" | "doubt"> & { object: T | undefined };

function lookUp<T extends KubeObject>(cluster: Cluster, kind: string, namespace: string, name: string): Found<T> {
  const id = objectId(kind, namespace, name);
  const object = cluster.objects.withId<T>(id);
  const title = `${writtenKind(kind)} ${name}`;
  const doubt = object || cluster.captured(kind) ? undefined : `its ${title} is in neither the manifests nor the input`;
  return { key: id, objectId: id, object, title, missing: !object, doubt };
}

const countOf = (value: unknown): number => (Number.isInteger(value) ? (value as number) : 0);

function coschedulingGang(cluster: Cluster, { namespace, spec }: PodShape, name: string): Gang {
  const found = lookUp<PodGroup>(cluster, COSCHEDULING_GROUP, namespace, name);
  const scheduler = spec.schedulerName || DEFAULT_SCHEDULER;
  const profile = cluster.controlPlane.profiles.find(({ schedulerName }) => schedulerName === scheduler);
  return {
    ...found,
    minimum: countOf(found.object?.spec?.minMember),
    minimumField: "minMember",
    minResources: found.object?.spec?.minResources,
    timeoutSeconds: countOf(found.object?.spec?.scheduleTimeoutSeconds) || undefined,
    needs: profile?.coscheduling ? undefined : "plugin",
    has: ({ labels }) => labelOf(labels, POD_GROUP_LABEL) === name,
  };
}

/** Follows pkg/controllers/podgroup/pg_controller_handler.go of Volcano for pods that name no PodGroup. */
function volcanoGang(cluster: Cluster, { id, shape, annotations = {} }: Pod): Gang {
  const common = { minimumField: "minMember", needs: "volcano" } as const;
  const jobName = labelOf(shape.labels, VOLCANO_JOB_LABEL) ?? "";
  const job = lookUp<VolcanoJob>(cluster, `Job.${VOLCANO_JOB_GROUP}`, shape.namespace, jobName);
  if (job.object) {
    const { minAvailable, tasks } = job.object.spec ?? {};
    const ofTasks = [tasks ?? []].flat().reduce((sum, task) => sum + countOf(task.minAvailable ?? task.replicas), 0);
    const has = ({ labels }: PodShape): boolean => labelOf(labels, VOLCANO_JOB_LABEL) === jobName;
    return { ...job, ...common, minimum: countOf(minAvailable) || ofTasks, minimumField: "minAvailable", has };
  }
  const name = annotations[VOLCANO_GROUP_ANNOTATION];
  if (!name) {
    const key = shape.ownerId ?? id;
    const minimum = countOf(Number(annotations[VOLCANO_MINIMUM_ANNOTATION] ?? 1));
    const has = (other: PodShape): boolean => (shape.owner ? other.ownerId === key : other === shape);
    return { ...common, key, objectId: key, object: undefined, title: "its PodGroup", minimum, missing: false, has };
  }
  const found = lookUp<PodGroup>(cluster, VOLCANO_GROUP, shape.namespace, name);
  const { minMember, minResources } = found.object?.spec ?? {};
  return { ...found, ...common, minimum: countOf(minMember), minResources, has: () => true, annotatedName: name };
}

function unmodelled(title: string, scheduling: GroupScheduling | undefined): string | undefined {
  const feature =
    (scheduling?.schedulingConstraints?.topology?.length && "a topology constraint") ||
    (scheduling?.resourceClaims?.length && "shared resource claims") ||
    (scheduling?.parentCompositePodGroupName && "a parent CompositePodGroup");
  return feature ? `${title} has ${feature}, which berth does not model` : undefined;
}

function kubernetesGang(cluster: Cluster, { shape, simulated }: Pod): Gang | undefined {
  const { schedulingGroup, workloadRef } = shape.spec;
  const name = schedulingGroup?.podGroupName ?? workloadRef?.name;
  if (!name) return undefined;
  const found = lookUp(cluster, schedulingGroup ? KUBERNETES_GROUP : KUBERNETES_WORKLOAD, shape.namespace, name);
  // With the gate off, the API server stores neither the pod's field nor the group.
  const isOn = cluster.controlPlane.gates.GenericWorkload || !simulated || found.object?.metadata.creationTimestamp;
  const common = { ...found, minimumField: "minCount", needs: isOn ? undefined : "GenericWorkload" } as const;
  if (schedulingGroup) {
    const spec = valueAt(found.object, ["spec"]) as GroupScheduling | undefined;
    return {
      ...common,
      minimum: countOf(spec?.schedulingPolicy?.gang?.minCount),
      doubt: found.doubt ?? unmodelled(found.title, spec),
      has: (other) => other.spec.schedulingGroup?.podGroupName === name,
    };
  }
  const keyOf = ({ spec: { workloadRef: ref } }: PodShape): string =>
    [ref?.name, ref?.podGroup, ref?.podGroupReplicaKey].join(" ");
  const groups = [(found.object as KubernetesWorkload | undefined)?.spec?.podGroups ?? []].flat();
  const group = groups.find((it) => it?.name === workloadRef!.podGroup);
  return {
    ...common,
    key: `${found.key} ${keyOf(shape)}`,
    title: `pod group ${workloadRef!.podGroup} of ${found.title}`,
    minimum: countOf(group?.policy?.gang?.minCount),
    missing: !group,
    has: (other) => keyOf(other) === keyOf(shape),
  };
}

/** The Job controller creates the PodGroup itself. */
function jobGang(cluster: Cluster, { ownerId }: PodShape): Gang | undefined {
  const object = cluster.objects.withId(ownerId!);
  const spec = valueAt(object, ["spec"]) as { parallelism?: number; scheduling?: GroupScheduling } | undefined;
  if (!object || !spec?.scheduling) return undefined;
  const { gang } = spec.scheduling.schedulingPolicy ?? {};
  const title = `the gang of Job ${object.metadata.name}`;
  const isOn = cluster.controlPlane.gates.WorkloadWithJob || object.metadata.creationTimestamp;
  return {
    key: ownerId!,
    objectId: ownerId!,
    object,
    title,
    minimum: gang ? countOf(gang.minCount ?? spec.parallelism ?? 1) : 0,
    minimumField: "minCount",
    missing: false,
    needs: isOn ? undefined : "WorkloadWithJob",
    doubt: unmodelled(`Job ${object.metadata.name}`, spec.scheduling),
    has: (other) => other.ownerId === ownerId,
  };
}
