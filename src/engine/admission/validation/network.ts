// Services, NetworkPolicies and Ingresses.
import { isDnsSubdomain } from "../../../kube/names.js";
import {
  all,
  atMost,
  between,
  each,
  exactlyOneOf,
  fail,
  forbidden,
  format,
  gated,
  list,
  object,
  oneOf,
  refuse,
  required,
  struct,
  unique,
  unlessZero,
  when,
  type Check,
  type Site,
  type Value,
} from "./checks.js";
import {
  cidr,
  dnsLabel,
  ip,
  labels,
  labelSelector,
  objectName,
  parseCidr,
  parseIp,
  pathSegment,
  port,
  portName,
  portNumber,
  protocol,
  qualifiedName,
  serviceName,
} from "./formats.js";

const typeOf = (spec: Value): string => spec?.type || "ClusterIP";
const isBalancer = (spec: Value): boolean => typeOf(spec) === "LoadBalancer";
const hasNodePorts = (spec: Value): boolean => isBalancer(spec) || typeOf(spec) === "NodePort";
const isExternal = (spec: Value): boolean =>
  hasNodePorts(spec) || (typeOf(spec) === "ClusterIP" && spec.externalIPs?.length > 0);
const hasAddress = (spec: Value): boolean => typeOf(spec) !== "ExternalName";
const liveSpec = ({ live }: Site): Value => (live as Value)?.spec;

/** An update that leaves clusterIP out keeps the live one. */
const isHeadless = (spec: Value, site: Site): boolean => (spec.clusterIP || liveSpec(site)?.clusterIP) === "None";

/** Fields that need a kind of Service. When an update changes the kind, the API server clears those it left as they were. */
const onlyFor =
  (applies: (spec: Value) => boolean, fields: string, what: string): Check =>
  (spec, site) => {
    const before = liveSpec(site);
    for (const field of applies(spec) ? [] : fields.split(" ")) {
      const isCleared = before && applies(before) && String(before[field]) === String(spec[field]);
      const isSet =
        field === "allocateLoadBalancerNodePorts" || field === "loadBalancerClass" || field === "ipFamilyPolicy";
      if (!isCleared && spec[field] !== undefined && (isSet || !["", "0"].includes(String(spec[field]))))
        fail(site, `${field} is only for ${what}`, field);
    }
  };

const servicePorts: Check = (spec, site) => {
  const ports: Value[] = spec.ports ?? [];
  const before = liveSpec(site);
  const held = before && hasNodePorts(before) ? (before.ports ?? []).map((it: Value) => it.nodePort) : [];
  const areCleared = ports.every(({ nodePort }) => !nodePort || held.includes(nodePort));
  if (ports.length === 0 && hasAddress(spec) && !isHeadless(spec, site))
    fail(site, "a Service needs a port, unless it is headless", "ports");
  ports.forEach((it, index) => {
    const report = (field: string, message: string): void => fail(site, message, "ports", index, field);
    if (ports.length > 1 && !it.name) report("name", "each port needs a name when there are several");
    if (it.nodePort && typeOf(spec) === "ClusterIP" && !areCleared)
      report("nodePort", "nodePort needs type NodePort or LoadBalancer");
    for (const field of ["port", "nodePort"]) {
      const isTwin = (other: Value): boolean =>
        other[field] === it[field] && (other.protocol || "TCP") === (it.protocol || "TCP");
      if (it[field] && ports.findIndex(isTwin) < index) report(field, `${field} ${it[field]} is used twice`);
    }
  });
};

const clusterIp = when((text) => text !== "None", ip);
const RESERVED_RANGES = ["unspecified", "loopback", "linkLocal"];

