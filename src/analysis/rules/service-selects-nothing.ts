import { formatLabels, idOf, labelOf } from "../../kube/meta.js";
import { selectorOf, type NetworkService } from "../../kube/network.js";
import { requirementsOfLabels, selects } from "../../kube/selector.js";
import type { CheckContext } from "./shared/context.js";
import type { Violation } from "../finding.js";
import type { Rule } from "./shared/rule.js";
import { NetworkChange, safeOrder, type Relabelling } from "./shared/network-change.js";
import { selectingObjects } from "../network/selecting.js";
import { displayId } from "../wording.js";
import { hasPods } from "../network/backends.js";
import { leftServices } from "./shared/left-services.js";

/** The Services that selected a pod which the change removes or relabels. */
function abandoned(context: CheckContext): Map<NetworkService, Relabelling | undefined> {
  const { cluster, change } = context;
  const services = new Map<NetworkService, Relabelling | undefined>();
  for (const service of leftServices(context)) services.set(service, undefined);
  for (const relabelling of [...NetworkChange.of(context).relabellings.values()].flat()) {
    const { id, namespace, before } = relabelling;
    if (change?.histories.get(id)?.removedShapes.length || id.startsWith("Pod/"))
      for (const service of selectingObjects(cluster, "Service", namespace, before)) services.set(service, relabelling);
  }
  return services;
}

function check(
  context: CheckContext,
  service: NetworkService,
  lost: ReturnType<typeof abandoned>,
): Violation | undefined {
  const { cluster, hasCluster } = context;
  const { namespace = "", name } = service.metadata;
  const selector = selectorOf(service);
  const change = NetworkChange.of(context);
  if (!selector) return undefined;
  const wanted = requirementsOfLabels(selector);
  if (hasPods(cluster, namespace, wanted)) return undefined;
  const backends = change.backendsIn(namespace);
  if (backends.matching(wanted).length > 0) return undefined;

  const earlier = change.earlier.get(idOf(service));
  const before = earlier && selectorOf(earlier);
  const hadSelector = before && requirementsOfLabels(before);
  const emptied =
    !change.created.has(idOf(service)) &&
    (lost.has(service) ||
      cluster.pods.matching(namespace, hadSelector).some((pod) => !pod.simulated) ||
      (change.relabellings.get(namespace) ?? []).some((it) => selects(hadSelector, it.before)));
  const relabelling = lost.get(service);
  const likely = backends.likely(name, selector);
  // An operator makes pods from objects that berth cannot read, and without the cluster's pods it sees only the manifests.
  const unsure = !emptied && !likely?.repair && (change.isOperated(namespace) || !hasCluster);
  if (unsure && !hasCluster) return undefined;
  const meant = relabelling ? { id: relabelling.id, labels: relabelling.after } : unsure ? undefined : likely;
  const wrongKey = meant && Object.keys(selector).find((key) => labelOf(meant.labels, key) !== selector[key]);
  return {
    severity: emptied ? "error" : unsure ? "info" : "warning",
    object: idOf(service),
    message: `no pod in ${namespace} has ${formatLabels(selector)}`,
    details: [
      ...(meant ? [`${displayId(meant.id, namespace)} labels its pods ${formatLabels(meant.labels)}`] : []),
      emptied
        ? "it has endpoints now, and this change takes them all away"
        : unsure
          ? "an operator may yet create the pods"
          : "the Service has no endpoints",
      ...(relabelling && emptied ? [safeOrder(relabelling)] : []),
    ],
    path: ["spec", "selector", ...(wrongKey ? [wrongKey] : [])],
    repairs: likely?.repair && [likely.repair],
  };
}

export default {
  id: "service-selects-nothing",
  offline: true,
  *check(context) {
    // A change of labels can also empty a Service that is not among the manifests.
    const lost = abandoned(context);
    const own = new Set(context.objectsToCheck<NetworkService>("Service"));
    for (const service of new Set([...own, ...lost.keys()])) {
      const report = check(context, service, lost);
      if (report && (report.severity === "error" || own.has(service))) yield report;
    }
  },
} satisfies Rule;
