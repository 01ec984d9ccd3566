// What users tell berth because no object of the cluster does. Plain data, as berth.yaml holds it.
import type { Labels } from "./meta.js";
import type { ResourceList } from "./pod-spec.js";
import type { Taint } from "./taints.js";
import type { KindForm } from "./workload-kinds/form.js";

/** The nodes of a pool that an autoscaler or a cloud can grow. */
export interface NodeTemplate {
  name: string;
  labels?: Labels;
  taints?: Taint[];
  /** What it leaves out is taken from a node that the pool has now. */
  allocatable?: ResourceList;
  zones?: string[];
  maxNodes?: number;
}

/** A machine type of the user's own, or a correction to one of the catalogue. */
export interface DeclaredMachine {
  name: string;
  /** What it leaves out is taken from a node of the type, or else from the catalogue. */
  allocatable?: ResourceList;
  hourlyPrice?: number;
  spotHourlyPrice?: number;
  labels?: Labels;
}

/** A custom resource that makes pods. Paths are written like `spec.worker.template`. */
export interface DeclaredKind extends Partial<KindForm> {
  group: string;
  kind: string;
  /** With `replicas`, short for one pod set. */
  template?: string;
  replicas?: string;
}

export interface PodMatch {
  namespaces?: string[];
  namespaceLabels?: Labels;
  labels?: Labels;
  annotations?: Labels;
}

/** A container that a webhook adds to pods. */
export interface Sidecar {
  name: string;
  requests?: ResourceList;
  limits?: ResourceList;
  /** It is an init container that keeps running. */
  native?: boolean;
  /** Any one of them is enough. */
  when: PodMatch[];
  unless?: PodMatch[];
}

export interface Declarations {
  /** Empty says that the cluster has no pools but Karpenter's. Undefined says nothing. */
  nodeTemplates?: NodeTemplate[];
  machines?: DeclaredMachine[];
  workloadKinds?: DeclaredKind[];
  sidecars?: Sidecar[];
}
