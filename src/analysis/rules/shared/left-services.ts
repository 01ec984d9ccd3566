import { servicesSelecting } from "../../../engine/cluster/services.js";
import type { Service } from "../../../kube/objects.js";
import type { CheckContext } from "./context.js";

const known = new WeakMap<CheckContext, ReadonlySet<Service>>();

/** The Services that selected a kind of pod of which the steps have left none. Only those can have lost something. */
export function leftServices(context: CheckContext): ReadonlySet<Service> {
  if (known.has(context)) return known.get(context)!;
  const { cluster, change } = context;
  const services = new Set<Service>();
  for (const { removedShapes } of change?.histories.values() ?? [])
    for (const shape of removedShapes)
      if (!cluster.pods.groupOf(shape)?.active)
        for (const service of servicesSelecting(cluster, shape.namespace, shape.labels)) services.add(service);
  known.set(context, services);
  return services;
}
