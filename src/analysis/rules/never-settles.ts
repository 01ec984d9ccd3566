import { ownerIdOf } from "../../engine/cluster/object-store.js";
import type { Rule } from "../check/rule.js";

export default {
  id: "never-settles",
  *check({ simulation, subjects, cluster }) {
    const restless = new Set(
      [...simulation.looping].flatMap((id) => {
        const object = cluster.objects.withId(id);
        return [id, object && ownerIdOf(object)];
      }),
    );
    for (const subject of subjects.filter(({ workload }) => restless.has(workload.id))) {
      yield subject.report({
        severity: "error",
        message: "a loop that never settles: its controller deletes and creates the same pods for ever",
        details: ["berth stopped the controller, so the counts show one moment of the loop"],
      });
    }
  },
} satisfies Rule;
