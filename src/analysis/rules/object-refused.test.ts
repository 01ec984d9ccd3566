import { describe, expect, test } from "vitest";
import { daysIn, expectFindings, running, web } from "../../../test/support/scenes.js";
import { checkScene } from "../../../test/support/sketches.js";

const quota = (hard, used = {}) => ({
  kind: "ResourceQuota",
  metadata: { name: "team" },
  spec: { hard },
  status: { used },
});
const storageClass = (more = {}) => ({
  kind: "StorageClass",
  metadata: { name: "fast", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  provisioner: "disk.example.com",
  volumeBindingMode: "WaitForFirstConsumer",
  ...more,
});
const size = (storage) => ({ accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } });
const claim = (name, storage, more = {}) => ({
  kind: "PersistentVolumeClaim",
  metadata: { name },
  spec: size(storage),
  ...more,
});
const database = (storage) =>
  web(
    {},
    { kind: "StatefulSet", replicas: 3, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: size(storage) }] },
  );
const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "token" } };

describe("quotas and limits", () => {
  test("claims count together, under the class that they are given", () =>
    expectFindings(
      {
        cluster: [storageClass(), quota({ "fast.storageclass.storage.k8s.io/requests.storage": "10Gi" })],
        manifests: [claim("a", "6Gi"), claim("b", "6Gi")],
      },
      /^error object-refused PersistentVolumeClaim\/default\/b: .* allows 10Gi .*, with 6Gi in use; /,
    ));

  test("a StatefulSet stops at the first claim that is over the quota", async () => {
    const scene = { cluster: [storageClass(), quota({ "requests.storage": "25Gi" })], manifests: [database("10Gi")] };
    await expectFindings(scene, /^error pod-refused .*data-web-2 needs 10Gi.* only 2 of 3 pods/);
    expect((await checkScene(scene)).findings[0].field).toContain("volumeClaimTemplates");
  });

  test("a LimitRange bounds a claim template", () => {
    const range = {
      kind: "LimitRange",
      spec: { limits: [{ type: "PersistentVolumeClaim", max: { storage: "5Gi" } }] },
    };
    return expectFindings({ cluster: [storageClass(), range], manifests: [database("6Gi")] }, /no more than 5Gi/);
  });

  test("a full quota lets an object that exists be applied again", () =>
    expectFindings({
      cluster: [...running(["node-a", "node-b"]), quota({ "count/deployments.apps": 1 })],
      manifests: [web()],
    }));

  test("ReplicaSets of old revisions count, and the old pods stay", () =>
    expectFindings(
      {
        cluster: [
          ...running(["node-a", "node-b"]),
          quota({ "count/replicasets.apps": 3 }, { "count/replicasets.apps": 3 }),
        ],
        manifests: [web({ containers: [{ name: "web", image: "web:2" }] })],
      },
      /^error pod-refused .*3 count\/replicasets.apps, with 3 in use; /,
    ));

  test("a Secret under a full quota may be one of those in use", async () => {
    const full = await checkScene({ cluster: [quota({ secrets: 2 }, { secrets: 2 })], manifests: [secret] });
    expect([full.findings, full.unchecked.map(({ object }) => object)]).toEqual([[], ["Secret/default/token"]]);
    expect(
      (await checkScene({ cluster: [quota({ secrets: 3 }, { secrets: 2 })], manifests: [secret] })).unchecked,
    ).toEqual([]);
  });

  test("a claim grows only if its class allows that", async () => {
    const bound = claim("a", "1Gi", { status: { phase: "Bound" } });
    Object.assign(bound.spec, { storageClassName: "fast", volumeName: "disk" });
    const manifests = [claim("a", "2Gi")];
    await expectFindings({ cluster: [storageClass(), bound], manifests }, /does not set allowVolumeExpansion/);
    await expectFindings({ cluster: [storageClass({ allowVolumeExpansion: true }), bound], manifests });
  });
});

describe("an admission policy", () => {
  const policy = (resource, expression, spec = {}, binding = {}) => [
    {
      kind: "ValidatingAdmissionPolicy",
      metadata: { name: "rule" },
      spec: {
        matchConstraints: {
          resourceRules: [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: [resource] }],
        },
        validations: [{ expression }],
        ...spec,
      },
    },
    { kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: "rule", validationActions: ["Deny"], ...binding } },
  ];
  const params = { paramKind: { apiVersion: "v1", kind: "ConfigMap" } };
  const byLabel = { matchResources: { namespaceSelector: { matchLabels: { tier: "prod" } } } };

  test.each([
    ["refused", policy("deployments", "object.spec.replicas > 2")],
    ["refused", policy("pods", "object.metadata.labels['team'] != ''")],
    ["refused", policy("pods", "request.userInfo.username.endsWith(':job-controller')")],
    ["passed", policy("pods", "object.metadata.labels['team'] != ''", { failurePolicy: "Ignore" })],
    ["passed", policy("pods", "false", {}, { validationActions: ["Warn", "Audit"] })],
    [
      "passed",
      policy("pods", "object.spec.containers.all(c, c.imagePullPolicy == 'IfNotPresent' && !has(c.resources.limits))"),
    ],
    ["passed", policy("deployments", "request.userInfo.username == 'admin' || object.spec.replicas < 5")],
    ["passed", policy("deployments", "true", {}, byLabel)],
    ["unchecked", policy("deployments", "false", {}, byLabel)],
    ["unchecked", policy("deployments", "request.userInfo.username == 'admin'")],
    ["unchecked", policy("pods", "authorizer.group('').resource('pods').check('create').allowed()")],
    ["unchecked", policy("pods", "params.data.open == 'yes'", params, { paramRef: { name: "settings" } })],
    ["unchecked", policy("pods", "variables.a", { variables: [{ name: "a", expression: "variables.a" }] })],
  ])("%#: the Deployment is %s", async (expected, cluster) => {
    const { findings, unchecked } = await checkScene({ cluster, manifests: [web()] });
    const errors = findings.filter(({ severity }) => severity === "error");
    expect([...errors.map(() => "refused"), ...unchecked.map(() => "unchecked")].join() || "passed").toBe(expected);
    for (const it of [...errors, ...unchecked]) expect(JSON.stringify(it)).toContain("ValidatingAdmissionPolicy rule");
  });

  test.each([
    [1, []],
    [3, ["pod-refused"]],
  ])("made on day %i, against pods that were admitted on day 2, gives %j", async (day, rules) => {
    const since = (it, days) => ({
      ...it,
      metadata: { ...it.metadata, generation: 1, creationTimestamp: daysIn(days) },
    });
    const cluster = [
      ...running(["node-a", "node-b"]).map((it) => since(it, 2)),
      ...policy("pods", "'team' in object.metadata.labels").map((it) => since(it, day)),
    ];
    expect((await checkScene({ cluster, manifests: [web()] })).findings.map(({ rule }) => rule)).toEqual(rules);
  });
});
