// What a snapshot keeps of each kind. Of a kind that is not here it keeps only the metadata.
// keptText then replaces the free text in these fields, and cuts each message down to known phrases.
import { fields, isFields, kept, type Fields, type Keep, type KeptFields } from "../../../kube/redaction/allow-list.js";
import { LAST_APPLIED_ANNOTATION, lastAppliedOf } from "../../../kube/apply-merge.js";
import { withFlagsNoted } from "../../../kube/cluster-autoscaler.js";
import {
  CLAIM_SPEC,
  CLASS_PARAMETERS,
  keptAnnotations,
  POD_SPEC,
  TEMPLATE_METADATA,
  VOLUME_SOURCE,
} from "../../../kube/redaction/kept-pod-fields.js";
import { withValueAt, type KubeObject, type ObjectMeta } from "../../../kube/meta.js";
import type { PodTemplate } from "../../../kube/pod-spec.js";
import { keptText } from "../../../kube/redaction/kept-text.js";
import { withheldLastApplied, withheldTemplate, type SnapshotKey } from "../../../kube/redaction/withheld.js";
import { templatePathOf } from "../../../kube/workloads.js";
import { withPlacementFields } from "./kept-custom-resource.js";

const METADATA = fields("name namespace uid generation labels creationTimestamp deletionTimestamp finalizers", {
  annotations: keptAnnotations,
  ownerReferences: fields("apiVersion kind name uid controller"),
});

const conditions = fields("type status reason lastTransitionTime message");
const STATE = fields("reason exitCode signal startedAt finishedAt message");
const CONTAINER_STATUS = fields("name ready started restartCount resources allocatedResources", {
  state: { "*": STATE },
  lastState: { "*": STATE },
});

export const POD_STATUS = fields(
  `phase reason startTime nominatedNodeName podIP podIPs hostIP hostIPs qosClass resize resourceClaimStatuses
  extendedResourceClaimStatus message`,
  { conditions, containerStatuses: CONTAINER_STATUS, initContainerStatuses: CONTAINER_STATUS },
);

const NODE_MANAGER = fields("manager operation time subresource", {
  fieldsV1: { "f:metadata": fields("f:labels"), "f:spec": fields("f:taints f:unschedulable") },
});

function nodeManagers(entries: NonNullable<ObjectMeta["managedFields"]>): unknown {
  const ownsAny = (part: unknown): boolean => isFields(part) && Object.keys(part).length > 0;
  return kept(entries, NODE_MANAGER).filter(({ fieldsV1 }) => Object.values(fieldsV1 ?? {}).some(ownsAny));
}

const PACE = "maxSurge maxUnavailable partition paused";
const STRATEGY = fields(`type ${PACE}`, {
  rollingUpdate: fields(PACE),
  rollingParams: fields(PACE),
  canary: fields(`${PACE} antiAffinity canaryService stableService pingPong dynamicStableScale`, {
    // Only its presence matters. Routes can hold header values.
    trafficRouting: () => ({}),
    steps: fields("setWeight"),
    stableMetadata: fields("labels"),
  }),
  blueGreen: fields("previewReplicaCount antiAffinity activeService previewService", {
    activeMetadata: fields("labels"),
  }),
});

const WORKLOAD_SPEC = fields(
  `replicas selector paused minReadySeconds progressDeadlineSeconds serviceName podManagementPolicy ordinals
  persistentVolumeClaimRetentionPolicy parallelism completions completionMode suspend backoffLimit backoffLimitPerIndex
  maxFailedIndexes podFailurePolicy podReplacementPolicy activeDeadlineSeconds manualSelector managedBy successPolicy revisionHistoryLimit workloadRef scheduling`,
  {
    strategy: STRATEGY,
    updateStrategy: STRATEGY,
    volumeClaimTemplates: { metadata: TEMPLATE_METADATA, spec: CLAIM_SPEC },
    triggers: fields("type", { imageChangeParams: fields("automatic containerNames from") }),
  },
);

const WORKLOAD: KeptFields = {
  spec: WORKLOAD_SPEC,
  status: fields(
    `observedGeneration replicas readyReplicas availableReplicas updatedReplicas currentRevision updateRevision
    desiredNumberScheduled numberMisscheduled active succeeded failed startTime currentReplicas completedIndexes
    failedIndexes currentPodHash stableRS abort latestVersion`,
    { conditions },
  ),
};

