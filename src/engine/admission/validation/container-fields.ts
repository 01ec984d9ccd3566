// A container's fields other than its name, resources and ports, which containers.ts checks.
import { isDnsSubdomain, isQualifiedName } from "../../../kube/names.js";
import { isSidecar } from "../../../kube/pod-spec.js";
import { milliOf } from "../../../kube/quantity.js";
import { isDroppedLifecycle, isDroppedVolume } from "../defaults.js";
import {
  all,
  atMost,
  between,
  each,
  exactlyOneOf,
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
  type Site,
  type Value,
} from "./checks.js";
import { count, dnsLabel, noBacksteps, objectName, port, portNumber, quantity, relativePath } from "./formats.js";
import { CONTAINER_SECURITY } from "./security.js";

const DEFAULT_GRACE_SECONDS = 30;

/** The downward API. One label or annotation is always on offer, as in `metadata.labels['app']`. */
export function fieldRef(paths: string): Check {
  const offered = paths.split(" ");
  return object({
    apiVersion: unlessZero(oneOf("v1")),
    fieldPath: required(
      format(`one of ${offered.join(", ")}, metadata.labels['KEY'], metadata.annotations['KEY']`, (text) => {
        const [, from, key = ""] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(text) ?? [];
        if (from) return isQualifiedName(from === "labels" ? key : key.toLowerCase());
        return offered.includes(text === "spec.host" ? "spec.nodeName" : text);
      }),
    ),
  });
}

const BYTE_DIVISORS = "1 1k 1M 1G 1T 1P 1E 1Ki 1Mi 1Gi 1Ti 1Pi 1Ei".split(" ");

export const RESOURCE_FIELD_REF = object(
  {
    resource: required(
      format("a container's resource, such as limits.cpu or requests.memory", (text) =>
        /^(limits|requests)\.((cpu|memory|ephemeral-storage)$|hugepages-)/.test(text),
      ),
    ),
    divisor: quantity,
  },
  refuse("divisor", "the divisor is 1 or 1m for cpu, and otherwise 1 or one unit such as 1Mi", (ref) => {
    const allowed = ["0", ...(ref.resource?.endsWith(".cpu") ? ["1", "1m"] : BYTE_DIVISORS)];
    return !allowed.some((divisor) => milliOf(divisor) === milliOf(ref.divisor));
  }),
);

const variableName = gated(
  "RelaxedEnvironmentVariableValidation",
  format('a valid variable name: use printable ASCII without "="', (text) => /^[ -<>-~]+$/.test(text)),
  format(
    'a valid variable name: use letters, digits, "-", "_" and ".", with no digit first',
    (text) => /^[-._a-zA-Z][-.\w]*$/.test(text) && !/^\.(\.|$)/.test(text),
  ),
);

const KEY_REF = object({
  name: required(objectName),
  key: required(
    format('a valid key: use letters, digits, "-", "_" and "."', (text) => /^(?!\.(\.|$))[-.\w]{1,253}$/.test(text)),
  ),
});

const FILE_KEY_REF = object({
  key: required(variableName),
  path: required(noBacksteps),
  volumeName: required(
    format("an emptyDir volume of the pod", (name, { pod }) =>
      pod!.volumes?.some((it: Value) => it.name === name && (it.emptyDir ?? Object.keys(it).length === 1)),
    ),
  ),
});

const SOURCES = "fieldRef resourceFieldRef configMapKeyRef secretKeyRef";

const ENV = object(
  {
    name: required(variableName),
    valueFrom: object(
      {
        fieldRef: fieldRef(
          "metadata.name metadata.namespace metadata.uid spec.nodeName spec.serviceAccountName status.hostIP status.hostIPs status.podIP status.podIPs",
        ),
        resourceFieldRef: RESOURCE_FIELD_REF,
        ...each("configMapKeyRef secretKeyRef", KEY_REF),
        fileKeyRef: gated("EnvFiles", FILE_KEY_REF),
      },
      gated("EnvFiles", exactlyOneOf(`${SOURCES} fileKeyRef`), exactlyOneOf(SOURCES)),
    ),
  },
  refuse(
    "valueFrom",
    "a variable cannot have both value and valueFrom; if the value was set in the cluster, write value: null once",
    ({ value, valueFrom }) => value && valueFrom,
  ),
);

const ENV_FROM = object(
  {
    prefix: unlessZero(variableName),
    // The API server checks these names as if they were prefixes, so a last "-" passes.
    ...each(
      "configMapRef secretRef",
      object({ name: required(format("a valid name", (text) => isDnsSubdomain(text.replace(/.-$/, "a")))) }),
    ),
  },
  exactlyOneOf("configMapRef secretRef"),
);

const HANDLERS = {
  exec: object({ command: required() }),
  httpGet: object({
    port: required(port),
    scheme: unlessZero(oneOf("HTTP HTTPS")),
    httpHeaders: list(
      object({ name: required(format("a valid header name", (text) => /^[-A-Za-z0-9]+$/.test(text))) }),
    ),
  }),
  tcpSocket: object({ port: required(port) }),
};

const probe = (own: Record<string, Check>): Check =>
  object(
    {
      ...HANDLERS,
      grpc: object({ port: required(portNumber) }),
      ...each("initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold", count),
      terminationGracePeriodSeconds: between(1),
      ...own,
    },
    exactlyOneOf("exec httpGet tcpSocket grpc"),
  );

