import type { Condition, KubeObject, Labels, ObjectMeta } from "./meta.js";
import type { NodeSelector, NodeSelectorTerm } from "./node-selector.js";
import type { Quantity } from "./quantity.js";
import type { LabelSelector } from "./selector.js";
import type { Toleration } from "./taints.js";

export type ResourceList = Readonly<Record<string, Quantity>>;

export interface ResourceRequirements {
  requests?: ResourceList;
  limits?: ResourceList;
  claims?: { name: string; request?: string }[];
}

export interface ContainerPort {
  name?: string;
  containerPort: number;
  hostPort?: number;
  hostIP?: string;
  protocol?: string;
}

export interface Container {
  name: string;
  image?: string;
  /** Only in a template from a manifest or a plain dump. */
  args?: string[];
  resources?: ResourceRequirements;
  ports?: ContainerPort[];
  restartPolicy?: string;
  restartPolicyRules?: { action: string }[];
  imagePullPolicy?: string;
  volumeMounts?: { name: string; mountPath?: string }[];
  securityContext?: Record<string, unknown>;
}

export interface PodAffinityTerm {
  topologyKey: string;
  labelSelector?: LabelSelector;
  namespaces?: string[];
  namespaceSelector?: LabelSelector;
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
}

export const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

export interface PodAffinity {
  [REQUIRED]?: PodAffinityTerm[];
  [PREFERRED]?: { weight: number; podAffinityTerm: PodAffinityTerm }[];
}

export interface NodeAffinity {
  [REQUIRED]?: NodeSelector;
  [PREFERRED]?: { weight: number; preference?: NodeSelectorTerm }[];
}

export interface SpreadConstraint {
  maxSkew: number;
  topologyKey: string;
  whenUnsatisfiable: string;
  labelSelector?: LabelSelector;
  minDomains?: number;
  nodeAffinityPolicy?: string;
  nodeTaintsPolicy?: string;
  matchLabelKeys?: string[];
}

export interface Volume {
  name: string;
  persistentVolumeClaim?: { claimName: string; readOnly?: boolean };
  ephemeral?: { volumeClaimTemplate?: { metadata?: Partial<ObjectMeta>; spec?: object } };
  image?: { reference?: string };
  /** Every other source, by its field name. */
  [source: string]: unknown;
}

export interface PodSpec {
  containers: Container[];
  initContainers?: Container[];
  resources?: ResourceRequirements;
  overhead?: ResourceList;
  resourceClaims?: { name: string; resourceClaimName?: string; resourceClaimTemplateName?: string }[];
  volumes?: Volume[];
  nodeName?: string;
  nodeSelector?: Labels;
  affinity?: { nodeAffinity?: NodeAffinity; podAffinity?: PodAffinity; podAntiAffinity?: PodAffinity };
  tolerations?: Toleration[];
  topologySpreadConstraints?: SpreadConstraint[];
  schedulerName?: string;
  schedulingGates?: { name: string }[];
  /** From Kubernetes 1.36. */
  schedulingGroup?: { podGroupName?: string };
  /** Only in Kubernetes 1.35. */
  workloadRef?: { name?: string; podGroup?: string; podGroupReplicaKey?: string };
  priority?: number;
  priorityClassName?: string;
  preemptionPolicy?: string;
  runtimeClassName?: string;
  serviceAccountName?: string;
  /** The old name of `serviceAccountName`. */
  serviceAccount?: string;
  restartPolicy?: string;
  activeDeadlineSeconds?: number;
  terminationGracePeriodSeconds?: number;
  os?: { name: string };
  hostNetwork?: boolean;
  hostUsers?: boolean;
  hostAliases?: { ip: string; hostnames?: string[] }[];
  hostname?: string;
  subdomain?: string;
  dnsPolicy?: string;
  dnsConfig?: { nameservers?: string[]; searches?: string[]; options?: { name?: string; value?: string }[] };
  readinessGates?: { conditionType: string }[];
  securityContext?: Record<string, unknown>;
}

export interface PodTemplate {
  metadata?: Partial<ObjectMeta>;
  spec: PodSpec;
}

type ContainerState = Partial<
  Record<"waiting" | "running" | "terminated", { reason?: string; message?: string; exitCode?: number }>
>;

export interface ContainerStatus {
  name: string;
  ready?: boolean;
  started?: boolean;
  restartCount?: number;
  state?: ContainerState;
  lastState?: ContainerState;
  resources?: ResourceRequirements;
  allocatedResources?: ResourceList;
}

export interface PodStatus {
  phase?: string;
  reason?: string;
  message?: string;
  conditions?: Condition[];
  startTime?: string;
  nominatedNodeName?: string;
  podIP?: string;
  podIPs?: { ip: string }[];
  containerStatuses?: ContainerStatus[];
  initContainerStatuses?: ContainerStatus[];
  resourceClaimStatuses?: { name: string; resourceClaimName?: string }[];
}

export interface PodObject extends KubeObject {
  spec: PodSpec;
  status?: PodStatus;
}

export function isSidecar(initContainer: Container): boolean {
  return initContainer.restartPolicy === "Always";
}

export interface ContainerAt {
  container: Container;
  path: readonly ["spec", "containers" | "initContainers", number];
}

export function containersOf(spec: PodSpec): ContainerAt[] {
  const of = (list: "containers" | "initContainers"): ContainerAt[] =>
    (spec[list] ?? []).map((container, index) => ({ container, path: ["spec", list, index] }));
  return spec.initContainers ? of("containers").concat(of("initContainers")) : of("containers");
}

/** A copy with each container replaced. */
export function withEachContainer(spec: PodSpec, edit: (container: Container, index: number) => Container): PodSpec {
  const initContainers = spec.initContainers?.map((it, index) => edit(it, spec.containers.length + index));
  return { ...spec, containers: spec.containers.map(edit), initContainers };
}