const DEVICE_CLAIM = { devices: fields("requests constraints") };
const BACKEND = "group kind name namespace port weight";
const NODE_POOL_NODE = fields("taints startupTaints requirements nodeClassRef");

const KINDS: Readonly<Record<string, KeptFields>> = {
  Node: {
    metadata: { ...METADATA, managedFields: nodeManagers },
    spec: fields("taints unschedulable providerID podCIDR podCIDRs"),
    status: fields("allocatable capacity addresses images declaredFeatures features runtimeHandlers", {
      conditions,
      nodeInfo: fields("kubeletVersion operatingSystem architecture"),
    }),
  },
  Namespace: { status: fields("phase") },
  Pod: { spec: POD_SPEC, status: POD_STATUS },
  CronJob: {
    spec: fields("schedule timeZone suspend concurrencyPolicy", {
      jobTemplate: { metadata: TEMPLATE_METADATA, spec: WORKLOAD_SPEC },
    }),
  },
  HorizontalPodAutoscaler: {
    spec: fields("scaleTargetRef minReplicas maxReplicas"),
    status: fields("currentReplicas desiredReplicas"),
  },
  ScaledObject: {
    spec: fields("minReplicaCount maxReplicaCount idleReplicaCount", { scaleTargetRef: fields("kind name") }),
  },
  PodDisruptionBudget: fields("spec", {
    status: fields("disruptionsAllowed disruptedPods currentHealthy desiredHealthy expectedPods observedGeneration", {
      conditions,
    }),
  }),
  LimitRange: fields("spec"),
  ResourceQuota: fields("spec status"),
  PriorityClass: fields("value globalDefault preemptionPolicy"),
  ValidatingAdmissionPolicy: {
    spec: fields("failurePolicy paramKind matchConstraints matchConditions variables", {
      validations: fields("expression"),
    }),
  },
  ValidatingAdmissionPolicyBinding: { spec: fields("policyName validationActions matchResources paramRef") },
  RuntimeClass: fields("handler overhead scheduling"),

  PersistentVolumeClaim: { spec: CLAIM_SPEC, status: fields("phase accessModes capacity") },
  PersistentVolume: {
    spec: fields(
      "accessModes capacity nodeAffinity persistentVolumeReclaimPolicy storageClassName volumeMode volumeAttributesClassName",
      { claimRef: fields("namespace name uid"), mountOptions: () => undefined, "*": VOLUME_SOURCE },
    ),
    status: fields("phase"),
  },
  StorageClass: fields("provisioner volumeBindingMode reclaimPolicy allowedTopologies allowVolumeExpansion", {
    parameters: CLASS_PARAMETERS,
  }),
  CSINode: { spec: { drivers: fields("name topologyKeys allocatable") } },
  CSIDriver: { spec: fields("storageCapacity attachRequired volumeLifecycleModes preventPodSchedulingIfMissing") },
  CSIStorageCapacity: fields("storageClassName nodeTopology capacity maximumVolumeSize"),
  VolumeAttachment: {
    spec: fields("attacher nodeName", { source: fields("persistentVolumeName") }),
    status: fields("attached", { attachError: fields("time errorCode"), detachError: fields("time errorCode") }),
  },
  DeviceClass: { spec: fields("selectors extendedResourceName") },
  ResourceSlice: fields("spec"),
  ResourceClaim: {
    spec: DEVICE_CLAIM,
    status: fields("reservedFor", { allocation: fields("nodeSelector", { devices: fields("results") }) }),
  },
  ResourceClaimTemplate: { spec: { metadata: TEMPLATE_METADATA, spec: DEVICE_CLAIM } },

  // Only which folders Flux and Argo CD deploy. Their values and variables can be secrets.
  Kustomization: { spec: fields("path") },
  Application: { spec: { source: fields("path"), sources: fields("path") } },

  Service: fields("spec", { status: fields("loadBalancer") }),
  EndpointSlice: fields("addressType ports", {
    endpoints: fields("addresses conditions hostname nodeName zone hints", {
      targetRef: fields("kind name namespace"),
    }),
  }),
  NetworkPolicy: fields("spec"),
  Ingress: fields("spec", { status: fields("loadBalancer") }),
  HTTPRoute: {
    // Header values, in matches and in filters, can be tokens.
    spec: fields("parentRefs hostnames", {
      rules: fields("name", { matches: fields("path method"), filters: fields("type"), backendRefs: fields(BACKEND) }),
    }),
    status: { parents: fields("parentRef controllerName", { conditions }) },
  },
  ReferenceGrant: fields("spec"),
  CiliumNetworkPolicy: { spec: fields("endpointSelector"), specs: fields("endpointSelector") },
  CiliumClusterwideNetworkPolicy: { spec: fields("endpointSelector"), specs: fields("endpointSelector") },

  ResourceFlavor: { spec: fields("nodeLabels nodeTaints tolerations topologyName") },
  Cohort: { spec: fields("parentName parent resourceGroups") },
  ClusterQueue: {
    spec: fields(`resourceGroups cohortName cohort queueingStrategy namespaceSelector flavorFungibility preemption
      admissionChecks admissionChecksStrategy admissionScope stopPolicy`),
    status: fields("flavorsReservation"),
  },
  LocalQueue: { spec: fields("clusterQueue stopPolicy") },
  WorkloadPriorityClass: fields("value"),
  Workload: {
    spec: fields("queueName priority active", {
      podSets: fields("name count minCount", { template: { spec: POD_SPEC } }),
    }),
    status: fields("reclaimablePods", {
      admission: fields("clusterQueue", { podSetAssignments: fields("name count flavors resourceUsage") }),
      conditions: fields("type status reason"),
    }),
  },
  PodGroup: { spec: fields("minMember minResources scheduleTimeoutSeconds") },
  "PodGroup.scheduling.volcano.sh": { spec: fields("minMember minResources") },
  "PodGroup.scheduling.k8s.io": {
    spec: fields("schedulingPolicy schedulingConstraints resourceClaims parentCompositePodGroupName"),
  },
  "Workload.scheduling.k8s.io": { spec: { podGroups: fields("name policy") } },

  NodePool: {
    spec: fields("limits weight replicas disruption", {
      template: { metadata: fields("labels"), spec: NODE_POOL_NODE },
    }),
    status: fields("resources", { conditions }),
  },
  EC2NodeClass: {
    spec: fields("amiFamily instanceStorePolicy", {
      amiSelectorTerms: fields("alias"),
      blockDeviceMappings: fields("deviceName rootVolume", { ebs: fields("volumeSize") }),
      kubelet: fields("maxPods"),
    }),
  },
  AKSNodeClass: { spec: fields("osDiskSizeGB maxPods") },
  NodeClass: { spec: { ephemeralStorage: fields("size") } },
  MachineDeployment: { spec: { template: { spec: fields("failureDomain") } } },
  // The cluster holds no ConfigMap but the cluster autoscaler's status, reduced to this.
  ConfigMap: { nodeGroups: fields("name minSize maxSize target") },
  Event: fields("reason type count firstTimestamp lastTimestamp eventTime series source reportingComponent message", {
    involvedObject: fields("apiVersion kind namespace name uid fieldPath"),
  }),
};

/** Everything but the pod template, which the caller has prepared. */
function keptWith(object: KubeObject, like: KubeObject, template: PodTemplate | undefined): KubeObject {
  const path = templatePathOf(like);
  const own: Keep = Object.hasOwn(KINDS, like.kind) ? KINDS[like.kind]! : templatePathOf(like.kind) ? WORKLOAD : {};
  const rest = keptText(kept(object as unknown as Fields, fields("apiVersion kind", { metadata: METADATA, ...own })));
  const bare = rest as unknown as KubeObject;
  return template ? withValueAt(bare, path!, template) : withPlacementFields(bare, object, like);
}

/** The object as a snapshot holds it. */
export function keptObject(object: KubeObject, owner?: KubeObject, key?: SnapshotKey): KubeObject {
  const result = keptWith(withFlagsNoted(object), object, withheldTemplate(object, owner, key));
  // kubectl's record says which fields the next apply removes.
  const previous = lastAppliedOf(object);
  if (!previous) return result;
  const record = keptWith(
    { ...previous, status: undefined } as KubeObject,
    object,
    withheldLastApplied(object, previous, key),
  );
  return withValueAt(result, ["metadata", "annotations", LAST_APPLIED_ANNOTATION], JSON.stringify(record));
}
