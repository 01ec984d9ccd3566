// What each requirement adds to the price. Totals only pick the suspects: each figure comes from sizing again.
import { makeShape, type PodShape } from "../../engine/cluster/pod-shape.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { REQUIRED, type PodSpec } from "../../kube/pod-spec.js";
import { formatAmount } from "../../kube/quantity.js";
import { CPU, MEMORY } from "../../kube/resources.js";
import type { FailureKind } from "../state/results.js";
import { displayId } from "../wording.js";
import { hasHardSpread, keepsApart, type Replicas } from "./demand.js";
import type { Model, Requirements } from "./model.js";
import { addAmounts, amountsOf, nodeCountOf, type Amounts, type Plan } from "./offers.js";
import type { Problem } from "./problem.js";
import type { CostDriver } from "./results.js";

/** The same question with one requirement less. */
export interface Relaxation extends Pick<CostDriver, "type" | "workload" | "description"> {
  problem: Problem;
  requirements: Requirements;
}

export const SURVIVING: Record<FailureKind, string> = {
  zone: "surviving a zone",
  spot: "surviving the loss of spot capacity",
  node: "surviving a node",
};

/** A workload with less of the cluster's requests than this is not worth a search. */
const NOTABLE_SHARE = 0.02;

function withSpecs(problem: Problem, ids: readonly string[], change: (shape: PodShape) => PodSpec): Problem {
  const shapes = new Map<PodShape, PodShape>();
  const changed = (pod: Pod): Pod => {
    if (!shapes.has(pod.shape))
      shapes.set(pod.shape, makeShape({ ...pod.shape, spec: change(pod.shape) }, problem.controlPlane));
    return { ...pod, shape: shapes.get(pod.shape)! };
  };
  const replicas = problem.replicas.map((it) =>
    ids.includes(it.workload.id) ? { ...it, pods: it.pods.map(changed), extra: it.extra.map(changed) } : it,
  );
  return { ...problem, replicas };
}

/** One container stands for all of them, with half of the pod's CPU and memory. */
function halved({ spec, requests }: PodShape): PodSpec {
  const amounts = requests.map(({ name, index, amount }) => {
    const kept = index === CPU || index === MEMORY ? Math.ceil(amount / 2) : amount;
    return [name, index === CPU ? `${kept}m` : String(kept)] as const;
  });
  const containers = spec.containers.map((it, at) => ({
    ...it,
    resources: { requests: Object.fromEntries(at === 0 ? amounts : []) },
  }));
  return { ...spec, containers, initContainers: undefined, resources: undefined, overhead: undefined };
}

const withoutSpread = ({ spec }: PodShape): PodSpec => ({ ...spec, topologySpreadConstraints: undefined });

/** A hard spread keeps the pods of a lost node in its zone, so each zone needs room to spare until none is left. */
function allSpreads(model: Model): Relaxation[] {
  const ids = model.replicas
    .filter(({ pods }) => pods.length > 1 && hasHardSpread(pods[0]!.shape))
    .map(({ workload }) => workload.id);
  if (ids.length < 2 || !model.nodeLoss || model.outages.length > 0) return [];
  const description = `the hard topology spreads of ${ids.length} workloads`;
  const problem = withSpecs(model.problem, ids, withoutSpread);
  return [{ type: "spread", workload: null, description, problem, requirements: model }];
}

