// The only file that compares version numbers. Everything else reads the named switches.
import { UsageError } from "../util/usage-error.js";
import { memoized } from "../util/memo.js";

const DEFAULT_VERSION = "1.34.3";
const OLDEST = 31;
const NEWEST_CHECKED = 34;
const NEWEST = 37;

/** Each gate that changes placement or validation, with the first minor release that has it on by default. */
const GATES = {
  SidecarContainers: 29,
  NodeInclusionPolicyInPodTopologySpread: 26,
  MatchLabelKeysInPodTopologySpread: 27,
  MatchLabelKeysInPodAffinity: 31,
  InPlacePodVerticalScaling: 33,
  PodLevelResources: 34,
  DynamicResourceAllocation: 34,
  DRAPrioritizedList: 34,
  DRAAdminAccess: 34,
  MatchLabelKeysInPodTopologySpreadSelectorMerge: 34,
  ContainerRestartRules: 35,
  DRADeviceTaints: 36,
  DRAExtendedResource: 36,
  NodeDeclaredFeatures: 36,
  TaintTolerationComparisonOperators: Infinity,
  GenericWorkload: Infinity,
  WorkloadWithJob: Infinity,
  MaxUnavailableStatefulSet: 37,
  StorageCapacityScoring: 37,
  VolumeLimitScaling: 37,
  // These only change what the API server accepts.
  RecursiveReadOnlyMounts: 31,
  JobManagedBy: 32,
  RecoverVolumeExpansionFailure: 32,
  RelaxedEnvironmentVariableValidation: 32,
  PodLifecycleSleepActionAllowZero: 33,
  ProcMountType: 33,
  RelaxedDNSSearchValidation: 33,
  SELinuxChangePolicy: 33,
  SupplementalGroupsPolicy: 33,
  UserNamespacesSupport: 33,
  PreferSameTrafficDistribution: 34,
  VolumeAttributesClass: 34,
  EnvFiles: 35,
  HostnameOverride: 35,
  ImageVolume: 35,
  MutableCSINodeAllocatableCount: 35,
  MutablePodResourcesForSuspendedJobs: 36,
  MutableSchedulingDirectivesForSuspendedJobs: 36,
  RelaxedServiceNameValidation: 36,
  StrictIPCIDRValidation: 36,
  HPAScaleToZero: 37,
  ContainerStopSignals: Infinity,
  MutablePVNodeAffinity: Infinity,
  SELinuxMount: Infinity,
} as const;

export type Gate = keyof typeof GATES;

export interface Release {
  /** As asked for, without a vendor's suffix. */
  version: string;
  /** What users should know about how far this release can be trusted. */
  notes: string[];
  gates: Readonly<Record<Gate, boolean>>;
  messageNamesTaint: boolean;
  messageCountsSkippedNodes: boolean;
  messageSaysNotFoundAfterMissingClaim: boolean;
  messageHasOldVolumeAffinityWording: boolean;
  oversizedRequestIsUnresolvable: boolean;
  sidecarsHoldHostPorts: boolean;
  balanceSkipsBestEffort: boolean;
  balanceScoresTheChange: boolean;
  imageVolumesScore: boolean;
  devicesScore: boolean;
  allocatorLosesPlaceInList: boolean;
  attachmentsCountTowardsLimits: boolean;
  incompleteDevicePoolsAreSkipped: boolean;
  messageHasOldSinglePodClaimWording: boolean;
  requiredAffinityValuesValidated: boolean;
  scaleTargetVersionValidated: boolean;
  serviceNameValidated: boolean;
  /** Before, a StatefulSet with a faulty pod or claim template is accepted, and gets no pod. */
  statefulSetTemplatesValidated: boolean;
  statefulSetHistoryLimitIsMutable: boolean;
  userNamespacesRuleOutDevices: boolean;
  /** Before, only a Job's `onPodConditions` get a default `status`. */
  cronJobConditionsDefaulted: boolean;
  /** When others are scored, a pod's sidecars count as init containers do, not beside its containers. */
  sidecarsScoreAsInitContainers: boolean;
  /** The incoming pod's namespaceSelector is also tried against no labels at all, so `NotIn` matches every namespace. */
  namespaceSelectorAlsoTriesNoLabels: boolean;
  /** Without ContainerRestartRules, a container's own restartPolicy is dropped, where older releases refuse it. */
  dropsContainerRestartPolicy: boolean;
  /** The cluster autoscaler of this release no longer keeps a node for a kube-system pod that is an hour old. */
  autoscalerEvictsOldSystemPods: boolean;
  /** The minor version that a Pod Security label's `latest` stands for. */
  newestPodSecurityVersion: number;
}

