// berth runs no operator. When a manifest changes a pod set, an object of berth's own takes over that set's pods.
import type { Cluster } from "../../cluster/cluster.js";
import type { PodShape } from "../../cluster/pod-shape.js";
import { isActive, isFinished, type Pod } from "../../cluster/pod.js";
import { controllerOf, idOf, type KubeObject, type Labels } from "../../../kube/meta.js";
import type { PodSpec, PodTemplate } from "../../../kube/pod-spec.js";
import type { UpdateOrder } from "../../../kube/workload-kinds/form.js";
import type { ClaimTemplate, OperatorPodSet } from "../../../kube/workload-kinds/workload-kind.js";
import {
  activePodsOf,
  creations,
  removals,
  requestFrom,
  sharedRequest,
  type Action,
  type Controller,
  type PodOrder,
} from "../controller.js";
import { deletionOrder } from "../replica-set.js";

export const STAND_IN = "PodSet.berth.dev";

/** What a pod keeps when it is replaced one by one. */
export interface Member {
  name: string;
  labels: Labels;
  volumes: NonNullable<PodSpec["volumes"]>;
  /** The claims that it does not have yet. */
  claims: readonly ClaimTemplate[];
}

export interface StandIn extends KubeObject {
  spec: {
    podSet: string;
    replicas: number;
    template: PodTemplate;
    claims: readonly ClaimTemplate[];
    podName: string;
    update: UpdateOrder;
    /** No live pod shows what the operator makes, so its pods lack labels and ports that real ones have. */
    isSketch?: boolean;
    /** The kind that owns the real pods. Default: the resource's own. */
    podOwner?: string;
    /** The pods that it took over, in order. */
    members: readonly Member[];
    /** Those of them that have an earlier template, by `incarnationOf`. */
    outdated: ReadonlySet<string>;
  };
}

export const incarnationOf = ({ name, createdAt }: Pod): string => `${name} ${createdAt}`;

/** The kind of the pod's owner in a real cluster, where there is no stand-in. */
export function realOwnerKindOf(cluster: Cluster, { owner, ownerId }: PodShape): string | undefined {
  const standIn = owner?.kind === STAND_IN ? cluster.objects.withId<StandIn>(ownerId!) : undefined;
  return standIn ? (standIn.spec.podOwner ?? controllerOf(standIn.metadata)!.kind) : owner?.kind;
}

export function isSketch(cluster: Cluster, { ownerId }: PodShape): boolean {
  const owner = cluster.objects.withId<StandIn>(ownerId ?? "");
  return owner?.kind === STAND_IN && owner.spec.isSketch === true;
}

export function standInFor(
  { apiVersion, kind, metadata: { name, namespace } }: KubeObject,
  set: OperatorPodSet,
  more: Partial<StandIn["spec"]> = {},
): StandIn {
  const { count = 0, template, claims } = set;
  const podName = set.podName.toLowerCase().replace(/[^a-z0-9.]+/g, "-");
  return {
    apiVersion: "berth.dev/v1",
    kind: STAND_IN,
    metadata: {
      name: `${name}.${kind.toLowerCase()}.${set.name.replaceAll("/", ".")}`,
      namespace,
      ownerReferences: [{ apiVersion, kind, name, controller: true }],
    },
    spec: {
      podSet: set.name,
      replicas: count,
      template,
      claims,
      podName,
      update: "Recreate",
      members: [],
      outdated: new Set(),
      ...more,
    },
  };
}

/** A claim needs the pod's name in advance. */
const hasMembers = ({ spec }: StandIn): boolean => spec.update === "OneByOne" || spec.claims.length > 0;

function membersOf({ spec: { members, podName, claims } }: StandIn, count: number): Member[] {
  const all = members.slice(0, count);
  const taken = new Set(members.map(({ name }) => name));
  for (let ordinal = members.length; all.length < count; ordinal++)
    if (!taken.has(`${podName}-${ordinal}`))
      all.push({ name: `${podName}-${ordinal}`, labels: {}, volumes: [], claims });
  return all;
}

