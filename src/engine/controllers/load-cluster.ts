import { Cluster } from "../cluster/cluster.js";
import { PodReader, type UnshapedPod } from "../cluster/pod-reader.js";
import type { ReplicaGroup } from "../cluster/replica-group.js";
import { withServerSideRecord } from "../../kube/apply-merge.js";
import { autoscalerStatusOf } from "../../kube/cluster-autoscaler.js";
import type { ControlPlaneConfig } from "../../kube/control-plane-config.js";
import { controlPlaneOf } from "../scheduler/profiles/default-profile.js";
import { kindInfo, storedKind } from "../../kube/kinds.js";
import { controllerOf, idOf, valueAt, type KubeObject } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import type { PodObject } from "../../kube/pod-spec.js";
import { newestVersion } from "../../kube/release.js";
import { templatePathOf, withContainers, type ReplicaSet } from "../../kube/workloads.js";
import { referenceOf, withTemplateOf } from "./argo/workload-ref.js";
import { isParked } from "./deployment-scaling.js";
import { adoption } from "./revisions.js";
import { extended } from "../../util/extended.js";
import { ownerIdOf } from "../cluster/object-store.js";
import { templateOf } from "../cluster/observed-origin.js";
import { isCopy } from "../../kube/template-identity.js";
import { ImageSharer } from "../cluster/image-sharer.js";

/** Bulky or secret, and of no use for placement. */
export const DROPPED_KINDS: ReadonlySet<string> = new Set([
  "Secret",
  "ConfigMap",
  "CustomResourceDefinition",
  "ControllerRevision",
  "Lease",
  "Endpoints",
]);

export function withStoredKind<T extends KubeObject>(object: T): T {
  const kind = storedKind(object.apiVersion, object.kind);
  return kind === object.kind ? object : { ...object, kind };
}

/** What a cluster holds of an object other than a pod; undefined if it has no use for it. */
export function storedForm(given: KubeObject): KubeObject | undefined {
  const object = withContainers(withStoredKind(given));
  const { kind, metadata } = object;
  if (kind === "ConfigMap") return autoscalerStatusOf(object);
  if (DROPPED_KINDS.has(kind) || isUnusable(object)) return undefined;
  const scoped = kindInfo(kind)?.namespaced;
  const namespace = scoped === undefined ? metadata.namespace : scoped ? (metadata.namespace ?? "default") : undefined;
  // Only a node's field managers are kept: they show what was set by hand.
  if (kind === "Node") return { ...object, metadata: extended(metadata, { namespace }) };
  return {
    ...object,
    metadata: extended(withServerSideRecord(object).metadata, { namespace, managedFields: undefined }),
  };
}

/** Takes a dump one object at a time, keeping little of each pod, and then builds the cluster. */
export class ClusterLoader {
  private readonly reader = new PodReader();
  private readonly images = new ImageSharer();
  private readonly pods: UnshapedPod[] = [];
  private readonly objects = new Map<string, KubeObject>();
  private readonly kinds = new Set<string>();
  /** Rollouts whose templates are in other objects, which may come later. */
  private readonly referring: KubeObject[] = [];

  add(given: KubeObject): void {
    const object = withStoredKind(given);
    this.kinds.add(object.kind);
    if (object.kind === "Pod") return void this.pods.push(this.reader.read(object as PodObject));
    if (referenceOf(object)) return void this.referring.push(object);
    const stored = storedForm(object);
    if (stored?.kind === "Node") stored.metadata.name = this.reader.nodeName(stored.metadata.name);
    if (stored) this.objects.set(idOf(stored), stored.kind === "Node" ? this.images.share(stored) : stored);
  }

  addReplicas(group: ReplicaGroup): void {
    for (const pod of this.reader.readGroup(group)) this.pods.push(pod);
  }

  get newestKubelet(): string | undefined {
    const nodes = [...this.objects.values()].filter(({ kind }) => kind === "Node") as NodeObject[];
    return newestVersion(nodes.flatMap((node) => node.status?.nodeInfo?.kubeletVersion ?? []));
  }

  /** @param readKinds Kinds that the source is known to cover even if it holds none of them. */
  build(controlPlane: ControlPlaneConfig = controlPlaneOf(), readKinds: readonly string[] = []): Cluster {
    const cluster = new Cluster(controlPlane, new Set([...this.kinds, ...readKinds]));
    for (const rollout of this.referring) {
      const stored = storedForm(withTemplateOf(rollout, this.objects.get(referenceOf(rollout)!)));
      if (stored) this.objects.set(idOf(stored), stored);
    }
    for (const [id, object] of this.objects)
      if (object.kind === "ReplicaSet") this.objects.set(id, this.sharingSpec(object as ReplicaSet));
    for (const object of this.objects.values()) cluster.apply({ type: "put", object });
    for (const pod of this.pods) cluster.apply({ type: "put-pod", pod: this.reader.shape(pod, controlPlane) });
    for (const object of this.objects.values())
      for (const change of adoption(cluster, object, "snapshot")) cluster.apply(change);
    return cluster;
  }

  /** The current revision has its Deployment's pod spec to the letter, which need be held only once. */
  private sharingSpec(set: ReplicaSet): ReplicaSet {
    const spec = templateOf(this.objects.get(ownerIdOf(set) ?? ""))?.spec;
    const { template } = set.spec;
    return spec && isCopy(template.spec, spec)
      ? { ...set, spec: { ...set.spec, template: { ...template, spec } } }
      : set;
  }
}

/** A workload without a template, or a revision that has been scaled to nothing. */
function isUnusable(object: KubeObject): boolean {
  const path = templatePathOf(object.kind);
  if (path && !Array.isArray(valueAt(object, [...path, "spec", "containers"]))) return true;
  return (
    object.kind === "ReplicaSet" &&
    (object as ReplicaSet).spec.replicas === 0 &&
    !isParked(object as ReplicaSet) &&
    controllerOf(object.metadata) !== undefined
  );
}

export function loadCluster(objects: Iterable<KubeObject>, controlPlane?: ControlPlaneConfig): Cluster {
  const loader = new ClusterLoader();
  for (const object of objects) loader.add(object);
  return loader.build(controlPlane);
}
