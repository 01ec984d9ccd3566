import { idOf, timeOf, valueAt } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import { CORDON_TAINT } from "../../kube/taints.js";
import { ageOf, DAY, formatAge } from "./shared/age.js";
import { isControlPlaneTaint } from "./shared/node-sets.js";
import type { Rule } from "./shared/rule.js";
import { plural } from "../wording.js";
import { belongsToItsNode } from "../../kube/workload-kinds/index.js";

const LEAVING = /^(ToBeDeletedByClusterAutoscaler$|karpenter\.sh\/disrupt)/;

function cordonedAt({ spec, metadata }: NodeObject): number | undefined {
  const writer = metadata.managedFields?.find(({ fieldsV1 }) => valueAt(fieldsV1, ["f:spec", "f:unschedulable"]));
  return timeOf(spec?.taints?.find(({ key }) => key === CORDON_TAINT.key)?.timeAdded) ?? timeOf(writer?.time);
}

export default {
  id: "forgotten-cordon",
  *check(context) {
    for (const object of context.objectsToCheck<NodeObject>("Node")) {
      const node = context.cluster.node(object.metadata.name)!;
      const isLeaving = object.metadata.deletionTimestamp ?? node.taints.some(({ key }) => LEAVING.test(key));
      // Some installers cordon control-plane nodes permanently.
      if (
        !node.cordoned ||
        !node.ready ||
        isLeaving ||
        Object.keys(node.labels).some((key) => isControlPlaneTaint({ key }))
      )
        continue;
      const age = ageOf(context, cordonedAt(object));
      if (age !== undefined && age < DAY) continue;
      const pods = node.pods.filter(({ shape }) => !belongsToItsNode(shape.owner));
      yield {
        severity: age === undefined ? "info" : "warning",
        object: idOf(object),
        message: `${node.name} is ready, but ${age === undefined ? "cordoned" : `has been cordoned for ${formatAge(age)}`}`,
        details: [
          pods.length > 0
            ? `it takes no new pods, and still runs ${plural(pods.length, "pod")}`
            : "it takes no new pods",
        ],
        path: ["spec", "unschedulable"],
        repairs: [{ description: `uncordon ${node.name}`, safe: false, kubectl: ["uncordon", node.name] }],
      };
    }
  },
} satisfies Rule;
