// Security contexts, and the settings that a pod's operating system rules out.
import { containersOf, type PodSpec } from "../../../kube/pod-spec.js";
import {
  all,
  between,
  each,
  forbidden,
  format,
  gated,
  list,
  object,
  oneOf,
  refuse,
  required,
  unique,
  unlessZero,
  when,
  type Check,
  type Value,
} from "./checks.js";
import { objectName, relativePath } from "./formats.js";

const id = between(0, 2 ** 31 - 1);

const profile = (localhostProfile: Check): Check =>
  object(
    { type: required(oneOf("RuntimeDefault Unconfined Localhost")), localhostProfile },
    refuse("localhostProfile", "localhostProfile goes with type Localhost, and only with it", (it) => {
      return (it.type === "Localhost") !== (it.localhostProfile !== undefined);
    }),
  );

const USER_NAME = /^([^\\/:*?"<>|.][^\\/:*?"<>|]{0,254}\\)?(?![. ]+$)[^"/\\:;|=,+*?<>@[\]]{1,104}$/;

const SHARED = {
  ...each("runAsUser runAsGroup", id),
  seccompProfile: profile(relativePath),
  appArmorProfile: profile(format("a profile's name", (text) => text && text === text.trim())),
  windowsOptions: object({
    gmsaCredentialSpecName: objectName,
    gmsaCredentialSpec: format("a credential spec", Boolean),
    runAsUserName: format("a Windows user name", (text) => USER_NAME.test(text)),
  }),
};

export const CONTAINER_SECURITY = object(
  {
    ...SHARED,
    procMount: gated(
      "ProcMountType",
      all(
        oneOf("Default Unmasked"),
        refuse("", "procMount Unmasked needs hostUsers: false", (type, { pod }) => {
          return type === "Unmasked" && pod!.hostUsers !== false;
        }),
      ),
    ),
  },
  refuse(
    "allowPrivilegeEscalation",
    "a privileged container cannot set allowPrivilegeEscalation to false",
    (it) => it.allowPrivilegeEscalation === false && (it.privileged || it.capabilities?.add?.includes("CAP_SYS_ADMIN")),
  ),
);

/** Each field that shares a namespace with the host, and the sysctls that would then change the host. */
const HOST_SYSCTLS = { hostNetwork: /^net[./]/, hostIPC: /^(kernel[./](shm|msg|sem$)|fs[./]mqueue[./])/ };

const sysctlName = required(
  format("a valid sysctl name", (text) =>
    text.split(/[./]/).every((part) => /^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$/.test(part)),
  ),
  ...Object.entries(HOST_SYSCTLS).map(([field, pattern]) =>
    refuse(
      "",
      `this sysctl cannot be set with ${field}`,
      (name, { pod }) => (pod as Value)[field] && pattern.test(name),
    ),
  ),
);

const POD_CONTEXT = object({
  ...SHARED,
  fsGroup: id,
  supplementalGroups: list(id),
  fsGroupChangePolicy: oneOf("OnRootMismatch Always"),
  supplementalGroupsPolicy: gated("SupplementalGroupsPolicy", oneOf("Merge Strict")),
  seLinuxChangePolicy: gated(
    "SELinuxChangePolicy",
    gated("SELinuxMount", oneOf("Recursive MountOption"), oneOf("Recursive")),
  ),
  sysctls: list(object({ name: sysctlName }), unique("name")),
});

const inContainers = (check: Check): Record<string, Check> => each("containers initContainers", list(check));

const notOnWindows = forbidden("a Windows pod cannot set this");
const NO_WINDOWS_OPTIONS = { securityContext: object({ windowsOptions: forbidden("a Linux pod cannot set this") }) };
const LINUX_ONLY = "appArmorProfile seLinuxOptions seccompProfile runAsUser runAsGroup";

const BY_OS: Record<string, Check> = {
  linux: object({ ...NO_WINDOWS_OPTIONS, ...inContainers(object(NO_WINDOWS_OPTIONS)) }),
  windows: object({
    ...each("hostPID hostIPC", unlessZero(notOnWindows)),
    ...each("shareProcessNamespace resources", notOnWindows),
    hostUsers: gated("UserNamespacesSupport", notOnWindows),
    securityContext: object({
      ...each(`${LINUX_ONLY} fsGroup fsGroupChangePolicy supplementalGroups`, notOnWindows),
      sysctls: unlessZero(notOnWindows),
      supplementalGroupsPolicy: gated("SupplementalGroupsPolicy", notOnWindows),
      seLinuxChangePolicy: gated("SELinuxChangePolicy", notOnWindows),
    }),
    ...inContainers(
      object({
        securityContext: object(
          each(
            `${LINUX_ONLY} capabilities readOnlyRootFilesystem privileged allowPrivilegeEscalation procMount`,
            notOnWindows,
          ),
        ),
      }),
    ),
  }),
};

function breaksHostProcess(spec: PodSpec): boolean {
  const of = (holder: Value): boolean | undefined => holder.securityContext?.windowsOptions?.hostProcess;
  const values = containersOf(spec).map(({ container }) => of(container) ?? of(spec));
  return [of(spec), ...values].includes(true) && (!spec.hostNetwork || of(spec) === false || !values.every(Boolean));
}

export const POD_SECURITY = object(
  { securityContext: POD_CONTEXT, os: object({ name: required(oneOf("linux windows")) }) },
  (spec, site) => (Object.hasOwn(BY_OS, spec.os?.name) ? BY_OS[spec.os.name]!(spec, site) : undefined),
  refuse("shareProcessNamespace", "shareProcessNamespace and hostPID cannot both be set", (it) => {
    return it.shareProcessNamespace && it.hostPID;
  }),
  when(
    (spec, { release }) => spec.hostUsers === false && release.gates.UserNamespacesSupport,
    object({
      ...each("hostNetwork hostPID hostIPC", unlessZero(forbidden("hostUsers: false rules out the host's namespaces"))),
      ...inContainers(
        object({
          volumeDevices: when(
            (_, { release }) => release.userNamespacesRuleOutDevices,
            unlessZero(forbidden("hostUsers: false rules out volumeDevices")),
          ),
        }),
      ),
    }),
  ),
  refuse("", "hostProcess needs hostNetwork, and must be the same for every container", breaksHostProcess),
);
