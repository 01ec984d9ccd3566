import type { Json } from "../support/client.js";
import type { Random } from "./random.js";
import { GPU } from "./resource-traits.js";
import { make, NAMESPACES, ofKind, type Trait } from "./world.js";

function containerLimits(random: Random): Json {
  // Each row keeps min <= defaultRequest <= default <= max, as the API server demands.
  const rows = {
    cpu: random.pick([
      ["10m", "100m", "500m", "2"],
      ["100m", "250m", "1", "4"],
      ["1m", "1", "1", "6"],
    ]),
    memory: random.pick([
      ["1Mi", "128Mi", "512Mi", "4Gi"],
      ["64Mi", "1G", "2Gi", "8Gi"],
    ]),
    "ephemeral-storage": ["1Mi", "1Gi", "2Gi", "30Gi"],
  };
  const limits: Json = { type: "Container" };
  for (const [resource, amounts] of random.some(Object.entries(rows), 1, 3))
    for (const [index, field] of ["min", "defaultRequest", "default", "max"].entries())
      if (random.chance([0.12, 0.5, 0.5, 0.2][index])) (limits[field] ??= {})[resource] = amounts[index];
  if (random.chance(0.12)) limits.maxLimitRequestRatio = { cpu: random.pick(["2", "4", "5.5"]) };
  return limits;
}

const podLimits = (random: Random): Json => ({
  type: "Pod",
  ...random.pick([
    { max: { cpu: "4" } },
    { max: { memory: "6Gi" } },
    { min: { cpu: "200m" } },
    { maxLimitRequestRatio: { memory: "4" } },
  ]),
});

export const limitRanges: Trait = {
  cluster({ random, objects }) {
    // One a namespace gives defaults: between two, the API server's choice follows map order.
    for (const namespace of random.some(NAMESPACES, 1, 2)) {
      objects.push(make("LimitRange", `${namespace}/containers`, { spec: { limits: [containerLimits(random)] } }));
      if (random.chance(0.3))
        objects.push(make("LimitRange", `${namespace}/pods`, { spec: { limits: [podLimits(random)] } }));
    }
  },
};

const COMPUTE_QUOTAS = {
  cpu: ["4", "8", "30"],
  "requests.cpu": ["2500m", "6", "30"],
  "requests.memory": ["4Gi", "10G", "64Gi"],
  "limits.cpu": ["8", "30"],
  "limits.memory": ["8Gi", "64Gi"],
};
const OTHER_QUOTAS = {
  "count/pods": ["4", "50", "50"],
  "requests.ephemeral-storage": ["4Gi", "40Gi"],
  "limits.ephemeral-storage": ["10Gi"],
  "hugepages-2Mi": ["300Mi"],
  [`requests.${GPU}`]: ["0", "2", "4"],
};

function quotaSpec(random: Random): Json {
  const operator = random.pick(["In", "In", "NotIn", "Exists", "DoesNotExist"]);
  const values = operator.endsWith("In") ? random.some(["low", "normal", "high", "top"], 1, 2) : undefined;
  const scoping: Json = random.pick([
    {},
    {},
    {
      scopes: [
        random.pick(["BestEffort", "NotBestEffort", "Terminating", "NotTerminating", "CrossNamespacePodAffinity"]),
      ],
    },
    { scopes: ["NotBestEffort", "NotTerminating"] },
    { scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator, values }] } },
  ]);
  const choices: Record<string, string[]> = {
    pods: ["0", "4", "8", "50", "50", "50"],
    ...(scoping.scopes?.[0] !== "BestEffort" && random.maybe(0.45, COMPUTE_QUOTAS)),
    ...(Object.keys(scoping).length === 0 && OTHER_QUOTAS),
  };
  const hard = random.some(Object.entries(choices), 1, 2).map(([name, amounts]) => [name, random.pick(amounts)]);
  return { ...scoping, hard: Object.fromEntries(hard) };
}

const mayExpire: Trait["probe"] = ({ spec }, { random }) => void (spec.activeDeadlineSeconds = random.maybe(0.2, 3600));

export const quotas: Trait = {
  cluster({ random, objects }) {
    const quota = (index: number) =>
      make("ResourceQuota", `${random.pick(NAMESPACES)}/quota-${index}`, { spec: quotaSpec(random) });
    objects.push(...random.times(1, 3, quota));
  },
  resident: mayExpire,
  probe: mayExpire,
};

