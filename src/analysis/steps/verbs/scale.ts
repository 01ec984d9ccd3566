import { MAX_REPLICAS } from "../../../engine/controllers/controller.js";
import { scalerOf, withinBounds } from "../../../engine/controllers/pod-autoscaler.js";
import { operatorChanges } from "../../../engine/controllers/operators/apply-operated.js";
import { idOf, valueAt, withValueAt } from "../../../kube/meta.js";
import { kindsWith } from "../../../kube/workload-kinds/index.js";
import { replicasPathOf } from "../../../kube/workload-kinds/custom-resources.js";
import { OPERATOR_FORMS } from "../../../kube/workload-kinds/operators/index.js";
import { UsageError } from "../../../util/usage-error.js";
import { plural } from "../../wording.js";
import { groupsOf, chosen, needed, FILE_FLAGS } from "../operands.js";
import { defineVerb, workloadsOf, shownWorkloads } from "./verb.js";

const SCALABLE_KINDS = [...kindsWith("scalable"), ...OPERATOR_FORMS.filter((it) => it.scales).map((it) => it.kind)];

export default defineVerb({
  id: "scale",
  usage: "scale TYPE/NAME --replicas=N",
  help: "set a workload's replicas",
  flags: `${FILE_FLAGS} all replicas= current-replicas= timeout=`,
  parse: (flags) => ({
    replicas: needed(flags.count("replicas", 0, MAX_REPLICAS), "scale needs --replicas=COUNT"),
    currentReplicas: flags.count("current-replicas", 0, MAX_REPLICAS),
    groups: chosen(flags, groupsOf(flags.operands)),
  }),
  run(simulator, step) {
    const { replicas, currentReplicas } = step;
    const objects = workloadsOf(simulator, step, SCALABLE_KINDS, "scaled");
    const notes: string[] = [];
    for (const object of objects) {
      const path = replicasPathOf(object);
      const present = Number(valueAt(object, path) ?? 1);
      if ((currentReplicas ?? present) !== present)
        throw new UsageError(
          `${shownWorkloads([object], step)} has ${plural(present, "replica")}, not ${currentReplicas}`,
        );
      const autoscaler = scalerOf(simulator.cluster, idOf(object));
      const scaled = withinBounds(withValueAt(object, path, replicas), autoscaler);
      const following = operatorChanges(simulator.cluster, scaled, object);
      for (const change of [{ type: "put", object: scaled } as const, ...following]) simulator.apply(change);
      if (autoscaler && replicas > 0)
        notes.push(
          `the autoscaler ${autoscaler.metadata.name} will set the replicas of ${shownWorkloads([object], step)} again`,
        );
    }
    return { summary: `scales ${shownWorkloads(objects, step)} to ${replicas}`, notes };
  },
});
