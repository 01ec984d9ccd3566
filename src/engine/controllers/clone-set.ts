// OpenKruise's CloneSet. An update in place is played as a replacement, which frees the same room.
import type { Pod } from "../cluster/pod.js";
import { idOf, labelOf, type KubeObject, type ObjectMeta } from "../../kube/meta.js";
import { scaledCount } from "../../kube/objects.js";
import type { PodTemplate } from "../../kube/pod-spec.js";
import { REVISION_HASH_LABEL } from "../../kube/workloads.js";
import { activePodsOf, creations, removals, requestFrom, sharedRequest, type Controller } from "./controller.js";
import { deletionOrder } from "./replica-set.js";

type Count = number | string;

interface Pace {
  partition?: Count;
  maxSurge?: Count;
  maxUnavailable?: Count;
  paused?: boolean;
}

interface CloneSet extends KubeObject {
  spec: {
    replicas?: number;
    template: PodTemplate;
    volumeClaimTemplates?: { metadata?: ObjectMeta; spec?: object }[];
    /** Version v1beta1 has the pace under `rollingUpdate`. */
    updateStrategy?: Pace & { type?: string; rollingUpdate?: Pace };
  };
  status?: { updateRevision?: string };
}

function wantedOf({ spec: { replicas } }: CloneSet): number {
  return Number.isInteger(replicas) ? Math.max(0, replicas!) : 1;
}

/** A pod's label has the revision's whole name, or only the hash at its end. */
function isCurrent({ status }: CloneSet, pod: Pod): boolean {
  const [label, revision] = [labelOf(pod.shape.labels, REVISION_HASH_LABEL), status?.updateRevision];
  return label === revision || Boolean(revision?.endsWith(`-${label}`));
}

/** Each pod has claims of its own that go with it, just as ephemeral volumes do. */
function withClaims({ spec: { template, volumeClaimTemplates: claims } }: CloneSet): PodTemplate {
  if (!Array.isArray(claims)) return template;
  const own = claims.map(({ metadata, spec }) => ({
    name: metadata?.name ?? "",
    ephemeral: { volumeClaimTemplate: { spec } },
  }));
  return { ...template, spec: { ...template.spec, volumes: [...(template.spec.volumes ?? []), ...own] } };
}

/** A percentage below 100 updates at least one pod of several. Mirrors Kruise's CalculatePartitionReplicas. */
function heldBack(partition: Count, replicas: number): number {
  const count = scaledCount(partition, replicas, "up");
  return replicas > 1 && count === replicas && typeof partition === "string" && partition !== "100%"
    ? count - 1
    : count;
}

function paceOf({ spec: { updateStrategy } }: CloneSet): Required<Pace> {
  const strategy = { ...updateStrategy, ...updateStrategy?.rollingUpdate };
  const { partition = 0, maxSurge = 0, maxUnavailable = "20%", paused = false, type } = strategy;
  return { partition, maxSurge, maxUnavailable, paused: paused || type === "OnDelete" };
}

export const cloneSetController: Controller<CloneSet> = {
  desired: (_, set) => wantedOf(set),
  currentPods: (cluster, set) => activePodsOf(cluster, set).filter((pod) => isCurrent(set, pod)),
  nextOrder(_, set) {
    const revision = set.status?.updateRevision;
    const request = sharedRequest(set.spec.template, `${idOf(set)} ${revision}`, () =>
      requestFrom(set, withClaims(set), revision === undefined ? {} : { [REVISION_HASH_LABEL]: revision }),
    );
    return { request, name: `${set.metadata.name}-` };
  },
  mustSurge(_, set) {
    const { maxSurge, maxUnavailable, paused } = paceOf(set);
    const wanted = wantedOf(set);
    return !paused && scaledCount(maxSurge, wanted, "up") > 0 && scaledCount(maxUnavailable, wanted, "down") === 0;
  },
  sync(cluster, set) {
    const wanted = wantedOf(set);
    const { partition, maxSurge, maxUnavailable, paused } = paceOf(set);
    const pods = activePodsOf(cluster, set);
    const old = deletionOrder(
      pods.filter((pod) => !isCurrent(set, pod)),
      pods,
    );
    const due = paused ? [] : old.slice(0, Math.max(0, old.length - heldBack(partition, wanted)));
    const surge = Math.min(due.length, scaledCount(maxSurge, wanted, "up"));
    if (pods.length < wanted + surge) return creations(this.nextOrder(cluster, set), wanted + surge - pods.length);
    if (due.length === 0) return removals(deletionOrder(pods, pods).slice(0, pods.length - wanted), "scaled-down");
    const floor = wanted - Math.max(surge > 0 ? 0 : 1, scaledCount(maxUnavailable, wanted, surge > 0 ? "down" : "up"));
    const spare = Math.max(0, pods.filter((pod) => pod.ready).length - floor);
    return removals(
      [...due.filter((pod) => !pod.ready), ...due.filter((pod) => pod.ready).slice(0, spare)],
      "rolled-out",
    );
  },
};
