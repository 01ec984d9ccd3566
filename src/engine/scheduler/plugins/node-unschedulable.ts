// Mirrors pkg/scheduler/framework/plugins/nodeunschedulable/node_unschedulable.go.
import { CORDON_TAINT, isTolerated } from "../../../kube/taints.js";
import type { Constraint, Plugin } from "../plugin.js";

export const notCordoned: Constraint = {
  plugin: "NodeUnschedulable",
  code: "cordoned",
  scope: "node",
  key: "",
  title: "CORDON",
  wanted: "a node that is not cordoned",
  seesLabels: [],
  check: (node) => !node.cordoned,
  observe: () => ({
    reason: "node(s) were unschedulable",
    unresolvable: true,
    lasting: false,
    found: "cordoned",
    message: "node is cordoned",
  }),
};

export const nodeUnschedulable: Plugin = {
  name: "NodeUnschedulable",
  readsOnlyNeeds: true,
  filter: ({ pod }) =>
    isTolerated(CORDON_TAINT, pod.shape.spec.tolerations) ? undefined : { constraints: [notCordoned] },
};
