import { ASSUMED_NODE } from "../analysis/network/assume-placed.js";
import type { Destination, TracedPath } from "../analysis/network/question.js";
import { decidingStep, type Hop } from "../analysis/network/step.js";
import type { Submitted } from "../analysis/submitted.js";
import { plural } from "../analysis/wording.js";
import { formatPath } from "../kube/meta.js";
import type { TraceEndpoint, TracePath, TraceStep } from "./trace.js";
import { locateField } from "./locations.js";

function stepOf({ stage, status, summary, facts, component }: Hop, submitted: readonly Submitted[]): TraceStep {
  const evidence = facts.map(({ text, object, path }) => {
    const manifest = object === undefined ? undefined : submitted.findLast(({ id }) => id === object);
    const location = (path && locateField(manifest, path)?.location) ?? null;
    return { text, object: object ?? null, field: path ? formatPath(path) : null, location };
  });
  return { stage, status, summary, evidence, component: component ?? null };
}

function endpointOf({ endpoint, port, verdict }: Destination): TraceEndpoint {
  const { pod, address, node, zone, ready, serving, terminating } = endpoint;
  return {
    pod: pod?.id ?? null,
    address: address ?? null,
    port: port ?? null,
    node: node === undefined || node === ASSUMED_NODE ? null : node,
    zone: zone ?? null,
    ready,
    serving,
    terminating,
    verdict: verdict ?? null,
  };
}

export function pathOf(path: TracedPath, submitted: readonly Submitted[] = []): TracePath {
  return {
    subject: path.subject,
    port: path.port ?? null,
    pods: path.pods?.map(({ id }) => id) ?? [],
    verdict: path.verdict,
    steps: path.steps.map((it) => stepOf(it, submitted)),
    endpoints: path.destinations.map(endpointOf),
  };
}

/** The cause of the worst path's verdict, or what works. */
export function summaryOf(paths: readonly TracedPath[]): string {
  const troubled = paths.filter(({ verdict }) => verdict !== "reachable");
  const worst = troubled.find(({ verdict }) => verdict !== "unknown") ?? troubled[0];
  const pods = new Set(paths.flatMap((path) => path.pods ?? []));
  if (worst) {
    const share = worst.pods && pods.size > 1 ? `for ${worst.pods.length} of ${pods.size} pods, ` : "";
    const { stage, summary } = decidingStep(worst.steps)!;
    const port = worst.port && stage !== "service" && troubled.length < paths.length ? `on port ${worst.port}, ` : "";
    return `${share}${port}${summary}`;
  }
  const reached = paths.flatMap(({ destinations }) => destinations.filter(({ verdict }) => verdict === "reachable"));
  const count = new Set(reached.map(({ endpoint }) => endpoint.pod ?? endpoint.address)).size;
  const unjudged = paths.flatMap(({ steps }) => steps).find(({ status, missing }) => status === "skipped" && missing);
  if (unjudged) return `it leads to ${plural(count, "endpoint")}, but ${unjudged.summary}`;
  if (count > 0) return `nothing that berth can see stops connections to ${plural(count, "endpoint")}`;
  return pods.size === 1 ? "its pod passes every stage" : `all ${pods.size} pods pass every stage`;
}
