import { labelOf, type Labels } from "./meta.js";

export const KARPENTER_POOL_LABEL = "karpenter.sh/nodepool";
export const KARPENTER_CAPACITY_LABEL = "karpenter.sh/capacity-type";
export const INSTANCE_TYPE_LABEL = "node.kubernetes.io/instance-type";

/** The labels that name a node's pool. Where a node has several, the first is the one that replaces it. */
export const POOL_LABELS: readonly string[] = [
  KARPENTER_POOL_LABEL,
  "karpenter.sh/provisioner-name",
  "eks.amazonaws.com/nodegroup",
  "alpha.eksctl.io/nodegroup-name",
  "cloud.google.com/gke-nodepool",
  "kubernetes.azure.com/agentpool",
  "agentpool",
  "doks.digitalocean.com/node-pool",
  "kops.k8s.io/instancegroup",
  "lke.linode.com/pool-id",
  "k8s.scaleway.com/pool-name",
  "worker.gardener.cloud/pool",
  "hcloud/node-group",
];

/** Each provider's mark of a node that can be taken back at short notice. */
export const SPOT_LABELS: Labels = {
  [KARPENTER_CAPACITY_LABEL]: "spot",
  "eks.amazonaws.com/capacityType": "SPOT",
  "cloud.google.com/gke-spot": "true",
  "cloud.google.com/gke-preemptible": "true",
  "cloud.google.com/gke-provisioning": "spot",
  "kubernetes.azure.com/scalesetpriority": "spot",
  "kubernetes.azure.com/priority": "spot",
  "node.kubernetes.io/lifecycle": "spot",
  "node-role.kubernetes.io/spot-worker": "true",
  "capacity-type": "spot",
};

/** The labels that name a node's GPU, the most exact first. */
const GPU_LABELS: readonly string[] = [
  "nvidia.com/gpu.product",
  "cloud.google.com/gke-accelerator",
  "karpenter.k8s.aws/instance-gpu-name",
  "eks.amazonaws.com/instance-gpu-name",
  "karpenter.azure.com/sku-gpu-name",
  "k8s.amazonaws.com/accelerator",
  "kubernetes.azure.com/accelerator",
  "accelerator",
];

const PROVIDER_DOMAINS = {
  Karpenter: /(^|\.)karpenter\.(sh|k8s\.aws|azure\.com)$/,
  EKS: /(^|\.)(eks\.amazonaws\.com|eksctl\.io)$/,
  GKE: /(^|\.)(cloud\.google\.com|gke\.io)$/,
  AKS: /(^|\.)kubernetes\.azure\.com$/,
};

export type Provider = keyof typeof PROVIDER_DOMAINS;

export interface Label {
  key: string;
  value: string;
}

/** The label that names a node's pool. */
export function poolOf(labels: Labels | undefined): Label | undefined {
  const key = POOL_LABELS.find((it) => labelOf(labels, it));
  return key === undefined ? undefined : { key, value: labels![key]! };
}

/** Whether the labels mark a spot or preemptible node. */
export function isSpot(labels: Labels | undefined): boolean {
  return Object.entries(SPOT_LABELS).some(
    ([key, value]) => labelOf(labels, key)?.toLowerCase() === value.toLowerCase(),
  );
}

export function isGpuResource(name: string): boolean {
  return /^(nvidia\.com\/(gpu|mig-)|amd\.com\/gpu|gpu\.intel\.com\/)/.test(name);
}

/** The part of a label's key before the slash; empty without one. */
export function domainOf(key: string): string {
  return key.slice(0, Math.max(0, key.indexOf("/")));
}

/** Who puts a label of this key on nodes. */
export function providerOfLabel(key: string): Provider | undefined {
  return (Object.keys(PROVIDER_DOMAINS) as Provider[]).find((name) => PROVIDER_DOMAINS[name].test(domainOf(key)));
}

/** The keys that mean the same as this one with another provider, for a manifest that has moved between clouds. */
export function counterpartsOf(key: string): string[] {
  const family = [POOL_LABELS, Object.keys(SPOT_LABELS), GPU_LABELS].find((keys) => keys.includes(key));
  return family?.filter((other) => other !== key) ?? [];
}