const SERVICE_SPEC = struct(
  {
    type: unlessZero(oneOf("ClusterIP NodePort LoadBalancer ExternalName")),
    selector: labels,
    ports: list(
      object({
        name: unlessZero(dnsLabel),
        port: required(portNumber),
        targetPort: unlessZero(port),
        protocol: unlessZero(protocol),
        appProtocol: qualifiedName,
      }),
      unique("name"),
    ),
    clusterIP: unlessZero(clusterIp),
    clusterIPs: list(clusterIp, atMost(2), unique()),
    ipFamilies: list(oneOf("IPv4 IPv6"), unique()),
    ipFamilyPolicy: oneOf("SingleStack PreferDualStack RequireDualStack"),
    externalIPs: list(
      all(
        ip,
        format(
          "an address that other hosts can reach",
          (text) => !RESERVED_RANGES.includes(parseIp(text)?.range() ?? ""),
        ),
      ),
    ),
    sessionAffinity: unlessZero(oneOf("None ClientIP")),
    externalTrafficPolicy: unlessZero(oneOf("Cluster Local")),
    internalTrafficPolicy: oneOf("Cluster Local"),
    healthCheckNodePort: unlessZero(portNumber),
    loadBalancerClass: qualifiedName,
    loadBalancerSourceRanges: list((text: string, site) => cidr(text.trim(), site)),
    trafficDistribution: gated(
      "PreferSameTrafficDistribution",
      oneOf("PreferClose PreferSameZone PreferSameNode"),
      format("PreferClose, the only value before Kubernetes 1.34", (text) => text === "PreferClose"),
    ),
  },
  servicePorts,
  // The range for node ports is a flag of the API server, which berth cannot see.
  when(hasNodePorts, object({ ports: list(object({ nodePort: unlessZero(portNumber) })) })),
  refuse("clusterIP", "a headless Service cannot have node ports or a load balancer", (spec, site) => {
    return isHeadless(spec, site) && hasNodePorts(spec);
  }),
  refuse("clusterIPs", "clusterIPs must start with clusterIP", (spec, site) => {
    const first = spec.clusterIPs?.[0];
    return first !== undefined && first !== spec.clusterIP && first !== liveSpec(site)?.clusterIP;
  }),
  refuse("ipFamilyPolicy", "two IP families need PreferDualStack or RequireDualStack", (spec, { live }) => {
    return !live && spec.ipFamilies?.length > 1 && (spec.ipFamilyPolicy ?? "SingleStack") === "SingleStack";
  }),
  when(
    (spec) => !hasAddress(spec),
    object({ externalName: required(format("a host name", (text) => isDnsSubdomain(text.replace(/\.$/, "")))) }),
  ),
  when(
    ({ sessionAffinity }) => sessionAffinity === "ClientIP",
    object({ sessionAffinityConfig: object({ clientIP: object({ timeoutSeconds: between(1, 86_400) }) }) }),
  ),
  onlyFor(hasAddress, "clusterIP ipFamilies ipFamilyPolicy", "a Service that is not an ExternalName"),
  onlyFor(isExternal, "externalTrafficPolicy", "a Service with node ports or externalIPs"),
  onlyFor(isBalancer, "allocateLoadBalancerNodePorts loadBalancerClass", "type LoadBalancer"),
  onlyFor(
    (spec) => isBalancer(spec) && spec.externalTrafficPolicy === "Local",
    "healthCheckNodePort",
    "type LoadBalancer with externalTrafficPolicy Local",
  ),
  refuse("loadBalancerSourceRanges", "loadBalancerSourceRanges is only for type LoadBalancer", (spec) => {
    return spec.loadBalancerSourceRanges?.length && !isBalancer(spec);
  }),
);

const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const TOPOLOGY_MODE = "service.kubernetes.io/topology-mode";

/** Checks one annotation, if the object has it. */
const annotation =
  (key: string, checkFor: (object: Value) => Check): Check =>
  (value, site) =>
    object({ metadata: object({ annotations: object({ [key]: checkFor(value) }) }) })(value, site);

const equals = (other: string | undefined, what: string): Check =>
  refuse("", `the annotation must equal ${what}`, (text) => other !== undefined && text !== other);

