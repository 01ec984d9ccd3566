import { describe, expect, test } from "vitest";
import { labelled, policy, served, service, told, traceIn, UNREADY } from "../../../test/support/network-objects.js";
import { deployment, object, pod, workload } from "../../../test/support/objects.js";

const TERMINATING = { metadata: { deletionTimestamp: "2026-01-01T00:00:00Z" } };
const web = (index, more = {}) => served(`web-${index}`, `10.0.0.${index}`, { nodeName: `n${index}`, ...more });
const client = (nodeName) => served("client", "10.0.1.1", { nodeName });
const used = ({ paths }) =>
  paths[0].endpoints.filter(({ verdict }) => verdict).map((it) => it.pod?.split("/")[2] ?? it.address);

describe("endpoints", () => {
  test.each([
    [
      "selects nothing",
      [served("x", "10.0.0.1", { labels: { app: "Web" } })],
      /selects nothing.*probably meant: pod\/x.*change web to Web/,
    ],
    ["the pods are in another namespace", [web(1, { namespace: "shop" })], /pods in shop match/],
    [
      "the workload is scaled to zero",
      [client("n1"), deployment("web", 0)],
      /deployment\/web would match, but has no pods/,
    ],
    ["only Pending pods", [pod("web")], /selects only Pending pods: web \| web: it has no node/],
    ["none ready", [web(1, { status: UNREADY })], /none ready: web-1 is not ready/],
    [
      "no such port",
      [web(1, { containers: [{ name: "a", ports: [{ name: "www", containerPort: 80 }] }] })],
      /no such port.*declares www 80\/TCP/,
    ],
    ["its node is gone", [web(4)], /there is no node n4/],
  ])("there are none when: %s", async (_, objects, expected) => {
    const text = told(await traceIn([service("web"), ...objects], "svc/web"));
    expect(text).toMatch(/^no-endpoints\nendpoints: /);
    expect(text).toMatch(expected);
  });

  test("a port that the Service lacks is told from its target port", async () => {
    const objects = [service("web", { ports: [{ port: 80, targetPort: 8080 }] }), web(1)];
    expect(told(await traceIn(objects, "svc/web", { port: 8080 }))).toMatch(
      /^no-endpoints\nservice: no such port.*clients dial 80/,
    );
  });

  test("each port has a path of its own", async () => {
    const ports = [
      { name: "a", port: 80 },
      { name: "b", port: 81, targetPort: "absent" },
    ];
    const { verdict, paths } = await traceIn([service("web", { ports }), web(1)], "svc/web");
    expect([verdict, ...paths.map((it) => it.verdict)]).toEqual(["partly", "reachable", "no-endpoints"]);
  });

  test("publishNotReadyAddresses lists a pod that is not ready", async () => {
    expect(
      used(await traceIn([service("web", { publishNotReadyAddresses: true }), web(1, { status: UNREADY })], "svc/web")),
    ).toEqual(["web-1"]);
  });

  test("an IPv6 Service has no endpoint in an IPv4 pod", async () => {
    expect(told(await traceIn([service("web", { ipFamilies: ["IPv6"] }), web(1)], "svc/web"))).toContain(
      "no selected pod has an IPv6 address",
    );
  });

  test("without a selector the slices count, and their absence from the dump is unknown", async () => {
    const manual = service("web", { selector: undefined });
    const slice = (name) => ({
      ...object("discovery.k8s.io/v1", "EndpointSlice", "s", {
        addressType: "IPv4",
        endpoints: [{ addresses: ["192.0.2.1"] }],
        ports: [{ name, port: 5432 }],
      }),
      metadata: { name: "s", namespace: "default", labels: { "kubernetes.io/service-name": "web" } },
    });
    expect(used(await traceIn([manual, slice("")], "svc/web"))).toEqual(["192.0.2.1"]);
    const behind = [manual, slice(""), served("db", "192.0.2.1"), policy("deny")];
    expect((await traceIn(behind, "svc/web")).verdict).toBe("blocked");
    expect(told(await traceIn([manual, slice("pg")], "svc/web"))).toContain("ports are paired by name");
    expect(await traceIn([manual], "svc/web")).toMatchObject({
      verdict: "unknown",
      capture: "kubectl get endpointslices -A -o json",
    });
  });
});

