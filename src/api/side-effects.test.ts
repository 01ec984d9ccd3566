// A change to one object can break workloads that it does not name, and a run that cannot tell is not green.
import { describe, expect, it } from "vitest";
import { fileWith } from "../../test/support/folder-with.js";
import { deployment, given, node, object, pod, running, workload } from "../../test/support/objects.js";
import { cpu } from "../../test/support/what-if.js";
import { check, explain, simulate, snapshot } from "./index.js";

const shared = (apiVersion, kind, name, fields) => ({ apiVersion, kind, metadata: { name }, ...fields });
const ownedBy = (apiVersion, kind, name) => [{ apiVersion, kind, name, controller: true }];
const base = [node("a"), node("b"), pod("system", { nodeName: "a" }, { namespace: "kube-system" })];
const live = [...base, ...running(deployment("web", 2), ["a", "b"])];
const errorsOf = ({ findings }) =>
  findings.filter(({ severity }) => severity === "error").map((it) => `${it.rule} ${it.object.split("/")[0]}`);
const errors = async (cluster, manifests = undefined) => errorsOf(await check(given(cluster, manifests)));
const unchecked = async (cluster, manifests) => (await check(given(cluster, manifests))).unchecked;

describe("live pods that could not be created again", () => {
  const quota = object("v1", "ResourceQuota", "team", { spec: { hard: { "limits.cpu": "10" } } });
  const policies = "admissionregistration.k8s.io/v1";
  const rule = { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] };
  const validations = [{ expression: "has(object.spec.priorityClassName)" }];
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };

  it.each([
    ["a quota on limits that they do not set", [quota]],
    ["a Pod Security level", [{ apiVersion: "v1", kind: "Namespace", metadata: { name: "default", labels } }]],
    [
      "an admission policy",
      [
        shared(policies, "ValidatingAdmissionPolicy", "p", {
          spec: { matchConstraints: { resourceRules: [rule] }, validations },
        }),
        shared(policies, "ValidatingAdmissionPolicyBinding", "p", {
          spec: { policyName: "p", validationActions: ["Deny"] },
        }),
      ],
    ],
  ])("are an error of %s", async (_, manifests) => {
    expect(await errors(live, manifests)).toEqual(["pod-refused Deployment"]);
  });

  it("are told apart by name under a policy, though they are otherwise equal", async () => {
    const policy = shared(policies, "ValidatingAdmissionPolicy", "p", {
      spec: {
        matchConstraints: { resourceRules: [rule] },
        validations: [{ expression: "object.metadata.name != 'b'" }],
      },
    });
    const binding = shared(policies, "ValidatingAdmissionPolicyBinding", "p", {
      spec: { policyName: "p", validationActions: ["Deny"] },
    });
    const { findings } = await check(
      given(
        [...base, policy, binding],
        ["a", "b", "c"].map((name) => pod(name)),
      ),
    );
    expect(findings.filter(({ severity }) => severity === "error").map(({ object }) => object)).toEqual([
      "Pod/default/b",
    ]);
  });

  it("are not assumed of a quota that they run under", async () => {
    expect(await errors([...live, quota])).toEqual([]);
    expect(await errors([...live, quota], [quota, deployment("web", 2)])).toEqual([]);
  });
});

