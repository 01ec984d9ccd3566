import type { Labels } from "../../kube/meta.js";
import type { Service } from "../../kube/objects.js";
import { NONE } from "../../util/those.js";
import type { Cluster } from "./cluster.js";
import { requirementsOfLabels, selects } from "../../kube/selector.js";

/** A namespace's Services, by the key and then the value of one label that each selects. */
type ByLabel = Map<string, Map<string, Service[]>>;

/** Takes the label that the fewest Services have selected so far, since many share one such as the release's name. */
function byLabel(services: Iterable<Service>): ByLabel {
  const index: ByLabel = new Map();
  for (const service of services) {
    const lists = Object.entries(service.spec?.selector ?? {}).map(([key, value]) => {
      const byValue = index.get(key) ?? index.set(key, new Map()).get(key)!;
      return byValue.get(value) ?? byValue.set(value, []).get(value)!;
    });
    if (lists.length > 0) lists.reduce((a, b) => (b.length < a.length ? b : a)).push(service);
  }
  return index;
}

const newIndexes = (): Map<string, ByLabel> => new Map();

/** The Services whose selector matches a pod with these labels, without a scan of the namespace. */
export function servicesSelecting(cluster: Cluster, namespace: string, labels: Labels): Service[] {
  const indexes = cluster.derived(newIndexes, ["Service"]);
  let index = indexes.get(namespace);
  if (!index) indexes.set(namespace, (index = byLabel(cluster.objects.list("Service", namespace))));
  const found: Service[] = [];
  for (const key in labels)
    for (const service of index.get(key)?.get(labels[key]!) ?? NONE)
      if (selects(requirementsOfLabels(service.spec!.selector), labels)) found.push(service);
  return found;
}