describe("the proxy", () => {
  test.each([
    ["any ready endpoint", {}, "n1", [web(1), web(2, { status: UNREADY }), web(3)], ["web-1", "web-3"]],
    ["no terminating one while another is ready", {}, "n1", [web(1, TERMINATING), web(2)], ["web-2"]],
    ["a terminating one as the last resort", {}, "n1", [web(1, TERMINATING), web(2, { status: UNREADY })], ["web-1"]],
    ["only its node's under Local", { internalTrafficPolicy: "Local" }, "n2", [web(1), web(2)], ["web-2"]],
    [
      "a terminating local one before a remote one",
      { internalTrafficPolicy: "Local" },
      "n1",
      [web(1, TERMINATING), web(2)],
      ["web-1"],
    ],
    ["its zone's under PreferClose", { trafficDistribution: "PreferClose" }, "n2", [web(1), web(3)], ["web-1"]],
    ["any when its zone has none", { trafficDistribution: "PreferClose" }, "n3", [web(1), web(2)], ["web-1", "web-2"]],
    ["its node's under PreferSameNode", { trafficDistribution: "PreferSameNode" }, "n2", [web(1), web(2)], ["web-2"]],
    ["its zone's when its node has none", { trafficDistribution: "PreferSameNode" }, "n2", [web(1), web(3)], ["web-1"]],
  ])("uses %s", async (_, spec, nodeName, pods, expected) => {
    expect(
      used(await traceIn([service("web", spec), client(nodeName), ...pods], "svc/web", { from: "pod/client" })),
    ).toEqual(expected);
  });

  test("Local drops a client on a node without an endpoint", async () => {
    const objects = [service("web", { internalTrafficPolicy: "Local" }), web(1), client("n2")];
    expect(told(await traceIn(objects, "svc/web", { from: "pod/client" }))).toMatch(
      /^no-endpoints\nproxy: .*no endpoint on n2/,
    );
    expect(told(await traceIn(objects, "svc/web"))).toMatch(/^partly\nproxy: .*dropped on n2 and n3/);
  });

  test("a Local verdict on a simulated client says what it rests on", async () => {
    const objects = [service("web", { internalTrafficPolicy: "Local" }), web(1)];
    const { paths } = await traceIn(objects, "svc/web", { from: "deploy/new" }, [
      deployment("new", 1, { nodeName: "n1" }),
    ]);
    expect(paths[0].steps[2].evidence[0].text).toMatch(/simulated placement; n2 and n3 would have no endpoint/);
  });

  const office = policy("office", { ingress: [{ from: [{ ipBlock: { cidr: "203.0.113.0/24" } }] }] });
  test.each([
    [{ type: "NodePort" }, [], "reachable"],
    [{ type: "NodePort", externalTrafficPolicy: "Local" }, [], "partly"],
    [{ type: "LoadBalancer", externalTrafficPolicy: "Local" }, [], "reachable"],
    [{ type: "LoadBalancer", externalTrafficPolicy: "Local" }, [office], "reachable"],
    [{ type: "LoadBalancer" }, [office], "unknown"],
    [{ type: "LoadBalancer", loadBalancerSourceRanges: ["198.51.100.0/24"] }, [], "blocked"],
  ])("from outside, %j with %# is judged", async (spec, policies, verdict) => {
    expect(
      (await traceIn([service("web", spec), web(1), ...policies], "svc/web", { from: "203.0.113.7" })).verdict,
    ).toBe(verdict);
  });

  test("a pod is exempt from a Local external policy", async () => {
    const objects = [service("web", { type: "NodePort", externalTrafficPolicy: "Local" }), web(1), client("n2")];
    expect((await traceIn(objects, "svc/web", { from: "pod/client", via: "node-port" })).verdict).toBe("reachable");
  });
});