function parseVersion(text: string): [major: number, minor: number, patch?: number] | undefined {
  const match = /^v?(\d+)\.(\d+)(?:\.(\d+))?(?:[-+].*)?$/.exec(text.trim());
  return match ? [Number(match[1]), Number(match[2]), match[3] ? Number(match[3]) : undefined] : undefined;
}

const rankOf = memoized((text: string) =>
  parseVersion(text)!.reduce<number>((sum, part) => sum * 1000 + (part ?? 0), 0),
);

export function newestVersion(versions: Iterable<string>): string | undefined {
  return [...new Set(versions)].filter(parseVersion).sort((a, b) => rankOf(b) - rankOf(a))[0];
}

export function releaseOf(
  text: string = DEFAULT_VERSION,
  overrides: Readonly<Record<string, boolean>> = {},
  /** Gates that berth itself turns on. They get no note. */
  assumed: Readonly<Record<string, boolean | undefined>> = {},
): Release {
  const parsed = parseVersion(text);
  if (!parsed) throw new UsageError(`"${text}" is not a Kubernetes version; write it like ${DEFAULT_VERSION}`);
  const [major, askedMinor, askedPatch] = parsed;
  const version = parsed.filter((part) => part !== undefined).join(".");
  const minor = major === 1 ? Math.max(OLDEST, Math.min(NEWEST, askedMinor)) : major > 1 ? NEWEST : OLDEST;
  const patch = askedPatch ?? Infinity;

  const notes: string[] = [];
  if (major !== 1 || minor !== askedMinor)
    notes.push(`Kubernetes ${version} is not modelled; using the nearest, 1.${minor}`);
  if (minor > NEWEST_CHECKED)
    notes.push(
      `Kubernetes 1.${minor} is modelled from its source and changelog, not checked against a running control plane`,
    );
  const unread = Object.keys(overrides).filter((name) => !Object.hasOwn(GATES, name));
  if (unread.length > 0) notes.push(`feature gates that berth does not model are ignored: ${unread.join(", ")}`);
  const early = Object.entries(GATES).filter(([name, since]) => overrides[name] && minor < since && since !== Infinity);
  for (const [name, since] of early)
    notes.push(`${name} is modelled as it works in 1.${since}, and may differ in 1.${minor}`);

  const entries = Object.entries(GATES).map(([name, since]) => [
    name,
    overrides[name] ?? assumed[name] ?? minor >= since,
  ]);
  return {
    version,
    notes,
    gates: Object.fromEntries(entries) as Record<Gate, boolean>,
    messageNamesTaint: minor < 34 || (minor === 34 && patch < 3),
    messageCountsSkippedNodes: minor >= 32,
    messageSaysNotFoundAfterMissingClaim: minor >= 34,
    messageHasOldVolumeAffinityWording: minor < 33,
    oversizedRequestIsUnresolvable: minor >= 34,
    sidecarsHoldHostPorts: minor > 33 || (minor === 33 && patch >= 6),
    balanceSkipsBestEffort: minor >= 33,
    balanceScoresTheChange: minor >= 36,
    imageVolumesScore: minor >= 36,
    devicesScore: minor >= 35,
    allocatorLosesPlaceInList: minor < 36,
    attachmentsCountTowardsLimits: minor >= 32,
    incompleteDevicePoolsAreSkipped: minor >= 35,
    messageHasOldSinglePodClaimWording: minor < 34,
    requiredAffinityValuesValidated: minor >= 33,
    scaleTargetVersionValidated: minor >= 34,
    serviceNameValidated: minor >= 33,
    statefulSetTemplatesValidated: minor >= 34,
    statefulSetHistoryLimitIsMutable: minor >= 33,
    userNamespacesRuleOutDevices: minor >= 34,
    cronJobConditionsDefaulted: minor >= 34,
    sidecarsScoreAsInitContainers: minor < 32,
    namespaceSelectorAlsoTriesNoLabels: minor >= 34,
    dropsContainerRestartPolicy: minor >= 34,
    autoscalerEvictsOldSystemPods: minor >= 33,
    newestPodSecurityVersion: minor,
  };
}

/** Whether the release is `since` or later, for fields that the API gained. */
export function isSince({ version }: Pick<Release, "version">, since: string): boolean {
  return rankOf(version) >= rankOf(since);
}
