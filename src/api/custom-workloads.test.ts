import { dump } from "js-yaml";
import { describe, expect, it } from "vitest";
import { containers, deployment, given, node, object, pod } from "../../test/support/objects.js";
import { check } from "./check.js";
import { explain } from "./explain.js";

const nodes = [node("n1", { pool: "a" }), pod("dns", { nodeName: "n1", containers: containers({}) })];
const labels = { app: "web" };
const template = (spec = {}) => ({ metadata: { labels }, spec: { containers: containers({ cpu: "1" }), ...spec } });
const ownedBy = ({ apiVersion, kind, metadata }) => [{ apiVersion, kind, name: metadata.name, controller: true }];
const podsOf = (owner, more) =>
  [0, 1, 2].map((at) =>
    pod(
      `web-${at}`,
      { ...template().spec, nodeName: "n1" },
      { labels: { ...labels, ...more }, ownerReferences: ownedBy(owner) },
    ),
  );

function withChild(parent, apiVersion, kind, name, more) {
  const all = { ...labels, ...more };
  const spec = {
    replicas: 3,
    selector: kind === "ReplicaSet" ? { matchLabels: all } : all,
    template: { ...template(), metadata: { labels: all } },
  };
  const child = {
    apiVersion,
    kind,
    metadata: { name, namespace: "default", labels: all, ownerReferences: ownedBy(parent) },
    spec,
  };
  return [parent, child, ...podsOf(child, more)];
}

const config = {
  apiVersion: "berth/v1",
  workloadKinds: [
    { group: "example.com", kind: "Trainer", template: "spec.groups[0].pod", replicas: "spec.groups[0].count" },
  ],
};

const KINDS = {
  Rollout: {
    make: (pod, replicas = 3, strategy = { canary: {} }) =>
      object("argoproj.io/v1alpha1", "Rollout", "web", {
        spec: { replicas, selector: { matchLabels: labels }, strategy, template: pod },
      }),
    live: (it) =>
      withChild({ ...it, status: { currentPodHash: "abc" } }, "apps/v1", "ReplicaSet", "web-abc", {
        "rollouts-pod-template-hash": "abc",
      }),
  },
  DeploymentConfig: {
    make: (pod, replicas = 3) =>
      object("apps.openshift.io/v1", "DeploymentConfig", "web", {
        spec: { replicas, selector: labels, template: pod },
      }),
    live: (it) =>
      withChild({ ...it, status: { latestVersion: 4 } }, "v1", "ReplicationController", "web-4", {
        deployment: "web-4",
      }),
  },
  CloneSet: {
    make: (pod, replicas = 3) =>
      object("apps.kruise.io/v1alpha1", "CloneSet", "web", {
        spec: { replicas, selector: { matchLabels: labels }, template: pod },
      }),
    live: (it) => [
      { ...it, status: { updateRevision: "web-abc" } },
      ...podsOf(it, { "controller-revision-hash": "abc" }),
    ],
  },
  Trainer: {
    make: (pod, count = 3) => object("example.com/v1", "Trainer", "web", { spec: { groups: [{ count, pod }] } }),
    live: (it) => [it, ...podsOf(it, {})],
  },
};

const run = (cluster, manifests = undefined) => check(given([...nodes, ...cluster], manifests, { config }));
const counts = async (...args) =>
  (await run(...args)).workloads
    .filter((it) => it.workload.endsWith("/web"))
    .map((it) => `${it.workload} ${it.scheduled}/${it.desired}`);

describe.each(Object.entries(KINDS))("a %s", (kind, { make, live }) => {
  const id = `${kind}/default/web`;
  const running = live(make(template()));

  it("is one workload, new or live", async () => {
    expect(await counts([], [make(template(), 5)])).toEqual([`${id} 4/5`]);
    expect((await run(running)).workloads.map((it) => it.workload).sort()).toEqual([id, "Pod/default/dns"].sort());
    expect(await counts(running)).toEqual([`${id} 3/3`]);
    expect(
      (await explain(given([...nodes, ...running], undefined, { config, target: `${kind}/web` }))).workloads[0].verdict,
    ).toBe("fits");
  });

  it("is never counted beside its live pods, even when the dump lacks the object", async () => {
    expect(await counts(running, [make(template())])).toEqual([`${id} 3/3`]);
    expect(await counts(running.slice(1), [make(template())])).toEqual([`${id} 3/3`]);
    expect(
      await counts(running, [make(template({ nodeSelector: { pool: "a" } }), 4 - Number(kind !== "Trainer"))]),
    ).toEqual([kind === "Trainer" ? `${id} 4/4` : `${id} 3/3`]);
  });

  it("has its findings on its own lines, with a fix", async () => {
    const text = dump(make(template({ nodeSelector: { pool: "A" } })));
    const { findings, workloads } = await check({
      ...given([...nodes, ...running], undefined, { config }),
      manifests: [{ name: "web.yaml", text }],
    });
    expect(workloads[0].scheduled).toBe(0);
    expect(findings[0]).toMatchObject({
      rule: "selector-matches-no-node",
      object: id,
      fix: { description: expect.any(String) },
    });
    expect(text.split("\n")[findings[0].location.line - 1]).toContain("pool: A");
  });

  it("has its template's fields checked", async () => {
    expect((await run([], [make(template({ nodeselector: {} }))])).findings[0].rule).toBe("invalid-manifest");
  });
});