describe("names", () => {
  const db = served("db-0", "10.0.2.1", { hostname: "db-0", subdomain: "db" });
  const alias = (name, externalName) => service(name, { type: "ExternalName", externalName, selector: undefined });
  const world = [
    service("web"),
    web(1),
    service("db", { clusterIP: "None" }),
    db,
    alias("old", "web.default.svc.cluster.local"),
    alias("loop", "loop.default.svc.cluster.local"),
    alias("out", "example.com"),
    alias("short", "web"),
  ];
  const from = async (spec, name, more = []) =>
    told(await traceIn([...world, served("c", "10.0.3.1", spec), ...more], name, { from: "10.0.3.1" }));

  test.each([
    "web",
    "web.default",
    "web.default.svc",
    "WEB.default.svc.cluster.local.",
    "http://web/path",
    "web:80",
    "db",
    "db-0.db",
    "10-0-2-1.default.pod",
    "old",
  ])("%s leads to a pod", async (name) => expect(await from({}, name)).toBe("reachable"));

  test.each([
    [{ namespace: "ops" }, "web", /^blocked\ndns: web does not resolve in namespace ops.*use web.default/],
    [{ namespace: "ops", dnsConfig: { searches: ["default.svc.cluster.local"] } }, "web", /^reachable$/],
    [{ hostNetwork: false, dnsPolicy: "Default" }, "web", /^blocked\ndns: c asks its node's resolver/],
    [{ dnsPolicy: "None", dnsConfig: { nameservers: ["192.0.2.53"] } }, "web", /^unknown/],
    [{}, "web.", /^blocked/],
    [{}, "web:81", /no such port/],
    [{}, "db-1.db", /^no-endpoints\ndns: db-1.db has no DNS record.*records for db-0/],
    [{}, "example.com", /^unknown/],
    [{}, "out", /^unknown\ndns: service\/out is an alias of example.com/],
    [{}, "short", /^blocked.*\n.*search domains do not apply/],
    [{}, "loop", /run in a circle/],
  ])("a client with %j asks for %s", async (spec, name, expected) => expect(await from(spec, name)).toMatch(expected));

  test("a host-network client needs ClusterFirstWithHostNet", async () => {
    const ask = async (dnsPolicy) =>
      (
        await traceIn([...world, served("c", "192.168.0.1", { hostNetwork: true, dnsPolicy })], "web", {
          from: "pod/c",
        })
      ).verdict;
    expect([await ask("ClusterFirst"), await ask("ClusterFirstWithHostNet")]).toEqual(["blocked", "reachable"]);
  });

  test("egress that leaves DNS out blocks a name, and is a caveat for the Service itself", async () => {
    const egress = policy("e", { podSelector: labelled({ app: "c" }), egress: [{ to: [{ podSelector: {} }] }] });
    expect(await from({}, "web", [egress])).toMatch(/^blocked\ndns: no policy lets c out to the cluster's DNS/);
    const { verdict, caveats } = await traceIn([...world, served("c", "10.0.3.1"), egress], "svc/web", {
      from: "pod/c",
    });
    expect([verdict, caveats[0]]).toEqual(["reachable", expect.stringContaining("cannot look up")]);
  });
});

describe("routes", () => {
  const route = (backend, home = "default") =>
    object("gateway.networking.k8s.io/v1", "HTTPRoute", "r", { spec: { rules: [{ backendRefs: [backend] }] } }, home);
  const grant = (home) =>
    object("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", "g", {
      spec: { from: [{ kind: "HTTPRoute", namespace: home }], to: [{ kind: "Service" }] },
    });

  test("each backend of an Ingress has a path", async () => {
    const paths = ["web", "gone"].map((name) => ({
      path: `/${name}`,
      backend: { service: { name, port: { number: 80 } } },
    }));
    const ingress = object("networking.k8s.io/v1", "Ingress", "shop", { spec: { rules: [{ http: { paths } }] } });
    expect(told(await traceIn([ingress, service("web"), web(1)], "ing/shop"))).toMatch(
      /^partly\nservice: there is no service\/gone/,
    );
  });

  test.each([
    [[grant("edge")], "reachable"],
    [[grant("other")], "blocked"],
    [[], "unknown"],
  ])("a route into another namespace needs a grant (%#)", async (grants, verdict) => {
    const objects = [route({ name: "web", namespace: "default", port: 80 }, "edge"), service("web"), web(1), ...grants];
    expect((await traceIn(objects, "httproute/r", { namespace: "edge" })).verdict).toBe(verdict);
  });
});

test.each([
  [["kube-flannel-ds", "kube-proxy"], [/Flannel does not enforce them/]],
  [["calico-node", "kube-proxy"], [/policy kinds of its own/]],
  [["aws-node", "kube-proxy"], [/Amazon VPC CNI enforces NetworkPolicies only if/]],
  [["antrea-agent"], [/policy kinds of its own/, /Antrea presumably replaces it/]],
  [[], [/no network plugin that is known to enforce/, /neither kube-proxy nor/]],
])("with the DaemonSets %j the verdict follows the policies, beside a caveat", async (names, expected) => {
  const system = served("dns", "10.0.9.9", { namespace: "kube-system" });
  const objects = [service("web"), web(1), policy("deny"), system, ...names.map((name) => workload("DaemonSet", name))];
  const { verdict, caveats } = await traceIn(objects, "svc/web");
  expect([verdict, ...caveats]).toEqual(["blocked", ...expected.map((it) => expect.stringMatching(it))]);
});
