// Mirrors pkg/controller/daemon/daemon_controller.go and update.go.
import type { Cluster } from "../cluster/cluster.js";
import type { PodShape } from "../cluster/pod-shape.js";
import { isActive, isFinished, type Pod } from "../cluster/pod.js";
import { idOf, labelOf } from "../../kube/meta.js";
import { scaledCount } from "../../kube/objects.js";
import { REQUIRED } from "../../kube/pod-spec.js";
import { REVISION_HASH_LABEL, type DaemonSet } from "../../kube/workloads.js";
import {
  activePodsOf,
  removals,
  requestFrom,
  sharedRequest,
  steadyCountOf,
  type Action,
  type Controller,
  type PodOrder,
} from "./controller.js";
import { RolloutFront, type Slot } from "./daemon-rollout.js";
import { daemonTargets, daemonTolerations } from "./daemon-targets.js";

export const GENERATION_ANNOTATION = "deprecated.daemonset.template.generation";
export const GENERATION_LABEL = "pod-template-generation";

const hashOf = (shape: PodShape): string | undefined => labelOf(shape.labels, REVISION_HASH_LABEL);

const isNewest = (set: DaemonSet, shape: PodShape): boolean =>
  labelOf(shape.labels, GENERATION_LABEL) === set.metadata.annotations?.[GENERATION_ANNOTATION];

/** The revision hash of the newest generation, if one of its pods that `counts` shows it. */
function newestHash({ pods }: Cluster, set: DaemonSet, counts: (pod: Pod) => boolean): string | undefined {
  for (const { shape } of pods.groupsOwnedBy(idOf(set))) {
    if (!isNewest(set, shape) || hashOf(shape) === undefined) continue;
    if (pods.firstOf(shape, counts)) return hashOf(shape);
  }
  return undefined;
}

/** After a rollback, pods of an earlier generation are current again. They share their hash with the newest. */
function isCurrent(set: DaemonSet, hash: string | undefined, { shape }: Pod): boolean {
  return isNewest(set, shape) || (hash !== undefined && hashOf(shape) === hash);
}

/** The generation of every new DaemonSet. */
export const FIRST_GENERATION = "1";

/** The controller takes a pod of its own generation to be up to date, even one that an earlier DaemonSet made. */
export function isMistakenForCurrent({ metadata, status }: DaemonSet, { shape }: Pod): boolean {
  return (
    status?.mistakenRevision !== undefined &&
    status.mistakenRevision === metadata.annotations?.[GENERATION_ANNOTATION] &&
    labelOf(shape.labels, GENERATION_LABEL) === FIRST_GENERATION
  );
}

/** Without its node: the controller replaces the required node affinity by one that names it. */
function unpinnedOrder(set: DaemonSet): PodOrder {
  const { template } = set.spec;
  const generation = set.metadata.annotations?.[GENERATION_ANNOTATION];
  const request = sharedRequest(template, `${idOf(set)} ${generation}`, () => {
    const { affinity } = template.spec;
    const spec = {
      ...template.spec,
      tolerations: daemonTolerations(template.spec),
      affinity: affinity && { ...affinity, nodeAffinity: { ...affinity.nodeAffinity, [REQUIRED]: undefined } },
    };
    return requestFrom(set, { ...template, spec }, generation === undefined ? {} : { [GENERATION_LABEL]: generation });
  });
  return { request, name: `${set.metadata.name}-` };
}

function surges({ spec: { updateStrategy } }: DaemonSet): boolean {
  return (
    updateStrategy?.type !== "OnDelete" && scaledCount(updateStrategy?.rollingUpdate?.maxSurge ?? 0, 100, "up") > 0
  );
}

/** How many nodes an update may work on at once. */
function updateWidth(set: DaemonSet, desired: number): number {
  const { maxSurge = 0, maxUnavailable = 1 } = set.spec.updateStrategy?.rollingUpdate ?? {};
  return Math.max(1, scaledCount(surges(set) ? maxSurge : maxUnavailable, desired, "up"));
}