const HOOK = object(
  {
    ...HANDLERS,
    sleep: all(
      refuse("seconds", "a sleep cannot be longer than terminationGracePeriodSeconds", ({ seconds = 0 }, { pod }) => {
        return seconds > (pod!.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS);
      }),
      gated("PodLifecycleSleepActionAllowZero", object({ seconds: count }), object({ seconds: required(count) })),
    ),
  },
  exactlyOneOf("exec httpGet tcpSocket sleep"),
);

const WHILE_RUNNING = {
  ...each("livenessProbe startupProbe", probe({ successThreshold: unlessZero(between(1, 1)) })),
  readinessProbe: probe({
    terminationGracePeriodSeconds: forbidden("a readinessProbe takes no terminationGracePeriodSeconds"),
  }),
  lifecycle: object(each("postStart preStop", HOOK)),
};

const volumeName = required((name, site) =>
  refuse(
    "",
    `the pod has no volume named ${name}`,
    () => !site.pod!.volumes?.some((it) => it.name === name),
  )(name, site),
);

const isOfDroppedVolume = ({ name }: Value, { pod, release }: Site): boolean =>
  isDroppedVolume(
    pod!.volumes?.find((it) => it.name === name),
    release,
  );

const MOUNT = object(
  {
    name: volumeName,
    mountPath: required(),
    ...each("subPath subPathExpr", relativePath),
    mountPropagation: oneOf("None HostToContainer Bidirectional"),
    recursiveReadOnly: gated("RecursiveReadOnlyMounts", oneOf("Disabled IfPossible Enabled")),
  },
  refuse("subPathExpr", "subPath and subPathExpr cannot both be set", (it) => it.subPath && it.subPathExpr),
  gated(
    "RecursiveReadOnlyMounts",
    refuse(
      "recursiveReadOnly",
      "recursiveReadOnly needs readOnly: true and no mountPropagation",
      ({ recursiveReadOnly = "Disabled", readOnly, mountPropagation = "None" }) =>
        recursiveReadOnly !== "Disabled" && (!readOnly || mountPropagation !== "None"),
    ),
  ),
);

const DEVICE = object(
  { name: volumeName, devicePath: required(noBacksteps) },
  refuse("name", "only a claim can be used as a block device", ({ name }, { pod }) =>
    pod!.volumes?.some((it) => it.name === name && !it.persistentVolumeClaim && !it.ephemeral),
  ),
);

const RESIZE_POLICY = object({
  resourceName: required(oneOf("cpu memory")),
  restartPolicy: required(
    oneOf("NotRequired RestartContainer"),
    refuse("", "a pod that never restarts needs NotRequired", (policy, { pod }) => {
      return pod!.restartPolicy === "Never" && policy !== "NotRequired";
    }),
  ),
});

const RESOURCE_CLAIM = object({
  name: required(
    format("among the pod's resourceClaims", (name, { pod }) => pod!.resourceClaims?.some((it) => it.name === name)),
  ),
  request: unlessZero(dnsLabel),
});

const RESTART_RULE = object({
  action: required(),
  exitCodes: required(object({ operator: required(oneOf("In NotIn")), values: atMost(255) })),
});

const COMMON = object(
  {
    env: list(ENV),
    envFrom: list(ENV_FROM),
    volumeMounts: list(
      when((mount, site) => !isOfDroppedVolume(mount, site), MOUNT),
      unique("mountPath"),
    ),
    volumeDevices: list(DEVICE, unique("name"), unique("devicePath")),
    terminationMessagePolicy: unlessZero(oneOf("File FallbackToLogsOnError")),
    resizePolicy: gated("InPlacePodVerticalScaling", list(RESIZE_POLICY, unique("resourceName"))),
    resources: object({
      claims: list(
        RESOURCE_CLAIM,
        refuse("", "a claim is listed twice", (claims: Value[]) =>
          claims.some((a, at) =>
            claims.slice(0, at).some((b) => a.name === b.name && (!a.request || !b.request || a.request === b.request)),
          ),
        ),
      ),
    }),
    restartPolicyRules: gated("ContainerRestartRules", list(RESTART_RULE, atMost(20))),
    securityContext: CONTAINER_SECURITY,
  },
  gated(
    "ContainerRestartRules",
    refuse("restartPolicy", "restartPolicyRules need the container's own restartPolicy", (it) => {
      return it.restartPolicyRules?.length && !it.restartPolicy;
    }),
  ),
  refuse(
    "volumeMounts",
    "only a privileged container can have a Bidirectional mount",
    ({ volumeMounts = [], securityContext }) =>
      !securityContext?.privileged && volumeMounts.some((it: Value) => it.mountPropagation === "Bidirectional"),
  ),
  refuse("volumeDevices", "a volume or a path cannot be both a mount and a device", (it) =>
    it.volumeDevices?.some(({ name, devicePath }: Value) =>
      it.volumeMounts?.some((mount: Value) => mount.name === name || mount.mountPath === devicePath),
    ),
  ),
);

export const CONTAINER = all(COMMON, object(WHILE_RUNNING));

const ONLY_SIDECARS = forbidden("an init container needs restartPolicy: Always to have probes or lifecycle hooks");

export const INIT_CONTAINER = all(
  COMMON,
  when(
    isSidecar,
    object(WHILE_RUNNING),
    object({
      ...each("livenessProbe startupProbe readinessProbe", ONLY_SIDECARS),
      lifecycle: when((it, { release }) => !isDroppedLifecycle(it, release), ONLY_SIDECARS),
    }),
  ),
);
