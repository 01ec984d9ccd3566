import { labelOf, objectId, type Path } from "../../kube/meta.js";
import type { RuntimeClass } from "../../kube/objects.js";
import { totalsOf } from "../../kube/resources.js";
import type { Draft } from "./draft.js";
import type { Problem } from "./problem.js";

export function applyRuntimeClass({ cluster, spec, owner, doubts, defaulted }: Draft): Problem[] {
  const name = spec.runtimeClassName;
  const source = name ? objectId("RuntimeClass", undefined, name) : undefined;
  const refuse = (path: Path, message: string): Problem[] => [{ by: "RuntimeClass", path, message, source }];
  const found = source ? cluster.objects.withId<RuntimeClass>(source) : undefined;
  if (name && !found) {
    if (cluster.captured("RuntimeClass"))
      return refuse(["spec", "runtimeClassName"], `there is no RuntimeClass ${name}`);
    doubts.push(`the snapshot has no RuntimeClasses, so what ${name} adds to the pod is unknown`);
    return [];
  }

  const own = totalsOf(spec.overhead);
  const fixed = totalsOf(found?.overhead?.podFixed);
  const differs = own.size !== fixed.size || [...own].some(([resource, milli]) => fixed.get(resource) !== milli);
  // An empty overhead counts as set, but a stored template has lost it.
  if (own.size > 0 ? differs : spec.overhead && !owner && !found?.overhead) {
    return refuse(["spec", "overhead"], "overhead must be left out or equal that of the pod's RuntimeClass");
  }
  if (!found) return [];
  if (fixed.size > 0) {
    spec.overhead = found.overhead!.podFixed;
    defaulted.push({ path: ["spec", "overhead"], from: source! });
  }

  const { nodeSelector = {}, tolerations = [] } = found.scheduling ?? {};
  for (const [key, value] of Object.entries(nodeSelector)) {
    const written = labelOf(spec.nodeSelector, key);
    const path = ["spec", "nodeSelector", key];
    if (written === undefined) defaulted.push({ path, from: source! });
    else if (written !== value)
      return refuse(path, `the pod selects ${key}=${written}, but RuntimeClass ${name} selects ${key}=${value}`);
    spec.nodeSelector = { ...spec.nodeSelector, [key]: value };
  }
  if (tolerations.length > 0) spec.tolerations = [...(spec.tolerations ?? []), ...tolerations];
  return [];
}
