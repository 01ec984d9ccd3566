import type { Cluster } from "../../engine/cluster/cluster.js";
import { workloadIdOf } from "../../engine/cluster/ownership.js";
import { isFinished } from "../../engine/cluster/pod.js";
import { workloadOf } from "../../engine/controllers/workload.js";
import { formatLabels, idOf, labelOf, type Labels } from "../../engine/kube/meta.js";
import type { Service } from "../../engine/kube/objects.js";
import { requirementsOfLabels, selects } from "../../engine/kube/selector.js";
import { WORKLOAD_KINDS } from "../../engine/kube/workloads.js";
import type { CheckContext } from "../check/context.js";
import type { Report } from "../check/finding.js";
import type { Rule } from "../check/rule.js";
import { likelyBackend, type Backend } from "../network/likely-backend.js";
import { isWellFormed } from "../submitted.js";
import { displayId } from "../wording.js";

/** Templates count beside pods: a workload that is scaled to zero, or refused, is another rule's business. */
function backendsIn(cluster: Cluster, namespace: string, { applied }: CheckContext): Backend[] {
  const refused = applied.filter(
    ({ object }) => object.metadata.namespace === namespace && !cluster.objects.withId(idOf(object)),
  );
  const objects = [
    ...WORKLOAD_KINDS.flatMap((kind) => cluster.objects.list(kind, namespace)),
    ...refused.map(({ object }) => object),
  ];
  const templates = objects
    .filter(
      ({ kind, metadata }) =>
        WORKLOAD_KINDS.includes(kind) && !metadata.ownerReferences?.some((it) => WORKLOAD_KINDS.includes(it.kind)),
    )
    .map((object) => ({ id: idOf(object), labels: workloadOf(object).template?.metadata?.labels ?? {} }));
  const pods = cluster.pods.shapesMatching(namespace, []).flatMap((shape) => {
    const pod = [...cluster.pods.ofShape(shape)].find((it) => !isFinished(it));
    return pod ? [{ id: workloadIdOf(cluster, pod), labels: shape.labels }] : [];
  });
  return [...templates, ...pods];
}

function check(context: CheckContext, service: Service, selector: Labels): Report | undefined {
  const { cluster, events, applied, submitted = [] } = context;
  const { namespace = "", name } = service.metadata;
  const requirements = requirementsOfLabels(selector);
  if (cluster.pods.matching(namespace, requirements).some((pod) => !isFinished(pod))) return undefined;
  const backends = backendsIn(cluster, namespace, context);
  const unreadable = submitted.filter((it) => !isWellFormed(it) && it.object.metadata.namespace === namespace);
  const intended = [
    ...backends.map(({ labels }) => labels),
    ...unreadable.map(({ object }) => workloadOf(object).template?.metadata?.labels),
  ];
  if (intended.some((labels) => selects(requirements, labels))) return undefined;

  const before = (applied.find(({ id }) => id === idOf(service))?.live as Service | undefined)?.spec?.selector;
  const lostPods = events.some(
    ({ type, pod }) =>
      type === "removed" &&
      pod.shape.namespace === namespace &&
      selects(requirementsOfLabels(before ?? selector), pod.shape.labels),
  );
  const hadPods =
    before !== undefined &&
    cluster.pods.matching(namespace, requirementsOfLabels(before)).some((pod) => !pod.simulated);
  const emptied = lostPods || hadPods;
  const likely = likelyBackend(name, selector, backends);
  // An operator makes pods from objects that berth cannot read, and without the cluster's pods it sees only the manifests.
  const operated = submitted.some(
    ({ object }) =>
      object.apiVersion.includes(".") &&
      !/\.k8s\.io\//.test(object.apiVersion) &&
      object.metadata.namespace === namespace,
  );
  const unsure = !emptied && !likely?.repair && (operated || !context.hasCluster);
  if (unsure && !context.hasCluster) return undefined;
  const wrongKey = Object.keys(selector).find((key) => labelOf(likely?.labels, key) !== selector[key]);
  return {
    severity: emptied ? "error" : unsure ? "info" : "warning",
    object: idOf(service),
    message: `no pod in ${namespace} has ${formatLabels(selector)}`,
    details: [
      ...(likely && !unsure
        ? [`${displayId(likely.id, namespace)} labels its pods ${formatLabels(likely.labels)}`]
        : []),
      emptied
        ? "it has endpoints now, and this change takes them all away"
        : unsure
          ? "an operator may yet create the pods"
          : "the Service has no endpoints",
    ],
    path: ["spec", "selector", ...(likely && wrongKey ? [wrongKey] : [])],
    repairs: likely?.repair && [likely.repair],
  };
}

export default {
  id: "service-selects-nothing",
  offline: true,
  *check(context) {
    const { cluster, events } = context;
    // A change of labels can also empty a Service that is not among the manifests.
    const namespaces = new Set(events.filter(({ type }) => type === "removed").map(({ pod }) => pod.shape.namespace));
    const own = context.objectsToCheck<Service>("Service");
    for (const service of new Set([
      ...own,
      ...[...namespaces].flatMap((namespace) => cluster.objects.list<Service>("Service", namespace)),
    ])) {
      const { selector = {}, type } = service.spec ?? {};
      const report = Object.keys(selector).length > 0 && type !== "ExternalName" && check(context, service, selector);
      if (report && (report.severity === "error" || own.includes(service))) yield report;
    }
  },
} satisfies Rule;