const sourceRanges: Check = (text = "", site) => {
  for (const range of text.trim() ? text.split(",") : []) cidr(range.trim(), site);
};

export const SERVICE = object(
  { spec: SERVICE_SPEC },
  annotation(TOPOLOGY_MODE, ({ metadata }) =>
    equals(metadata.annotations?.["service.kubernetes.io/topology-aware-hints"], "topology-aware-hints"),
  ),
  when(
    ({ spec }) => !spec?.loadBalancerSourceRanges?.length,
    annotation(SOURCE_RANGES, ({ spec }) =>
      isBalancer(spec) ? sourceRanges : forbidden("source ranges are only for type LoadBalancer"),
    ),
  ),
);

const POLICY_PORT = object(
  { protocol, port, endPort: portNumber },
  refuse("endPort", "endPort needs a numeric port that is not above it", (it) => {
    return it.endPort !== undefined && !(typeof it.port === "number" && it.port <= it.endPort);
  }),
);

const IP_BLOCK = object({ cidr: required(cidr), except: list(cidr) }, (block, site) => {
  const whole = parseCidr(block.cidr ?? "");
  block.except?.forEach((text: string, index: number) => {
    const part = parseCidr(text);
    if (whole && part && !(part[0].kind() === whole[0].kind() && part[1] > whole[1] && part[0].match(...whole)))
      fail(site, `${text} is not a part of ${block.cidr}`, "except", index);
  });
});

const PEERS = list(
  object(
    { ...each("podSelector namespaceSelector", labelSelector), ipBlock: IP_BLOCK },
    refuse(
      "",
      "a peer has either selectors or an ipBlock",
      (it) => !it.ipBlock === !(it.podSelector ?? it.namespaceSelector),
    ),
  ),
);

export const NETWORK_POLICY = object({
  podSelector: labelSelector,
  policyTypes: list(oneOf("Ingress Egress"), atMost(2)),
  ingress: list(object({ ports: list(POLICY_PORT), from: PEERS })),
  egress: list(object({ ports: list(POLICY_PORT), to: PEERS })),
});

const BACKEND = object(
  {
    service: object({
      name: required(serviceName),
      port: struct(
        { name: unlessZero(portName), number: unlessZero(portNumber) },
        refuse("", "a port has either a name or a number", ({ name, number }) => !name === !number),
      ),
    }),
    resource: object({ apiGroup: objectName, ...each("kind name", required(pathSegment)) }),
  },
  exactlyOneOf("service resource"),
);

const host = format("a host name, with at most a leading *.", (text) => isDnsSubdomain(text.replace(/^\*\./, "")));
const absolute = format('a path that starts with "/"', (text) => text.startsWith("/"));

const INGRESS_PATH = object(
  { pathType: required(oneOf("Exact Prefix ImplementationSpecific")), backend: required(BACKEND) },
  when(
    ({ pathType }) => pathType === "ImplementationSpecific",
    object({ path: unlessZero(absolute) }),
    object({
      path: required(
        absolute,
        format('a path without "//", "/./", "/../" or "%2f"', (text) => !/\/\/|\/\.\.?(\/|$)|%2[fF]/.test(text)),
      ),
    }),
  ),
);

const INGRESS_SPEC = struct(
  {
    ingressClassName: objectName,
    defaultBackend: BACKEND,
    rules: list(
      object({
        host: unlessZero(all(host, when(parseIp, forbidden("a host is a name, not an IP address")))),
        http: object({ paths: required(list(INGRESS_PATH)) }),
      }),
    ),
    tls: list(object({ hosts: list(host), secretName: unlessZero(objectName) })),
  },
  refuse("", "an Ingress needs rules or a defaultBackend", (spec) => !spec.rules?.length && !spec.defaultBackend),
);

export const INGRESS = object(
  { spec: INGRESS_SPEC },
  when(
    (_, { live }) => !live,
    annotation("kubernetes.io/ingress.class", ({ spec }) => equals(spec?.ingressClassName, "ingressClassName")),
  ),
);