export const runtimeClasses: Trait = {
  cluster({ random, objects }) {
    const tolerations = [{ key: "env", operator: "Exists", effect: random.maybe(0.5, "NoSchedule") }];
    const scheduling = { nodeSelector: { pool: random.pick(["general", "batch"]) }, tolerations };
    objects.push(make("node.k8s.io/v1/RuntimeClass", "confined", { handler: "confined", scheduling }));
  },
  probe({ spec }, { random }) {
    spec.runtimeClassName = random.pick(["confined", "confined", "confined", "sandbox", "gone"]);
    if (random.chance(0.3)) spec.nodeSelector = { pool: random.pick(["general", "batch"]) };
    if (random.chance(0.1)) spec.overhead = { cpu: "250m", memory: "120Mi" };
  },
};

type Change = (spec: Json, container: Json, metadata: Json) => unknown;

const PRIVILEGES: Change[] = [
  (spec) => (spec.hostNetwork = true),
  (spec) => (spec.hostPID = true),
  (spec) => (spec.hostIPC = true),
  (spec) => (spec.volumes = [{ name: "host", hostPath: { path: "/var/log" } }]),
  (spec) => (spec.volumes = [{ name: "share", nfs: { server: "127.0.0.1", path: "/" } }]),
  (spec) => (spec.volumes = [{ name: "scratch", emptyDir: {} }]),
  (spec) => (spec.securityContext.runAsUser = 0),
  (spec) => (spec.securityContext.runAsNonRoot = false),
  (spec) => delete spec.securityContext.runAsNonRoot,
  (spec) => delete spec.securityContext.seccompProfile,
  (spec) => (spec.securityContext.seccompProfile = { type: "Unconfined" }),
  (spec) => (spec.securityContext.appArmorProfile = { type: "Unconfined" }),
  (spec) => (spec.securityContext.seLinuxOptions = { type: "spc_t" }),
  (spec) => (spec.securityContext.seLinuxOptions = { type: "container_engine_t" }),
  (spec) => (spec.securityContext.sysctls = [{ name: "kernel.msgmax", value: "1" }]),
  (spec) => (spec.securityContext.sysctls = [{ name: "net.ipv4.tcp_keepalive_time", value: "60" }]),
  (spec) => (spec.securityContext.sysctls = [{ name: "net.ipv4.tcp_rmem", value: "1 2 3" }]),
  (_, container) => (container.ports = [{ containerPort: 80, hostPort: 80 }]),
  (_, container) => (container.securityContext = { privileged: true }),
  (_, container) => (container.securityContext.runAsNonRoot = true),
  (_, container) => (container.securityContext.seccompProfile = { type: "RuntimeDefault" }),
  (_, container) => delete container.securityContext.allowPrivilegeEscalation,
  (_, container) => (container.securityContext.capabilities = { drop: ["NET_RAW"] }),
  (_, container) => (container.securityContext.capabilities = { drop: ["ALL"], add: ["NET_BIND_SERVICE"] }),
  (_, container) => (container.securityContext.capabilities = { drop: ["ALL"], add: ["CHOWN"] }),
  (_, container) => (container.securityContext.capabilities = { drop: ["ALL"], add: ["SYS_ADMIN"] }),
  (_, container) => (container.securityContext.seLinuxOptions = { user: "root" }),
  (_, container) => (container.securityContext.privileged = true),
  (_, container) => (container.securityContext.runAsUser = 1000),
  (spec) => (spec.containers[0].readinessProbe = { tcpSocket: { host: "127.0.0.1", port: 80 } }),
  (spec) => (spec.containers[0].lifecycle = { preStop: { httpGet: { host: "127.0.0.1", port: 80 } } }),
  (_, __, metadata) => (metadata.annotations = { "container.apparmor.security.beta.kubernetes.io/main": "unconfined" }),
];

export const podSecurity: Trait = {
  cluster(world) {
    const { random } = world;
    for (const { metadata } of random.some(ofKind(world, "Namespace"), 1, 2)) {
      const mode = `pod-security.kubernetes.io/${random.pick(["enforce", "enforce", "enforce", "warn"])}`;
      metadata.labels[mode] = random.pick(["baseline", "restricted"]);
      metadata.labels[`${mode}-version`] = random.pick([
        undefined,
        undefined,
        "latest",
        "v1.18",
        "v1.22",
        "v1.28",
        "v1.31",
      ]);
    }
  },
  resident: ({ spec }) => harden(spec),
  probe({ spec, metadata }, { random }) {
    harden(spec);
    const container = random.pick([...spec.containers, ...(spec.initContainers ?? [])]);
    for (const change of random.some(PRIVILEGES, 0, 2)) change(spec, container, metadata);
  },
};

function harden(spec: Json): void {
  spec.securityContext = { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };
  for (const container of [...spec.containers, ...(spec.initContainers ?? [])])
    container.securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
}
