import { STATUS_CONFIG_MAP } from "../../kube/cluster-autoscaler.js";
import { storedNameOf, WORKLOAD_KIND_TABLE } from "../../kube/workload-kinds/index.js";

/** A kind that berth reads from a live cluster. */
export interface Resource {
  /** Unique: the kind, or `Kind.group` for a vendor's kind that is named like a built-in one. */
  id: string;
  kind: string;
  group: string;
  /** Those that berth understands, the best first. */
  versions: readonly string[];
  plural: string;
  /** A custom resource, which most clusters rightly lack. */
  optional: boolean;
  fieldSelector?: string;
}

function inGroup(group: string, versions: string[], plurals: Record<string, string>, optional = false): Resource[] {
  return Object.entries(plurals).map(([id, plural]) => ({
    id,
    kind: id.split(".")[0]!,
    group,
    versions,
    plural,
    optional,
  }));
}

const custom = (group: string, versions: string[], plurals: Record<string, string>): Resource[] =>
  inGroup(group, versions, plurals, true);

/** Everything that berth reads, in the order of delivery. deploy/rbac.yaml grants exactly these. */
export const RESOURCES: readonly Resource[] = [
  ...inGroup("", ["v1"], {
    Namespace: "namespaces",
    Node: "nodes",
    Service: "services",
    ServiceAccount: "serviceaccounts",
    LimitRange: "limitranges",
    ResourceQuota: "resourcequotas",
    PersistentVolume: "persistentvolumes",
    PersistentVolumeClaim: "persistentvolumeclaims",
  }),
  ...WORKLOAD_KIND_TABLE.filter(({ traits, unlisted }) => !traits.bare && !unlisted).flatMap((it) =>
    inGroup(it.group, [...it.versions], { [storedNameOf(it)]: it.plural }, it.custom),
  ),
  ...inGroup("policy", ["v1"], { PodDisruptionBudget: "poddisruptionbudgets" }),
  ...inGroup("scheduling.k8s.io", ["v1"], { PriorityClass: "priorityclasses" }),
  ...inGroup("admissionregistration.k8s.io", ["v1"], {
    ValidatingAdmissionPolicy: "validatingadmissionpolicies",
    ValidatingAdmissionPolicyBinding: "validatingadmissionpolicybindings",
  }),
  ...inGroup("node.k8s.io", ["v1"], { RuntimeClass: "runtimeclasses" }),
  ...inGroup("storage.k8s.io", ["v1"], {
    StorageClass: "storageclasses",
    CSINode: "csinodes",
    CSIDriver: "csidrivers",
    CSIStorageCapacity: "csistoragecapacities",
    VolumeAttachment: "volumeattachments",
  }),
  ...inGroup("resource.k8s.io", ["v1"], {
    DeviceClass: "deviceclasses",
    ResourceSlice: "resourceslices",
    ResourceClaim: "resourceclaims",
    ResourceClaimTemplate: "resourceclaimtemplates",
  }),
  ...inGroup("autoscaling", ["v2"], { HorizontalPodAutoscaler: "horizontalpodautoscalers" }),
  ...inGroup("networking.k8s.io", ["v1"], { NetworkPolicy: "networkpolicies", Ingress: "ingresses" }),
  ...inGroup("discovery.k8s.io", ["v1"], { EndpointSlice: "endpointslices" }),

  ...custom("keda.sh", ["v1alpha1"], { ScaledObject: "scaledobjects" }),
  ...custom("karpenter.sh", ["v1", "v1beta1"], { NodePool: "nodepools" }),
  ...custom("karpenter.k8s.aws", ["v1", "v1beta1"], { EC2NodeClass: "ec2nodeclasses" }),
  ...custom("karpenter.azure.com", ["v1beta1", "v1alpha2"], { AKSNodeClass: "aksnodeclasses" }),
  ...custom("eks.amazonaws.com", ["v1"], { NodeClass: "nodeclasses" }),
  ...custom("cluster.x-k8s.io", ["v1beta2", "v1beta1"], {
    MachineDeployment: "machinedeployments",
    MachinePool: "machinepools",
  }),
  ...custom("machine.openshift.io", ["v1beta1"], { MachineSet: "machinesets" }),
  { ...inGroup("", ["v1"], { ConfigMap: "configmaps" })[0]!, fieldSelector: `metadata.name=${STATUS_CONFIG_MAP}` },
  ...custom("kueue.x-k8s.io", ["v1beta2", "v1beta1"], {
    ResourceFlavor: "resourceflavors",
    Cohort: "cohorts",
    ClusterQueue: "clusterqueues",
    LocalQueue: "localqueues",
    WorkloadPriorityClass: "workloadpriorityclasses",
    Workload: "workloads",
  }),
  ...custom("scheduling.x-k8s.io", ["v1alpha1"], { PodGroup: "podgroups" }),
  ...custom("scheduling.volcano.sh", ["v1beta1"], { "PodGroup.scheduling.volcano.sh": "podgroups" }),
  // These two are built in, and served only with the feature gate GenericWorkload.
  ...custom("scheduling.k8s.io", ["v1beta1", "v1alpha3", "v1alpha2"], { "PodGroup.scheduling.k8s.io": "podgroups" }),
  ...custom("scheduling.k8s.io", ["v1alpha1"], { "Workload.scheduling.k8s.io": "workloads" }),
  ...custom("gateway.networking.k8s.io", ["v1", "v1beta1"], {
    HTTPRoute: "httproutes",
    ReferenceGrant: "referencegrants",
  }),
  ...custom("crd.projectcalico.org", ["v1"], {
    "NetworkPolicy.crd.projectcalico.org": "networkpolicies",
    GlobalNetworkPolicy: "globalnetworkpolicies",
  }),
  ...custom("cilium.io", ["v2"], {
    CiliumNetworkPolicy: "ciliumnetworkpolicies",
    CiliumClusterwideNetworkPolicy: "ciliumclusterwidenetworkpolicies",
  }),
  ...custom("crd.antrea.io", ["v1beta1"], {
    "NetworkPolicy.crd.antrea.io": "networkpolicies",
    ClusterNetworkPolicy: "clusternetworkpolicies",
  }),
  ...custom("policy.networking.k8s.io", ["v1alpha1"], {
    AdminNetworkPolicy: "adminnetworkpolicies",
    BaselineAdminNetworkPolicy: "baselineadminnetworkpolicies",
  }),

  ...inGroup("", ["v1"], { Pod: "pods" }),
  { ...inGroup("", ["v1"], { Event: "events" })[0]!, fieldSelector: "type=Warning" },
];

export function apiVersionOf({ group }: Resource, version: string): string {
  return group ? `${group}/${version}` : version;
}

/** The path that lists or watches a kind in all namespaces. */
export function collectionPath(resource: Resource, apiVersion: string, query: Record<string, string>): string {
  const { fieldSelector, group, plural } = resource;
  const search = new URLSearchParams({ ...query, ...(fieldSelector && { fieldSelector }) });
  return `/${group ? "apis" : "api"}/${apiVersion}/${plural}?${search.toString()}`;
}