function orderFor(standIn: StandIn, member?: Member): PodOrder {
  const { template, podName } = standIn.spec;
  if (!member)
    return {
      request: sharedRequest(template, idOf(standIn), () => requestFrom(standIn, template)),
      name: `${podName}-`,
    };
  const claimed = member.claims.map(({ metadata }) => ({
    name: metadata.name,
    persistentVolumeClaim: { claimName: `${metadata.name}-${member.name}` },
  }));
  const all = [...(template.spec.volumes ?? []), ...member.volumes, ...claimed];
  const volumes = [...new Map(all.map((volume) => [volume.name, volume])).values()];
  const request = requestFrom(standIn, { ...template, spec: { ...template.spec, volumes } }, member.labels);
  return { request, name: member.name, claimTemplates: [...member.claims] };
}

/** For a pod beyond its replicas. */
export function extraOrder(standIn: StandIn, index: number): PodOrder {
  const { podName, claims } = standIn.spec;
  return orderFor(
    standIn,
    claims.length > 0 ? { name: `${podName}-extra-${index}`, labels: {}, volumes: [], claims } : undefined,
  );
}

function isOutdated({ spec }: StandIn, pod: Pod): boolean {
  return spec.outdated.has(incarnationOf(pod));
}

function syncMembers(cluster: Cluster, standIn: StandIn): Action[] {
  const pods = new Map(cluster.pods.ownedBy(idOf(standIn)).map((pod) => [pod.name, pod]));
  const actions: Action[] = [];
  const kept: Pod[] = [];
  for (const member of membersOf(standIn, standIn.spec.replicas)) {
    const pod = pods.get(member.name);
    pods.delete(member.name);
    // Another owner's pod may have the name.
    const isTaken = !pod && cluster.pods.get(`Pod/${standIn.metadata.namespace}/${member.name}`);
    if (!pod && !isTaken) actions.push({ type: "create-pod", order: orderFor(standIn, member) });
    else if (pod && isFinished(pod)) actions.push(...removals([pod], "failed"));
    else if (pod) kept.push(pod);
  }
  actions.push(...removals([...pods.values()].filter(isActive), "scaled-down"));
  if (actions.length > 0) return actions;
  const old = kept.filter((pod) => isActive(pod) && isOutdated(standIn, pod));
  if (standIn.spec.update !== "OneByOne") return removals(old, "rolled-out");
  // A pod that is down goes first, as that costs nothing. A working one goes only while all others are ready.
  const down = old.filter(({ ready }) => !ready);
  return removals(down.length > 0 || kept.some(({ ready }) => !ready) ? down : old.slice(-1), "rolled-out");
}

function syncReplicas(cluster: Cluster, standIn: StandIn): Action[] {
  const { replicas, update } = standIn.spec;
  const pods = activePodsOf(cluster, standIn);
  const old = pods.filter((pod) => isOutdated(standIn, pod));
  const current = pods.filter((pod) => !isOutdated(standIn, pod));
  const isReplaced = update === "Recreate" || current.filter(({ ready }) => ready).length >= replicas;
  if (old.length > 0 && isReplaced) return removals(old, "rolled-out");
  if (current.length > replicas)
    return removals(deletionOrder(current, []).slice(0, current.length - replicas), "scaled-down");
  return creations(orderFor(standIn), replicas - current.length);
}

export const standInController: Controller<StandIn> = {
  desired: (_, { spec }) => spec.replicas,
  currentPods: (cluster, standIn) => activePodsOf(cluster, standIn).filter((pod) => !isOutdated(standIn, pod)),
  nextOrder(cluster, standIn) {
    if (!hasMembers(standIn)) return orderFor(standIn);
    const placed = new Set(this.currentPods(cluster, standIn).flatMap(({ name, nodeName }) => (nodeName ? name : [])));
    return orderFor(
      standIn,
      membersOf(standIn, placed.size + 1).find(({ name }) => !placed.has(name)),
    );
  },
  mustSurge: (_, standIn) => !hasMembers(standIn) && standIn.spec.update !== "Recreate",
  sync: (cluster, standIn) => (hasMembers(standIn) ? syncMembers(cluster, standIn) : syncReplicas(cluster, standIn)),
};
