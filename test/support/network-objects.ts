import { trace } from "../../src/api/trace.js";
import { containers, given, node, object, pod } from "./objects.js";

const ZONE = "topology.kubernetes.io/zone";

export const NODES = [node("n1", { [ZONE]: "a" }), node("n2", { [ZONE]: "a" }), node("n3", { [ZONE]: "b" })];

/** Running and ready on n1, with the port `http` on 8080. */
export function served(
  name,
  ip,
  { labels = { app: name.replace(/-\d+$/, "") }, namespace = "default", status = {}, metadata = {}, ...spec } = {},
) {
  const ports = [{ name: "http", containerPort: 8080 }];
  const made = pod(
    name,
    { nodeName: "n1", containers: containers({}, { ports }), ...spec },
    { labels, namespace, ...metadata },
  );
  return {
    ...made,
    status: { ...made.status, podIPs: ip ? [ip].flat().map((it) => ({ ip: it })) : undefined, ...status },
  };
}

export const UNREADY = { conditions: [{ type: "Ready", status: "False" }] };

export function service(name, spec = {}, namespace = "default") {
  return object(
    "v1",
    "Service",
    name,
    { spec: { selector: { app: name }, ports: [{ port: 80, targetPort: "http" }], ...spec } },
    namespace,
  );
}

export function policy(name, spec = {}, namespace = "default") {
  return object("networking.k8s.io/v1", "NetworkPolicy", name, { spec: { podSelector: {}, ...spec } }, namespace);
}

export function namespace(name, labels = {}) {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } };
}

export const labelled = (matchLabels) => ({ matchLabels });

/** Traces in a cluster of three nodes whose dump covers Services and NetworkPolicies. */
export function traceIn(objects, target, question = {}, manifests = undefined) {
  const covered = [policy("unrelated", {}, "elsewhere"), service("unrelated", {}, "elsewhere")];
  return trace({ ...given([...NODES, ...covered, ...objects], manifests), target, ...question });
}

/** The verdict, then each step that does not pass, with its evidence. */
export function told({ verdict, paths }) {
  const steps = paths.flatMap((path) => path.steps).filter(({ status }) => status !== "ok" && status !== "skipped");
  return [
    verdict,
    ...steps.map((it) => `${it.stage}: ${[it.summary, ...it.evidence.map(({ text }) => text)].join(" | ")}`),
  ].join("\n");
}
