import { expect, test } from "vitest";
import { deployment, given, node, object, pod } from "../../test/support/objects.js";
import { check } from "./index.js";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const terms = { nodeSelectorTerms: [{ matchExpressions: [{ key: "pool" }] }] };

test.each([
  ["spec.taints[0].key", node("b", {}, { taints: [{ effect: "NoSchedule" }] })],
  [`${REQUIRED}[0].topologyKey`, pod("shell", { affinity: { podAntiAffinity: { [REQUIRED]: [{}] } } })],
  ["matchExpressions[0].operator", deployment("web", 1, { affinity: { nodeAffinity: { [REQUIRED]: terms } } })],
  [
    "spec.ingress[0].from[0].podSelector.matchExpressions[0].key",
    object("networking.k8s.io/v1", "NetworkPolicy", "p", {
      spec: { ingress: [{ from: [{ podSelector: { matchExpressions: [{}] } }] }] },
    }),
  ],
])("a dump without %s is refused by that name", async (field, broken) => {
  await expect(check(given([node("a"), broken]))).rejects.toThrow(`${field} is missing`);
});

test.each([
  ["a pod without a spec", object("v1", "Pod", "shell")],
  [
    "a Rollout whose containers are no list",
    object("argoproj.io/v1alpha1", "Rollout", "canary", { spec: { template: { spec: { containers: {} } } } }),
  ],
  [
    "a NodePool with a taint that has no key",
    object("karpenter.sh/v1", "NodePool", "p", {
      spec: { template: { spec: { taints: [{ effect: "NoSchedule" }] } } },
    }),
  ],
])("%s does not stop the check of the rest", async (_, odd) => {
  const { workloads } = await check(given([node("a", {}, { pods: "2" }), deployment("web", 3), odd]));
  expect(workloads).toContainEqual(expect.objectContaining({ workload: "Deployment/default/web", desired: 3 }));
});

test("a Rollout with a mistyped template field is refused by that name", async () => {
  const template = { spec: { containers: [{ name: "app", image: "app" }], tolerations: {} } };
  const rollout = object("argoproj.io/v1alpha1", "Rollout", "canary", { spec: { template } });
  await expect(check(given([node("a"), rollout]))).rejects.toThrow(/Rollout "canary".*spec.template.spec.tolerations/);
});
