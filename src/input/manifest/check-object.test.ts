import { describe, expect, test } from "vitest";
import { parseManifests, sourceFile } from "./parse.js";

const problems = (text: string) => parseManifests(sourceFile("a.yaml", text)).manifests[0]!.problems;
const deployment = (spec: string) => problems(`apiVersion: apps/v1\nkind: Deployment\nspec: {${spec}}`);
const podSpec = (spec: string) => problems(`apiVersion: v1\nkind: Pod\nspec: {${spec}}`);
const ofKind = (apiVersion: string, kind: string) => problems(`apiVersion: ${apiVersion}\nkind: ${kind}`);

describe("an unknown field", () => {
  test.each([
    ["nodeselector: {a: b}", "nodeSelector"],
    ["node_selector: {a: b}", "nodeSelector"],
    ["toleration: []", "tolerations"],
    ["containers: [{resoruces: {}}]", "resources"],
  ])("%s is taken for %s", (spec, renameTo) => {
    expect(podSpec(spec)).toMatchObject([{ kind: "unknown-field", hint: `did you mean "${renameTo}"?`, renameTo }]);
  });

  test.each([
    ["template: {spec: {containers: [{tolerations: [{key: a}]}]}}", "spec.template.spec.tolerations"],
    ["nodeSelector: {a: b}, template: {spec: {}}", "spec.template.spec.nodeSelector"],
    ["template: {spec: {nodeAffinity: {}}}", "spec.template.spec.affinity.nodeAffinity"],
    ["template: {spec: {containers: [{limits: {cpu: 1}}]}}", "spec.template.spec.containers.0.resources.limits"],
    ["template: {spec: {replicas: 2}}", "spec.replicas"],
    ["selector: {app: web}", "spec.selector.matchLabels.app"],
  ])("in %s belongs at %s", (spec, to) => {
    expect(deployment(spec).map((problem) => problem.moveTo?.join("."))).toEqual([to]);
  });

  test("is not moved when two places could take it", () => {
    const [problem] = podSpec("env: [{name: a}], containers: [{}, {}]");
    expect(problem).toEqual({
      kind: "unknown-field",
      path: ["spec", "env"],
      message: 'unknown field "spec.env"',
      hint: "it belongs in spec.containers[0] or in spec.containers[1]",
    });
  });

  test("says from which release it is known", () => {
    expect(podSpec("schedulingGroup: {}")).toMatchObject([{ kind: "unknown-field", since: "1.36" }]);
  });

  test("is not renamed onto a field that is set", () => {
    expect(podSpec("nodeName: a, nodename: b")[0]).not.toHaveProperty("renameTo");
  });

  test("is found in the pod template of a Rollout", () => {
    const text = "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nspec: {steps: 1, template: {spec: {nodename: a}}}";
    expect(problems(text)).toMatchObject([{ path: ["spec", "template", "spec", "nodename"], renameTo: "nodeName" }]);
  });
});

describe("a wrong type", () => {
  test.each<[string, string, unknown]>([
    ["nodeSelector: {a: yes}", "spec.nodeSelector.a must be a string, not a boolean", "yes"],
    ["nodeSelector: {a: 1.10}", "spec.nodeSelector.a must be a string, not a number", "1.10"],
    ["priority: '5'", "spec.priority must be a whole number, not a string", 5],
    ["priority: 3000000000", "spec.priority must be a 32-bit whole number, not 3000000000", undefined],
    ["tolerations: {key: a}", "spec.tolerations must be a list, not a mapping", [{ key: "a" }]],
    ["nodeSelector: [{a: b}]", "spec.nodeSelector must be a mapping, not a list", { a: "b" }],
  ])("%s", (spec, message, setTo) => {
    expect(podSpec(spec).map((problem) => [problem.kind, problem.message, problem.setTo])).toEqual([
      ["wrong-type", message, setTo],
    ]);
  });

  test("is not found in a number for a quantity or a name for a port", () => {
    expect(
      podSpec("containers: [{resources: {limits: {cpu: 0.5}}, livenessProbe: {tcpSocket: {port: http}}}]"),
    ).toEqual([]);
  });
});

describe("a duplicate key", () => {
  test("names the line that loses", () => {
    expect(problems("apiVersion: v1\nkind: Pod\nspec:\n  nodeName: a\n  nodeName: b")).toMatchObject([
      { kind: "duplicate-key", path: ["spec", "nodeName"], hint: expect.stringContaining("line 4") },
    ]);
  });

  test("is one problem when two objects run together", () => {
    const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n";
    expect(problems(pod + pod)).toMatchObject([{ hint: expect.stringContaining('"---" line is probably missing') }]);
  });
});

describe("a kind", () => {
  test.each([
    ["apps/v1", "Deploymnet", "kind", "Deployment"],
    ["v1", "service", "kind", "Service"],
    ["v1", "Deployment", "apiVersion", "apps/v1"],
    ["app/v1", "Deployment", "apiVersion", "apps/v1"],
    ["extensions/v1beta1", "Ingress", "apiVersion", "networking.k8s.io/v1"],
    ["autoscaling/v2beta2", "HorizontalPodAutoscaler", "apiVersion", "autoscaling/v2"],
  ])("%s %s is corrected", (apiVersion, kind, field, setTo) => {
    expect(ofKind(apiVersion, kind)).toMatchObject([{ kind: "unknown-kind", path: [field], setTo }]);
  });

  test.each([
    ["serving.knative.dev/v1", "Service"],
    ["projectcalico.org/v3", "NetworkPolicy"],
    ["apps.kruise.io/v1beta1", "StatefulSet"],
    ["scheduling.k8s.io/v1alpha1", "Workload"],
    ["admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy"],
  ])("%s %s may be custom or newer", (apiVersion, kind) => expect(ofKind(apiVersion, kind)).toEqual([]));

  test("or an apiVersion that is missing is a problem, not a reason to pass the object over", () => {
    expect(problems("apiVersion: apps/v1\nmetadata: {name: a}")[0]!.message).toBe("kind is not set");
    expect(problems("kind: Deployment\nmetadata: {name: a}")[0]!.message).toBe("apiVersion is not set");
  });
});