it("gives a blue-green Rollout room for both versions", async () => {
  const { make, live } = KINDS.Rollout;
  const changed = make(template({ nodeSelector: { pool: "a" } }), 3, { blueGreen: {} });
  const small = make(template({ containers: containers({ cpu: "2" }) }), 3, { blueGreen: {} });
  expect((await run(live(make(template())), [small])).workloads[0].scheduled).toBe(0);
  expect((await run([...live(make(template())), node("n2", { pool: "a" })], [changed])).workloads[0].scheduled).toBe(3);
});

it("takes a DeploymentConfig's missing image from its trigger", async () => {
  const manifest = KINDS.DeploymentConfig.make(template({ containers: [{ name: "app" }] }));
  manifest.spec.triggers = [{ type: "ImageChange", imageChangeParams: { containerNames: ["app"] } }];
  expect(await counts([], [manifest])).toEqual(["DeploymentConfig/default/web 3/3"]);
});

it("says which custom objects have no template to check", async () => {
  const rollout = object("argoproj.io/v1alpha1", "Rollout", "web", {
    spec: { workloadRef: { kind: "Deployment", name: "base" } },
  });
  const { input, findings, unchecked } = await run(
    [],
    [rollout, object("example.com/v1", "Trainer", "bare", { spec: {} })],
  );
  expect(findings).toEqual([]);
  expect(input.notes.join("\n")).toMatch(/rollout\/web takes its template from base/);
  expect(unchecked).toContainEqual(expect.objectContaining({ object: "Trainer/default/bare", rule: "not-modelled" }));
});

describe("a HorizontalPodAutoscaler", () => {
  const web = deployment("web", undefined, template().spec, { replicas: undefined });
  const scaler = (minReplicas, maxReplicas) =>
    object("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
      spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, minReplicas, maxReplicas },
    });

  it("gives a new workload without replicas its minimum", async () => {
    expect(await counts([], [web, scaler(3, 4)])).toEqual(["Deployment/default/web 3/3"]);
    expect(await counts([scaler(3, 4)], [deployment("web", 2)])).toEqual(["Deployment/default/web 3/3"]);
  });

  it("is reported only if its maximum does not fit", async () => {
    const found = async (maximum) =>
      (await run([], [web, scaler(1, maximum)])).findings.filter(({ rule }) => rule.startsWith("hpa"));
    expect(await found(4)).toEqual([]);
    expect(await found(5)).toMatchObject([
      { severity: "warning", field: "spec.maxReplicas", message: expect.stringContaining("only 4 fit") },
    ]);
  });
});

describe("a declared sidecar", () => {
  const proxy = {
    name: "proxy",
    requests: { cpu: "1" },
    when: [{ namespaceLabels: { mesh: "*" } }],
    unless: [{ annotations: { inject: "no" } }],
  };
  const namespace = (more) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name: "default", labels: more } });
  const placed = async (sidecar, labelled, manifest = deployment("web", 4, template().spec)) =>
    (
      await check(
        given([...nodes, namespace(labelled)], [manifest], { config: { apiVersion: "berth/v1", sidecars: [sidecar] } }),
      )
    ).workloads[0].scheduled;

  it("takes room in the pods that it is injected into, and in no others", async () => {
    expect(await placed(proxy, { mesh: "on" })).toBe(2);
    expect(await placed({ ...proxy, native: true }, { mesh: "on" })).toBe(2);
    expect(await placed(proxy, {})).toBe(4);
    const optedOut = deployment("web", 4, template().spec);
    optedOut.spec.template.metadata.annotations = { inject: "no" };
    expect(await placed(proxy, { mesh: "on" }, optedOut)).toBe(4);
  });
});

it.each([
  [
    "DeploymentConfig",
    "strategy",
    { rollingParams: { maxUnavailable: 0 } },
    "spec.strategy.rollingParams.maxUnavailable",
  ],
  ["CloneSet", "updateStrategy", { maxSurge: 1, maxUnavailable: 0 }, "spec.updateStrategy.maxUnavailable"],
])("a %s that deadlocks is mended in its own fields", async (kind, key, pace, field) => {
  const { make, live } = KINDS[kind];
  const next = make(template({ containers: containers({ cpu: "1100m" }) }));
  const text = dump({ ...next, spec: { ...next.spec, [key]: pace } });
  const { findings } = await check({
    ...given([...nodes, ...live(make(template()))], undefined, { config }),
    manifests: [{ name: "web.yaml", text }],
  });
  expect(findings).toMatchObject([
    { rule: "rollout-deadlock", field, fix: { description: expect.stringContaining("maxUnavailable: 1") } },
  ]);
});
