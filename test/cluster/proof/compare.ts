import { isDeepStrictEqual } from "node:util";
import type { Json, KubeObject } from "../support/client.js";
import { idOf, type Observed, type Recording } from "./recording.js";

/** The library's `explain`. */
export type Explain = (options: Json) => Promise<Json>;

export interface Disagreement {
  recording: string;
  probe: string;
  aspect: string;
  berth: unknown;
  real: unknown;
}

type Check = [aspect: string, berth: unknown, real: unknown];

const nonZero = (scores: Json = {}): Json =>
  Object.fromEntries(Object.entries(scores ?? {}).filter(([, score]) => score !== 0));
const total = (node: Json): number => Object.values<number>(node.scores ?? {}).reduce((sum, score) => sum + score, 0);

function checks(answer: Json, real: Observed): Check[] {
  const { verdict, nodes, preemption, schedulerMessage } = answer;
  const names = (flag: string): string[] => nodes.flatMap((node: Json) => (node[flag] ? [node.name] : [])).sort();
  if (real.rejected) return [["rejection", verdict, verdict === "rejected" ? verdict : real.rejected]];
  if (real.gated) return [["verdict", verdict, "gated"]];
  if (real.held || real.failed) {
    const waits = verdict === "unschedulable" || verdict === "gated";
    return [["verdict", verdict, waits ? verdict : `never placed: ${real.held ?? real.failed}`]];
  }
  const feasible: Check = ["feasible nodes", names("feasible"), real.feasible];
  if (real.targeted) return [["targeted nodes", names("targeted"), real.targeted], feasible];

  const realVerdict = real.feasible!.length > 0 ? "fits" : real.preemption ? "preempts" : "unschedulable";
  const victims = preemption ? { node: preemption.node, victims: preemption.victims.toSorted() } : undefined;
  const all: Check[] = [
    ["verdict", verdict, realVerdict],
    feasible,
    ["preemption", victims, real.preemption],
    ["message", schedulerMessage ?? undefined, real.message],
  ];
  for (const [name, scores] of Object.entries(real.scores ?? {}))
    all.push([
      "scores",
      { [name]: nonZero(nodes.find((node: Json) => node.name === name)?.scores) },
      { [name]: scores },
    ]);
  if (real.bound) {
    const candidates = nodes.filter((node: Json) => node.feasible);
    const best = Math.max(...candidates.map(total));
    const winners = candidates.filter((node: Json) => total(node) === best).map((node: Json) => node.name);
    all.push(["winner", winners, winners.includes(real.bound.spec.nodeName) ? winners : real.bound.spec.nodeName]);
  }
  return all;
}

/** With such a claim the real allocator can fail, or depend on map order. Nowhere else does `unknown` pass. */
function asksForAllDevices({ metadata, spec }: KubeObject, cluster: KubeObject[]): boolean {
  const names = (spec.resourceClaims ?? []).map((it: Json) => it.resourceClaimName ?? it.resourceClaimTemplateName);
  return cluster
    .filter((it) => it.kind.startsWith("ResourceClaim") && it.metadata.namespace === metadata.namespace)
    .some((it) => names.includes(it.metadata.name) && JSON.stringify(it.spec).includes('"allocationMode":"All"'));
}

/** Asks berth about every probe, and returns the first difference from the real control plane for each. */
export async function compare(recording: Recording, explain: Explain, onUnknown?: () => void): Promise<Disagreement[]> {
  const { kubeVersion, featureGates, schedulerConfig, probes } = recording;
  const isSequence = probes.some(({ observed }) => observed.bound);
  const cluster: KubeObject[] = [...recording.cluster];
  const disagreements: Disagreement[] = [];
  for (const batch of isSequence ? probes.map((probe) => [probe]) : [probes]) {
    const manifests = [{ objects: batch.map(({ object }) => object) }];
    const options = { manifests, snapshots: [{ objects: cluster }], kubeVersion, featureGates, schedulerConfig };
    const report = await explain(structuredClone(options)).catch((error: Error) => ({ crash: error.stack }));
    for (const { object, observed } of batch) {
      const probe = idOf(object);
      const answer = report.workloads?.find((each: Json) => each.workload === probe);
      if (answer?.verdict === "unknown" && asksForAllDevices(object, cluster)) {
        onUnknown?.();
        continue;
      }
      const all: Check[] = answer ? checks(answer, observed) : [["answer", report.crash ?? "none", observed]];
      const [aspect, berth, real] = all.find(([, ours, theirs]) => !isDeepStrictEqual(ours, theirs)) ?? [];
      if (aspect) disagreements.push({ recording: recording.name, probe, aspect, berth, real });
      if (observed.bound) cluster.push(observed.bound);
    }
  }
  return disagreements;
}

export const describe = ({ recording, probe, aspect, berth, real }: Disagreement): string =>
  `${recording} ${probe}: ${aspect}\n    berth ${JSON.stringify(berth)}\n    real  ${JSON.stringify(real)}`;