describe("a change to a queue", () => {
  const KUEUE = "kueue.x-k8s.io/v1beta2";
  const labels = { "kueue.x-k8s.io/queue-name": "q" };
  const queueOf = (nominalQuota) =>
    shared(KUEUE, "ClusterQueue", "team", {
      spec: {
        namespaceSelector: {},
        resourceGroups: [
          { coveredResources: ["cpu"], flavors: [{ name: "f", resources: [{ name: "cpu", nominalQuota }] }] },
        ],
      },
    });
  const queues = [
    shared(KUEUE, "ResourceFlavor", "f", {}),
    object(KUEUE, "LocalQueue", "q", { spec: { clusterQueue: "team" } }),
    queueOf(4),
  ];
  const template = { spec: { restartPolicy: "Never", ...cpu("1") } };
  const queued = (apiVersion, kind, name, spec, more = {}) => ({
    apiVersion,
    kind,
    metadata: { name, namespace: "default", labels, ...more },
    spec,
  });
  const job = (name, parallelism, more = {}) =>
    queued("batch/v1", "Job", name, { parallelism, suspend: true, template }, more);
  const busy = [
    { ...job("first", 1), spec: { template } },
    pod("first-0", { ...template.spec, nodeName: "a" }, { ownerReferences: ownedBy("batch/v1", "Job", "first") }),
  ];
  const jobTemplate = { metadata: { labels }, spec: { parallelism: 4, template } };
  const pytorchReplicaSpecs = { Worker: { replicas: 4, template } };

  it.each([
    job("next", 4),
    object("batch/v1", "CronJob", "next", { spec: { schedule: "0 0 * * *", jobTemplate } }),
    queued("kubeflow.org/v1", "PyTorchJob", "next", { pytorchReplicaSpecs }),
  ])("strands a live $kind", async (waiting) => {
    const cluster = [...base, ...queues, ...busy, waiting];
    expect(await errors(cluster)).toEqual([]);
    expect(await errors(cluster, [queueOf(3)])).toEqual([`queue-never-admits ${waiting.kind}`]);
    expect(await check(given(cluster, [queueOf(5)]))).toMatchObject({ unchecked: [], findings: [] });
  });

  it("outdates Kueue's last word on a job", async () => {
    const record = {
      ...queued(KUEUE, "Workload", "job-next", {}, { ownerReferences: ownedBy("batch/v1", "Job", "next") }),
      status: { conditions: [{ type: "QuotaReserved", status: "False" }] },
    };
    expect(await unchecked([...base, ...queues, job("next", 5), record], [queueOf(5)])).toEqual([]);
  });

  it("finds the part of a huge Job that it admits", async () => {
    const huge = job("huge", 2e9, { annotations: { "kueue.x-k8s.io/job-min-parallelism": "1" } });
    const { findings } = await check(given([...base, ...queues], [huge]));
    expect(findings.map(({ message }) => message)).toContain("Kueue admits it with a parallelism of 4, not 2000000000");
  });

  it("advises a snapshot only for what the input lacks", async () => {
    const topology = shared(KUEUE, "ResourceFlavor", "f", { spec: { topologyName: "racks" } });
    expect((await unchecked(base, [job("next", 1)]))[0].remedy).toContain("snapshot");
    expect((await unchecked([...base, ...queues.slice(1), topology], [job("next", 1)]))[0].remedy).toContain(
      "another way",
    );
  });
});

