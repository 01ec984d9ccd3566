import { isSketch } from "../../engine/controllers/operators/stand-in.js";
import { workloadIdOf } from "../../engine/cluster/ownership.js";
import type { PodShape } from "../../engine/cluster/pod-shape.js";
import { idOf } from "../../kube/meta.js";
import type { Service, ServicePort } from "../../kube/objects.js";
import { isSidecar, type ContainerPort } from "../../kube/pod-spec.js";
import { requirementsOfLabels, selects } from "../../kube/selector.js";
import type { CheckContext } from "./shared/context.js";
import type { Violation } from "../finding.js";
import type { Rule } from "./shared/rule.js";
import { showsIntent, wordLikeness } from "../explain/near-miss.js";
import type { Repair } from "../repair.js";
import { displayId, listOf } from "../wording.js";
import { leftServices } from "./shared/left-services.js";

function portsOf({ spec }: PodShape): ContainerPort[] {
  return [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)].flatMap(({ ports = [] }) => ports);
}

function declares(shape: PodShape, { targetPort, protocol = "TCP" }: ServicePort): boolean {
  return portsOf(shape).some((port) => port.name === targetPort && (port.protocol ?? "TCP") === protocol);
}

function repairsFor(service: Service, index: number, offered: ContainerPort[]): Repair[] {
  const ports = service.spec!.ports!;
  const { targetPort, protocol = "TCP" } = ports[index]!;
  const free = offered.filter(
    (port) =>
      (port.protocol ?? "TCP") === protocol &&
      !ports.some((it) => it.targetPort === (port.name ?? port.containerPort) || it.targetPort === port.containerPort),
  );
  const near = free.filter(({ name }) => name && wordLikeness(String(targetPort), name));
  const values = [...new Set((near.length > 0 ? near : free).map(({ name, containerPort }) => name ?? containerPort))];
  return (values.length === 1 ? values : []).map((value) => ({
    description: `change targetPort to ${value}`,
    safe: showsIntent(wordLikeness(String(targetPort), String(value))),
    edits: [{ op: "set", path: ["spec", "ports", index, "targetPort"], value }],
  }));
}

function* check({ cluster, events, applied }: CheckContext, service: Service, isOwn: boolean): Iterable<Violation> {
  const { selector = {}, ports = [] } = service.spec ?? {};
  if (Object.keys(selector).length === 0 || !ports.some(({ targetPort }) => typeof targetPort === "string")) return;
  const namespace = service.metadata.namespace!;
  const requirements = requirementsOfLabels(selector);
  const pods = cluster.pods
    .shapesMatching(namespace, requirements)
    .flatMap((shape) => cluster.pods.firstActive(shape) ?? []);
  for (const [index, port] of ports.entries()) {
    if (
      typeof port.targetPort !== "string" ||
      !port.targetPort ||
      pods.length === 0 ||
      pods.some(({ shape }) => declares(shape, port) || isSketch(cluster, shape))
    )
      continue;
    const former = events.filter(
      ({ type, pod }) =>
        type === "removed" &&
        pod.shape.namespace === namespace &&
        selects(requirements, pod.shape.labels) &&
        declares(pod.shape, port),
    );
    if (!isOwn && former.length === 0) continue;
    const before = (applied.find(({ id }) => id === idOf(service))?.live as Service | undefined)?.spec?.ports?.find(
      (it) => it.port === port.port,
    );
    const worked =
      former.length > 0 ||
      (before && (typeof before.targetPort !== "string" || pods.some(({ shape }) => declares(shape, before))));
    const offered = pods.flatMap(({ shape }) => portsOf(shape));
    const shown = offered.map(
      ({ name, containerPort, protocol = "TCP" }) => `${name ?? "an unnamed port"} (${containerPort}/${protocol})`,
    );
    const owner = workloadIdOf(cluster, pods[0]!);
    const found = {
      severity: worked ? "error" : "warning",
      message: `no selected container declares the targetPort ${port.targetPort}${port.protocol && port.protocol !== "TCP" ? ` for ${port.protocol}` : ""}`,
      details: [
        `${displayId(owner, namespace)} declares ${listOf([...new Set(shown)]) || "no ports"}`,
        `port ${port.port} of ${displayId(idOf(service), namespace)} ${worked ? "loses its" : "has no"} endpoints, even with ready pods`,
      ],
    } satisfies Partial<Violation>;
    yield isOwn
      ? {
          ...found,
          object: idOf(service),
          path: ["spec", "ports", index, "targetPort"],
          part: "value",
          repairs: repairsFor(service, index, offered),
        }
      : { ...found, object: former[0]!.workloadId, path: ["spec", "template", "spec", "containers", 0, "ports"] };
  }
}

export default {
  id: "target-port-not-declared",
  offline: true,
  *check(context) {
    const own = new Set(context.objectsToCheck<Service>("Service"));
    // A renamed container port also breaks a Service that is not among the manifests.
    for (const service of new Set([...own, ...leftServices(context)])) yield* check(context, service, own.has(service));
  },
} satisfies Rule;