function workloadRelaxations(model: Model, plan: Plan): Relaxation[] {
  const { problem } = model;
  const sumOf = (pods: readonly Pod[]): Amounts =>
    pods.reduce((sum, { shape }) => addAmounts(sum, amountsOf(shape)), [] as Amounts);
  const bought = model.replicas.filter(({ pods }) => pods[0] && !pods[0].nodeName);
  const total = sumOf(bought.flatMap(({ pods }) => pods));
  const shareOf = (pods: readonly Pod[]): number =>
    Math.max(...[CPU, MEMORY].map((at) => (sumOf(pods)[at] ?? 0) / (total[at] ?? 1)));
  const nodesFor = ({ shape }: Pod): number =>
    nodeCountOf(plan.filter(({ slot }) => model.reachOf(shape).slots.has(slot)));
  const top = (measure: (it: Replicas, shape: PodShape) => number, least: number, count = 1): Replicas[] =>
    bought
      .map((it) => ({ it, value: measure(it, it.pods[0]!.shape) }))
      .filter(({ value }) => value >= least)
      .sort((a, b) => b.value - a.value)
      .slice(0, count)
      .map(({ it }) => it);
  const relax =
    (type: CostDriver["type"], say: (name: string, it: Replicas) => string, change: (shape: PodShape) => PodSpec) =>
    (it: Replicas): Relaxation => ({
      type,
      workload: it.workload.id,
      description: say(displayId(it.workload.id), it),
      problem: withSpecs(problem, [it.workload.id], change),
      requirements: model,
    });

  const isAntiAffine = (shape: PodShape): boolean => keepsApart({ ...shape, hostPorts: [] });
  const selects = ({ spec }: PodShape): boolean =>
    Object.keys(spec.nodeSelector ?? {}).length > 0 || Boolean(spec.affinity?.nodeAffinity?.[REQUIRED]);
  const isConfined = (shape: PodShape): boolean =>
    selects(shape) && model.reachOf(shape).zones.size < problem.pools.length;
  const sizeOf = ({ pods }: Replicas): string =>
    pods[0]!.shape.requests
      .filter(({ index }) => index <= MEMORY)
      .map(({ name, amount }) => `${formatAmount(name, amount)} ${name}`)
      .join(", ");
  return [
    ...top(
      ({ pods }, shape) => (isAntiAffine(shape) && pods.length > 1 ? pods.length / nodesFor(pods[0]!) : 0),
      0.5,
      2,
    ).map(
      relax(
        "anti-affinity",
        (name) => `the anti-affinity of ${name}`,
        ({ spec }) => ({ ...spec, affinity: { ...spec.affinity, podAntiAffinity: undefined } }),
      ),
    ),
    ...top(
      ({ pods }) => (shareOf(pods) >= NOTABLE_SHARE ? shareOf(pods) + shareOf(pods.slice(0, 1)) : 0),
      NOTABLE_SHARE,
      2,
    ).map(
      relax("requests", (name, it) => `half of the requests of ${name} (${it.pods.length} × ${sizeOf(it)})`, halved),
    ),
    ...top(({ pods }, shape) => (isConfined(shape) ? shareOf(pods) : 0), NOTABLE_SHARE).map(
      relax(
        "selector",
        (name) => `the node selector of ${name}`,
        ({ spec }) => ({ ...spec, nodeSelector: undefined, affinity: { ...spec.affinity, nodeAffinity: undefined } }),
      ),
    ),
    ...top(({ pods }, shape) => (hasHardSpread(shape) ? shareOf(pods) : 0), 2 * NOTABLE_SHARE).map(
      relax("spread", (name) => `the topology spread of ${name}`, withoutSpread),
    ),
  ];
}

/** The likeliest to matter first. */
export function relaxationsOf(model: Model, plan: Plan, withoutHpaMax: Problem | undefined): Relaxation[] {
  const { problem, survive, headroom } = model;
  const ofCluster = (
    type: CostDriver["type"],
    description: string,
    change: Partial<Requirements>,
    own = problem,
  ): Relaxation => ({
    type,
    workload: null,
    description,
    problem: own,
    requirements: { survive, headroom, ...change },
  });
  const isTried = (kind: FailureKind): boolean =>
    kind === "node"
      ? Boolean(model.nodeLoss) && model.outages.length === 0
      : model.outages.some((it) => it.kind === kind);
  return [
    ...(["zone", "spot", "node"] as const)
      .filter(isTried)
      .map((kind) =>
        ofCluster("survival", SURVIVING[kind], { survive: new Map([...survive].filter(([it]) => it !== kind)) }),
      ),
    ...(withoutHpaMax ? [ofCluster("hpa-max", "each HorizontalPodAutoscaler's maximum", {}, withoutHpaMax)] : []),
    ...(headroom > 0 ? [ofCluster("headroom", "the headroom", { headroom: 0 })] : []),
    ...allSpreads(model),
    ...workloadRelaxations(model, plan),
  ];
}
