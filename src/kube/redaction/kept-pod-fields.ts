// What a snapshot keeps of a pod and its template. A field that is not named here never leaves the cluster.
// Stored digests cover what these lists leave out of a template, so a change to them needs a new snapshot format.
import { fields, type KeptFields } from "./allow-list.js";
import type { Labels } from "../meta.js";

/** A field of a template's spec that stands for all that a snapshot left out of the template. */
export const WITHHELD_FIELD = "berth.dev/withheld";

/** Those that steer a controller, the scheduler or berth. */
const KEPT_ANNOTATIONS = [
  /^berth(\.dev)?\//,
  /^deployment\.kubernetes\.io\/(revision|desired-replicas|max-replicas)$/,
  /^deprecated\.daemonset\.template\.generation$/,
  /^kubectl\.kubernetes\.io\/restartedAt$/,
  /^controller\.kubernetes\.io\/pod-deletion-cost$/,
  /^batch\.kubernetes\.io\/job-(completion-index|index-failure-count)$/,
  /^(helm\.sh\/resource-policy|kustomize\.toolkit\.fluxcd\.io\/prune|argocd\.argoproj\.io\/(tracking-id|sync-options))$/,
  /^meta\.helm\.sh\/release-name(space)?$/,
  /^(helm\.sh|argocd\.argoproj\.io)\/hook(-weight|-delete-policy)?$/,
  /^pv\.kubernetes\.io\/(bind-completed|bound-by-controller|provisioned-by|migrated-to)$/,
  /^volume(\.beta)?\.kubernetes\.io\/(selected-node|storage-class|storage-provisioner)$/,
  /^storageclass(\.beta)?\.kubernetes\.io\/is-default-class$/,
  /^storage\.alpha\.kubernetes\.io\/migrated-plugins$/,
  /^resource\.kubernetes\.io\/pod-claim-name$/,
  /^service\.kubernetes\.io\/topology-(mode|aware-hints)$/,
  /^container\.(apparmor\.security\.beta|seccomp\.security\.alpha)\.kubernetes\.io\//,
  /^seccomp\.security\.alpha\.kubernetes\.io\/pod$/,
  /^cluster-autoscaler\.kubernetes\.io\/(safe-to-evict(-local-volumes)?|scale-down-disabled)$/,
  /^capacity\.cluster-autoscaler\.kubernetes\.io\/(cpu|memory|ephemeral-disk|maxPods|gpu-(count|type)|labels|taints)$/,
  /^(cluster\.x-k8s\.io|machine\.openshift\.io)\/(owner-name|machine|cluster-api-autoscaler-node-group-(min|max)-size)$/,
  /^karpenter\.sh\/do-not-disrupt$/,
  /^autoscaling\.keda\.sh\/paused(-replicas)?$/,
  /^(sidecar\.istio\.io|linkerd\.io|consul\.hashicorp\.com|vault\.hashicorp\.com)\/(agent-|connect-)?inject$/,
  /^kueue\.x-k8s\.io\/(job-min-parallelism|elastic-job|admission-gated-by|podset-[a-z-]+-topology)$/,
  /^scheduling\.(k8s\.io|volcano\.sh)\/group-(name|min-member)$/,
  /^scheduler\.alpha\.kubernetes\.io\/(node-selector|defaultTolerations|tolerationsWhitelist)$/,
  /^dapr\.io\/(enabled|sidecar-(cpu|memory)-(request|limit))$/,
  /^sidecar\.istio\.io\/proxy(CPU|Memory)(Limit)?$/,
  /^config\.linkerd\.io\/proxy-(cpu|memory)-(request|limit)$/,
  /^vault\.hashicorp\.com\/agent-(requests|limits)-(cpu|mem)$/,
  /^(sidecar|instrumentation)\.opentelemetry\.io\/inject(-[a-z-]+)?$/,
];

export function keptAnnotations(annotations: Labels): Labels | undefined {
  const entries = Object.entries(annotations).flatMap(([key, value]) => {
    // Only their presence matters. The first is a hash of the pod's file, commands included.
    if (key === "kubernetes.io/config.mirror" || key === "argocd.argoproj.io/tracking-id") return [[key, "true"]];
    return KEPT_ANNOTATIONS.some((pattern) => pattern.test(key)) ? [[key, value]] : [];
  });
  return entries.length > 0 ? (Object.fromEntries(entries) as Labels) : undefined;
}

export const TEMPLATE_METADATA = fields("name labels", { annotations: keptAnnotations });

export const CLAIM_SPEC = fields(`accessModes resources selector storageClassName volumeMode volumeName
  volumeAttributesClassName dataSource dataSourceRef`);

/** The parameters of a StorageClass that choose a kind of disk. Others can hold credentials. */
export const CLASS_PARAMETERS = fields("type skuName fsType iops iopsPerGB throughput encrypted numberOfReplicas");

/** Any source of a volume: that it is there, and what names its disk, claim, ConfigMap or Secret. */
export const VOLUME_SOURCE = fields(
  `name claimName secretName optional readOnly medium sizeLimit path type reference pullPolicy driver volumeHandle fsType
  pdName volumeID diskURI diskName iqn pool image monitors`,
  { volumeClaimTemplate: { metadata: TEMPLATE_METADATA, spec: CLAIM_SPEC } },
);

const SECURITY_CONTEXT = fields(
  `allowPrivilegeEscalation appArmorProfile capabilities fsGroup fsGroupChangePolicy privileged procMount
  readOnlyRootFilesystem runAsGroup runAsNonRoot runAsUser seLinuxChangePolicy seLinuxOptions seccompProfile
  supplementalGroups supplementalGroupsPolicy sysctls`,
  { windowsOptions: fields("hostProcess") },
);

const HANDLER = fields("tcpSocket grpc sleep", { httpGet: fields("host port scheme"), exec: {} });
const PROBE = fields(
  "initialDelaySeconds periodSeconds timeoutSeconds successThreshold failureThreshold terminationGracePeriodSeconds",
  HANDLER,
);

const CONTAINER = fields("name image imagePullPolicy ports resources resizePolicy restartPolicy restartPolicyRules", {
  securityContext: SECURITY_CONTEXT,
  livenessProbe: PROBE,
  readinessProbe: PROBE,
  startupProbe: PROBE,
  lifecycle: { postStart: HANDLER, preStop: HANDLER },
});

export const POD_SPEC = fields(
  `resources overhead resourceClaims nodeName nodeSelector affinity tolerations topologySpreadConstraints schedulerName
  schedulingGates schedulingGroup workloadRef priority priorityClassName preemptionPolicy runtimeClassName
  serviceAccountName serviceAccount automountServiceAccountToken imagePullSecrets restartPolicy activeDeadlineSeconds
  terminationGracePeriodSeconds os hostNetwork hostPID hostIPC hostUsers shareProcessNamespace hostname subdomain
  hostAliases dnsPolicy dnsConfig enableServiceLinks readinessGates ${WITHHELD_FIELD}`,
  {
    containers: CONTAINER,
    initContainers: CONTAINER,
    volumes: { name: true, "*": VOLUME_SOURCE },
    securityContext: SECURITY_CONTEXT,
  },
);

export const POD_TEMPLATE: KeptFields = { metadata: TEMPLATE_METADATA, spec: POD_SPEC };
