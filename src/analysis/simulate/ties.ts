import { SIMULATED_EPOCH } from "../../engine/cluster/pod.js";
import { unplaced } from "../../engine/controllers/create-pod.js";
import { CompiledPod } from "../../engine/scheduler/compiled-pod.js";
import type { PodEvent } from "../../engine/simulator/pod-events.js";
import type { Simulator } from "../../engine/simulator/simulator.js";
import { UsageError } from "../../util/usage-error.js";
import { InputError } from "../../util/input-error.js";
import type { Spread } from "../state/history.js";
import { changesCluster } from "../steps/verbs/index.js";
import type { Prepared } from "../steps/verbs/verb.js";
import type { DryRun } from "../evaluation/dry-run.js";
import type { ScenarioRunner } from "../evaluation/scenario-runner.js";
import { countsNoPods } from "../../engine/scheduler/plugin.js";

export const DEFAULT_SEEDS = 8;
export const MAX_SEEDS = 100;
/** Pods times nodes, over all extra seeds, unless the user asks for a number. */
const AFFORDABLE = 20_000_000;

/**
 * Whether all that happened is that equal pods were placed, each on what its node alone has. Every node then has room
 * for as many as it got, whatever the others get, so they all find a node in any order.
 */
function onlyAddsEqualPods({ cluster, events, tookSharedSupply }: Simulator): boolean {
  const { pod } = events[0]!;
  const { volumes = [], resourceClaims = [] } = pod.shape.spec;
  // Such a claim ties its pods to nodes, and so tells them apart.
  const isTied =
    volumes.some((it) => it.persistentVolumeClaim ?? it.ephemeral) || resourceClaims.some((it) => it.resourceClaimName);
  if (tookSharedSupply || isTied) return false;
  const isEqual = ({ type, pod: other }: PodEvent): boolean =>
    type === "placed" && other.shape === pod.shape && other.createdAt >= SIMULATED_EPOCH;
  return events.every(isEqual) && new CompiledPod(cluster, unplaced(pod)).constraints.every(countsNoPods);
}

/**
 * Whether another choice among equally good nodes could change the final state. In a single step it cannot if every pod found
 * a node, and had more to choose from than the pods before it could have filled.
 */
function tiesCouldMatter({ simulator, drains }: ScenarioRunner, changingSteps: number): boolean {
  const placed = simulator.events.filter(({ type, pod }) => type === "placed" && !pod.pinnedTo);
  const firstTie = placed.findIndex(({ ties = 1 }) => ties > 1);
  const waiting = simulator.cluster.pods.waiting.filter(({ simulated }) => simulated);
  const rivals = (): number =>
    new Set(
      [...simulator.events.filter(({ type }) => type === "placed").map(({ pod }) => pod), ...waiting].map(
        ({ shape }) => shape.ownerId,
      ),
    ).size;
  // Without any tie, the order of the queue or of a drain's evictions may still decide who gets the last place.
  if (firstTie < 0) return waiting.length > 0 && (rivals() > 1 || drains.some(({ evicted }) => evicted > 1));
  return (
    waiting.length > 0 ||
    changingSteps > 1 ||
    drains.some(({ blocked }) => blocked.length > 0) ||
    (placed.some(({ feasible = 0 }, at) => at >= firstTie && feasible <= at - firstTie) &&
      !onlyAddsEqualPods(simulator))
  );
}

/** How many seeds to try in all. Ask while the first run's final state is still in the cluster. */
export function seedsWorthTrying(first: ScenarioRunner, steps: readonly Prepared[], asked: number | undefined): number {
  const { events, cluster } = first.simulator;
  // In an upgrade the nodes keep changing, so the scheduler's caches save little.
  const cost = events.length * cluster.nodes.length * (first.drains.some(({ inUpgrade }) => inUpgrade) ? 10 : 1);
  const seeds = asked ?? Math.min(DEFAULT_SEEDS, 1 + Math.floor(AFFORDABLE / cost));
  return seeds > 1 && tiesCouldMatter(first, steps.filter(changesCluster).length) ? seeds : 1;
}

function blockersOf({ drains }: ScenarioRunner): Set<string> {
  return new Set(drains.flatMap(({ blocked }) => blocked.map(({ workload }) => workload)));
}

/** Runs the steps again with other tie-breaks, and returns the workloads whose final state differs. */
export function spreadsOf(
  dryRun: DryRun,
  steps: readonly Prepared[],
  first: ScenarioRunner,
  seeds: number,
): Map<string, Spread> {
  const spreads = new Map<string, Spread>();
  const blockedAtFirst = blockersOf(first);
  for (let seed = 1; seed < seeds; seed++) {
    first.simulator.progress(`trying other tie-breaks (${seed + 1} of ${seeds})`);
    const runner = dryRun.runner(seed);
    try {
      dryRun.inputs.cluster.trial(() => steps.filter(changesCluster).forEach((step) => runner.next(step)));
    } catch (error) {
      // A later step may name a pod that is elsewhere, or gone, with these tie-breaks.
      if (error instanceof UsageError || error instanceof InputError) continue;
      throw error;
    }
    const blocked = blockersOf(runner);
    for (const id of new Set([...first.reached, ...runner.reached])) {
      const { scheduled: shown = 0, desired = 0 } = first.countsOf(id) ?? {};
      const scheduled = runner.countsOf(id)?.scheduled ?? 0;
      const mayGoDown = runner.outages.has(id) && !first.outages.has(id);
      const mayBlock = blocked.has(id) && !blockedAtFirst.has(id);
      if (scheduled === shown && !mayGoDown && !mayBlock) continue;
      const known = spreads.get(id) ?? { fewest: shown, most: shown, shown, desired, mayGoDown, mayBlock };
      spreads.set(id, {
        ...known,
        fewest: Math.min(known.fewest, scheduled),
        most: Math.max(known.most, scheduled),
        mayGoDown: known.mayGoDown || mayGoDown,
        mayBlock: known.mayBlock || mayBlock,
      });
    }
  }
  return spreads;
}