describe("a change to a NodePool", () => {
  const nodeClassRef = { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" };
  const pool = (more = {}) =>
    shared("karpenter.sh/v1", "NodePool", "default", {
      spec: { template: { spec: { nodeClassRef, requirements: [] } }, ...more },
    });

  it("strands a pod that waits for its node", async () => {
    const cluster = [...base, pool(), ...running(deployment("web", 1, cpu("20")), [undefined])];
    expect(await errors(cluster, [pool()])).toEqual([]);
    expect(await errors(cluster, [pool({ limits: { cpu: "8" } })])).toEqual(["no-room Deployment"]);
  });

  it("is not safe if it deletes a pool whose nodes were not drained", async () => {
    const cluster = [...base, node("c", { "karpenter.sh/nodepool": "default" }), pool()];
    const verdictOf = async (...steps) => (await simulate({ ...given(cluster), steps })).verdict;
    expect(await verdictOf("delete nodepool/default")).toBe("unknown");
    expect(await verdictOf("drain c", "delete nodepool/default")).toBe("safe");
  });
});

it("brings a workload up to the minimum of its ScaledObject, unless that is paused", async () => {
  const scaler = object("keda.sh/v1alpha1", "ScaledObject", "web", {
    spec: { scaleTargetRef: { name: "web" }, minReplicaCount: 20 },
  });
  const paused = { ...scaler, metadata: { ...scaler.metadata, annotations: { "autoscaling.keda.sh/paused": "true" } } };
  expect(await errors(base, [scaler, deployment("web", 1, cpu("3"))])).toEqual(["no-room Deployment"]);
  expect(await errors(base, [paused, deployment("web", 1, cpu("3"))])).toEqual([]);
});

it.each([
  ["its minimum", { minReplicaCount: 5 }, {}, 1, 5],
  ["its minimum, from zero", { minReplicaCount: 5 }, {}, 0, 5],
  ["zero, if it may idle", { minReplicaCount: 5, idleReplicaCount: 0 }, {}, 0, 0],
  ["its maximum", { maxReplicaCount: 2 }, {}, 3, 2],
  ["the paused count", { minReplicaCount: 5 }, { "autoscaling.keda.sh/paused-replicas": "3" }, 1, 3],
  ["nothing while paused", { minReplicaCount: 5 }, { "autoscaling.keda.sh/paused": "true" }, 1, 1],
  ["its minimum once resumed", { minReplicaCount: 5 }, { "autoscaling.keda.sh/paused": "false" }, 1, 5],
])("a live ScaledObject sets %s, also through a snapshot", async (_, spec, annotations, replicas, desired) => {
  const scaler = object("keda.sh/v1alpha1", "ScaledObject", "web", {
    spec: { scaleTargetRef: { name: "web" }, triggers: [{ metadata: { password: "hunter2" } }], ...spec },
  });
  const objects = [...base, { ...scaler, metadata: { ...scaler.metadata, annotations } }];
  const text = JSON.stringify(await snapshot(given(objects)));
  expect(text).not.toContain("hunter2");
  const anonymized = JSON.stringify(await snapshot({ ...given(objects), anonymize: true }));
  for (const word of ["keda.sh/v1alpha1", ...Object.entries(annotations).map(([key, it]) => `"${key}":"${it}"`)])
    expect(anonymized).toContain(word);
  for (const source of [{ objects }, fileWith("copy.json", text)]) {
    const report = await check({ snapshots: [source], manifests: [{ objects: [deployment("web", replicas)] }] });
    expect(report.workloads).toMatchObject([{ desired }]);
  }
});

it("counts as passed over only what is neither read nor unchecked", async () => {
  const report = await check(
    given(base, [
      object("v1", "ConfigMap", "settings"),
      object("example.com/v1", "Cache", "cache", { spec: { replicas: 3 } }),
      object("helm.cattle.io/v1", "HelmChart", "queue"),
      object("keda.sh/v1alpha1", "ScaledObject", "web"),
    ]),
  );
  expect([report.unchecked.length, report.input.passedOver]).toEqual([2, 1]);
  expect(report.input.notes).toContain("passed over 1 object of other kinds");
});

it("cannot tell whether a changed template satisfies the webhook that refused the old one", async () => {
  const [web, set] = running(deployment("web", 2), []);
  const message = 'admission webhook "policy.example.com" denied the request: no';
  const conditions = [{ type: "ReplicaFailure", status: "True", reason: "FailedCreate", message }];
  const cluster = [...base, web, { ...set, spec: { ...set.spec, replicas: 2 }, status: { conditions } }];
  expect(await unchecked(cluster, [deployment("web", 2, cpu("1"))])).toMatchObject([{ rule: "pod-refused" }]);
  expect(await unchecked(cluster, [deployment("other")])).toEqual([]);
  expect((await explain(given(cluster, [deployment("web", 2, cpu("1"))]))).workloads[0].verdict).toBe("unknown");
});

it("does not explain a workload of too many pods as one that fits", async () => {
  expect((await explain(given(base, [deployment("web", 200_000)]))).workloads[0].verdict).toBe("rejected");
});

it("fails a StatefulSet whose only pod is held by a finalizer", async () => {
  const held = pod(
    "db-0",
    { nodeName: "a" },
    {
      labels: { app: "db" },
      ownerReferences: ownedBy("apps/v1", "StatefulSet", "db"),
      finalizers: ["example.com/hold"],
      deletionTimestamp: "2025-01-01T00:00:00Z",
    },
  );
  expect(await errors([...base, workload("StatefulSet", "db", {}, { replicas: 1 }), held])).toEqual([
    "rollout-held StatefulSet",
  ]);
});

describe("a custom resource", () => {
  const reasons = async (apiVersion, kind, spec) =>
    (await unchecked(base, [object(apiVersion, kind, "x", { spec })])).map(({ reason }) => reason);

  it.each([
    ["opentelemetry.io/v1beta1", "OpenTelemetryCollector", {}, "which pods an OpenTelemetryCollector makes"],
    ["helm.toolkit.fluxcd.io/v2", "Helmrelease", {}, "a mistyped HelmRelease"],
    ["helm.tolkit.fluxcd.io/v2", "HelmRelease", {}, "a mistyped HelmRelease"],
    ["ARGOPROJ.IO/v1alpha1", "Application", {}, "a mistyped Application"],
    ["example.com/v1", "Queue", { replicas: "3" }, "which pods a Queue makes"],
    ["postgresql.cnpg.io/v1", "Cluster", { instances: "many" }, "many is not a number of pods"],
  ])("%s %s is unchecked", async (apiVersion, kind, spec, words) => {
    expect(await reasons(apiVersion, kind, spec)).toEqual([expect.stringContaining(words)]);
  });

  it.each([
    ["example.com/v1", "Backend", { sessionAffinity: { affinityType: "CLIENT_IP" } }],
    ["helm.cattle.io/v1", "HelmChartConfig", {}],
    ["source.toolkit.fluxcd.io/v1", "HelmChart", {}],
    ["app.k8s.io/v1beta1", "Application", {}],
    ["bitnami.com/v1alpha1", "SealedSecret", { encryptedData: { image: "AgB" } }],
    ["elbv2.k8s.aws/v1beta1", "TargetGroupBinding", { nodeSelector: { matchLabels: { pool: "edge" } } }],
  ])("%s %s holds up nothing", async (apiVersion, kind, spec) => {
    expect(await reasons(apiVersion, kind, spec)).toEqual([]);
  });

  it("of the cluster's own does not hold up a check of the cluster", async () => {
    const own = object("example.com/v1", "Queue", "x", { spec: { replicas: 3 } });
    expect(await unchecked([...live, own], undefined)).toEqual([]);
  });
});

it("refuses a selector that selects nothing in the cluster", async () => {
  await expect(check(given(live, undefined, { selector: "app=wbe" }))).rejects.toThrow("has the labels app=wbe");
  expect((await check(given(live, undefined, { selector: "app=system", allNamespaces: true }))).workloads).toHaveLength(
    1,
  );
});
