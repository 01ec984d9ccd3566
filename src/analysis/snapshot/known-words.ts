// Texts that Kubernetes, a cloud or a common add-on defines. They say nothing about a cluster's owner.
import { domainOf, POOL_LABELS, providerOfLabel } from "../../kube/providers.js";

const KNOWN_DOMAIN = new RegExp(
  `^((${[
    "app|apps|batch|beta|controller|deployment|failure-domain\\.beta|kubectl|node|node\\.cloudprovider|pod-security|pv",
    "resource|service|statefulset|storage\\.alpha|storageclass(\\.beta)?|topology|volume(\\.beta)?|cluster-autoscaler",
  ].join(
    "|",
  )})\\.)?kubernetes\\.io$|^(nvidia\\.com|amd\\.com|(meta\\.)?helm\\.sh|berth(\\.dev)?|(sidecar\\.)?istio\\.io|(kueue|scheduling)\\.x-k8s\\.io|count)$`,
);
const KNOWN_NAME =
  /^((topology\.)?(ebs\.csi\.aws\.com|pd\.csi\.storage\.gke\.io|disk\.csi\.azure\.com|cinder\.csi\.openstack\.org)(\/zone)?|pxd\.portworx\.com|metadata\.name|\w+By(Cluster)?Autoscaler|DeletionCandidateOfClusterAutoscaler|CriticalAddonsOnly|rollouts-pod-template-hash|apps\.kubernetes\.io|kubelet|kubectl-\w+|kube-controller-manager|cpu|memory|pods|ephemeral-storage)$/;

export function isKnownText(text: string): boolean {
  if (KNOWN_NAME.test(text) || POOL_LABELS.includes(text)) return true;
  const hasDomain = text.includes("/");
  return (hasDomain && KNOWN_DOMAIN.test(domainOf(text))) || (!/:|\/.*\//.test(text) && !!providerOfLabel(text));
}

export const KNOWN_GROUP =
  /^(v\d\w*|(apps|batch|policy|autoscaling|[a-z.]+\.(x-)?k8s\.io|karpenter\.(sh|k8s\.aws|azure\.com)|eks\.amazonaws\.com|argoproj\.io|keda\.sh|apps\.(openshift|kruise)\.io|scheduling\.volcano\.sh|cilium\.io|crd\.(projectcalico\.org|antrea\.io))(\/v\w+)?)$/;

/** Labels and annotations whose values are Kubernetes' own words. */
export const KNOWN_VALUES =
  /^(pod-security\.kubernetes\.io\/|service\.kubernetes\.io\/topology|.*\/hook|.*\/migrated-plugins|berth\.dev\/|.*seccomp\.security\.alpha)/;

/** The types of conditions, and the reasons of conditions, states and events. Anyone may add their own. */
export const KNOWN_STATES: ReadonlySet<string> = new Set(
  `Ready MemoryPressure DiskPressure PIDPressure NetworkUnavailable PodScheduled Initialized ContainersReady
  PodReadyToStartContainers DisruptionTarget PodResizePending PodResizeInProgress Available Progressing ReplicaFailure
  Complete Failed FailureTarget SuccessCriteriaMet Suspended Accepted ResolvedRefs Active Admitted QuotaReserved Finished
  Evicted Healthy Paused Completed NodeClassReady
  KubeletReady KubeletNotReady KubeletHasSufficientMemory KubeletHasInsufficientMemory KubeletHasNoDiskPressure
  KubeletHasDiskPressure KubeletHasSufficientPID KubeletHasInsufficientPID NodeStatusUnknown NodeNotReady NodeLost
  NodeShutdown Shutdown Terminated Unschedulable SchedulingGated FailedScheduling PreemptionByScheduler Preempting
  Preempted Infeasible Deferred ContainersNotReady ContainersNotInitialized ReadinessGatesNotReady PodCompleted PodFailed
  EvictionByEvictionAPI DeletionByTaintManager DeletionByPodGC TerminationByKubelet NodeAffinity NodePorts OutOfcpu
  OutOfmemory OutOfpods UnexpectedAdmissionError TopologyAffinityError NetworkNotReady ContainerCreating PodInitializing
  BackOff CrashLoopBackOff ImagePullBackOff ErrImagePull ErrImageNeverPull InvalidImageName ImageInspectError
  RegistryUnavailable SignatureValidationFailed CreateContainerConfigError CreateContainerError RunContainerError
  ContainerCannotRun ContainerStatusUnknown StartError OOMKilled Error Unknown Unhealthy FailedPostStartHook
  PostStartHookError FailedAttachVolume FailedMount FailedMapVolume FailedPrepareDynamicResources FailedCreatePodSandBox
  FailedCreate DisruptionAllowed SyncFailed InsufficientPods SufficientPods MinimumReplicasAvailable MinimumReplicasUnavailable NewReplicaSetAvailable ReplicaSetUpdated
  ProgressDeadlineExceeded DeadlineExceeded BackoffLimitExceeded PodFailurePolicy CompletionsReached TriggeredScaleUp
  NotTriggerScaleUp ScaleDown Nominated NotAllowedByListeners NoMatchingListenerHostname NoMatchingParent
  RefNotPermitted BackendNotFound`.split(/\s+/),
);