function rollingUpdate(set: DaemonSet, slots: Slot[], width: number, create: (nodeName: string) => Action): Action[] {
  const outdated = slots.filter((slot) => slot.old && !slot.current);
  if (set.spec.updateStrategy?.type === "OnDelete") return [];
  const desired = slots.filter((slot) => slot.wanted).length;
  const broken = outdated.filter((slot) => !slot.old!.ready);
  const healthy = outdated.filter((slot) => slot.old!.ready);
  if (!surges(set)) {
    const unavailable = slots.filter(({ old, current }) => !(old ?? current)?.ready).length;
    const budget = width - unavailable;
    return removals(
      [...broken, ...healthy.slice(0, Math.max(0, budget))].map((slot) => slot.old!),
      "rolled-out",
    );
  }
  const surging = slots.filter(({ old, current }) => old && current && !current.ready).length;
  const budget = Math.max(0, width - surging);
  const spare = slots.filter(({ old, current }) => (old ?? current)?.ready).length - desired;
  const replaced = [
    ...slots.filter(({ old, current }) => old && current && (current.ready || !old.ready)),
    ...broken.filter((slot) => !slot.wanted),
    ...healthy.filter((slot) => !slot.wanted).slice(0, Math.max(0, spare)),
  ];
  const next = [...broken.filter((slot) => slot.wanted), ...healthy.filter((slot) => slot.wanted).slice(0, budget)];
  return [
    ...removals(
      replaced.map((slot) => slot.old!),
      "rolled-out",
    ),
    ...next.map((slot) => create(slot.nodeName)),
  ];
}

export const daemonSetController: Controller<DaemonSet> = {
  desired: (cluster, set) => cluster.nodes.filter(daemonTargets(cluster, set).wants).length,
  currentPods(cluster, set) {
    const hash = newestHash(cluster, set, isActive);
    return activePodsOf(cluster, set).filter((pod) => isCurrent(set, hash, pod));
  },
  nextOrder: (_, set) => unpinnedOrder(set),
  mustSurge: (_, set) => surges(set),
  podsAtRest(cluster, set, entry) {
    const count = entry.children?.size ? undefined : steadyCountOf(entry);
    if (count === undefined) return undefined;
    const served = new Uint8Array(cluster.nodeSlots);
    for (const group of entry.groups ?? [])
      if (isNewest(set, group.shape)) group.forEachPlaced((_, { id }) => (served[id] = 1));
    const wanted = cluster.nodes.filter(daemonTargets(cluster, set).wants);
    return wanted.length === count && wanted.every(({ id }) => served[id]) ? count : undefined;
  },
  sync(cluster: Cluster, set) {
    const targets = daemonTargets(cluster, set);
    const create = (pinnedTo: string): Action => ({ type: "create-pod", order: { ...unpinnedOrder(set), pinnedTo } });
    const slots = new Map<string, Slot>();
    const actions: Action[] = [];
    const hash = newestHash(cluster, set, (pod) => !isFinished(pod));
    const front = RolloutFront.of(cluster, set, hash);
    const { nodes, pods } = front;
    const canSurge = surges(set);
    // Of two pods on one node, the one that is bound stays, and then the older.
    for (const pod of pods.sort((a, b) => Number(!a.nodeName) - Number(!b.nodeName) || a.createdAt - b.createdAt)) {
      const node = cluster.node(pod.nodeName ?? pod.pinnedTo);
      // The snapshot may have left the node out, and an adopted pod may have none yet.
      if (!node && (pod.nodeName || !pod.pinnedTo)) continue;
      if (!pod.terminating && (!node || !targets.keeps(node))) {
        actions.push(...removals([pod], "out-of-scope"));
        continue;
      }
      if (!node || (pod.terminating && canSurge)) continue;
      const slot = slots.get(node.name) ?? { nodeName: node.name, wanted: targets.wants(node) };
      slots.set(node.name, slot);
      if (pod.terminating) continue;
      const role = isCurrent(set, hash, pod) || isMistakenForCurrent(set, pod) ? "current" : "old";
      if (canSurge ? slot[role] : (slot.old ?? slot.current)) actions.push(...removals([pod], "scaled-down"));
      else slot[role] = pod;
    }
    for (const node of nodes) if (!slots.has(node.name) && targets.wants(node)) actions.push(create(node.name));
    const inOrder = nodes.flatMap(({ name }) => slots.get(name) ?? []);
    if (!inOrder.some(({ old }) => old)) return actions;
    const width = front.width ?? updateWidth(set, nodes.filter(targets.wants).length);
    front.keep(slots, width, targets.wants);
    return actions.length > 0 ? actions : rollingUpdate(set, inOrder, width, create);
  },
};
