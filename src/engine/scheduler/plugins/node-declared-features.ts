// Mirrors pkg/scheduler/framework/plugins/nodedeclaredfeatures/nodedeclaredfeatures.go.
import { valueAt, type Path } from "../../../kube/meta.js";
import { containersOf, type PodSpec } from "../../../kube/pod-spec.js";
import type { Constraint, Plugin } from "../plugin.js";

const NAME = "NodeDeclaredFeatures";

/** Each feature that a kubelet must declare, and the field of a pod that needs it. */
const NEEDED_BY: Record<string, (spec: PodSpec) => Path | undefined> = {
  RestartAllContainersOnContainerExits(spec) {
    const restarting = containersOf(spec).find(({ container }) => {
      const rules = valueAt(container, ["restartPolicyRules"]) as { action?: string }[] | undefined;
      return rules?.some(({ action }) => action === "RestartAllContainers");
    });
    return restarting && [...restarting.path, "restartPolicyRules"];
  },
  UserNamespacesHostNetworkSupport: (spec) =>
    spec.hostNetwork && valueAt(spec, ["hostUsers"]) === false ? ["spec", "hostUsers"] : undefined,
};

const DECLARED = ["status", "declaredFeatures"];

function featureConstraint(feature: string, path: Path): Constraint {
  return {
    plugin: NAME,
    code: "feature-not-declared",
    scope: "node",
    title: "FEATURE",
    wanted: `a kubelet with the feature ${feature}`,
    path,
    check: (node) => (valueAt(node.object, DECLARED) as string[] | undefined)?.includes(feature) ?? false,
    observe: () => ({
      reason: "node(s) didn't match Pod's required features",
      unresolvable: true,
      lasting: true,
      found: "not declared",
      message: `pod needs the feature ${feature}; the node's kubelet does not declare it`,
    }),
  };
}

export const nodeDeclaredFeatures: Plugin = {
  name: NAME,
  readsOnlyNeeds: true,
  filter: ({ pod }) => ({
    constraints: Object.entries(NEEDED_BY).flatMap(([feature, fieldOf]) => {
      const path = fieldOf(pod.shape.spec);
      return path ? [featureConstraint(feature, path)] : [];
    }),
  }),
};
