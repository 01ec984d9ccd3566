import { stepsTo } from "../analysis/size/migration.js";
import { nodeCountOf, type Amounts, type Offer, type Pool } from "../analysis/size/offers.js";
import { shortagesOf } from "../analysis/size/search.js";
import type { Sized, SizeQuestion } from "../analysis/size/size.js";
import type { Waiting } from "../analysis/size/trial.js";
import { plural } from "../analysis/wording.js";
import { priceListOf } from "../engine/autoscaling/machines/table.js";
import { compareText } from "../kube/meta.js";
import { resourceIndex } from "../kube/resources.js";
import { groupBy } from "../util/group-by.js";
import { API_VERSION, type InputSummary, type UncheckedItem } from "./reports.js";
import type {
  ExposedWorkload,
  KeptNode,
  MachineGroup,
  NodeSet,
  PriceSource,
  Proposal,
  ProposedGroup,
  Sizing,
  UnplaceableWorkload,
} from "./sizing.js";

const cents = (amount: number): number => Math.round(amount * 100) / 100;

function groupOf(
  { name, spot }: Pick<Pool, "name" | "spot">,
  machine: string,
  price: number | undefined,
  counts: readonly (readonly [string, number])[],
): MachineGroup {
  const nodes = counts.reduce((sum, [, count]) => sum + count, 0);
  const zones = Object.fromEntries([...counts].sort(([a], [b]) => compareText(a, b)));
  return { pool: name, machine, spot, zones, nodes, monthlyCost: price === undefined ? null : cents(price * nodes) };
}

function setOf<T extends MachineGroup>(groups: T[], kept: readonly KeptNode[]): NodeSet & { groups: T[] } {
  const all = [...groups, ...kept];
  const isPriced =
    groups.every(({ monthlyCost }) => monthlyCost !== null) && all.some(({ monthlyCost }) => monthlyCost !== null);
  return {
    nodes: groups.reduce((sum, { nodes }) => sum + nodes, kept.length),
    monthlyCost: isPriced ? Math.round(all.reduce((sum, { monthlyCost }) => sum + (monthlyCost ?? 0), 0)) : null,
    groups: groups.sort((a, b) => compareText(a.pool, b.pool) || compareText(a.machine, b.machine)),
  };
}

function fullestOf({ machine }: Offer, shares: readonly (Amounts | undefined)[]): ProposedGroup["fullest"] {
  const [fullest] = Object.keys(machine.allocatable)
    .map((resource) => ({ resource, share: Math.max(0, ...shares.map((it) => it?.[resourceIndex(resource)] ?? 0)) }))
    .sort((a, b) => b.share - a.share);
  return fullest?.share ? { resource: fullest.resource, percent: Math.round(fullest.share * 100) } : null;
}

function proposalOf({ model: { problem }, plan, results, lowerBound }: Sized): Proposal {
  const groups = [...groupBy(plan, ({ slot }) => slot.offer)].map(([offer, own]) => ({
    ...groupOf(
      offer.pool,
      offer.machine.name,
      offer.monthlyPrice,
      own.map(({ slot, count }) => [slot.zone, count]),
    ),
    fullest: fullestOf(
      offer,
      results.map(({ fullest }) => fullest.get(offer)),
    ),
  }));
  const { nodes, monthlyCost } = setOf(groups, problem.kept);
  const hasPrices = problem.pools.every(({ offers }) => offers[0]!.monthlyPrice !== undefined);
  const ofKept = problem.kept.reduce((sum, it) => sum + (it.monthlyCost ?? 0), 0);
  const cost = monthlyCost ?? (hasPrices && nodeCountOf(plan) === 0 && problem.pools.length > 0 ? 0 : null);
  return {
    nodes,
    monthlyCost: cost,
    lowerBound: hasPrices && cost !== null ? Math.floor(lowerBound + ofKept) : null,
    groups,
    steps: stepsTo(problem.pools, plan),
  };
}

const isRankedByPrice = ({ machine }: Offer): boolean => machine.hourlyPrice !== undefined;

function pricesOf({ model: { problem } }: Sized): PriceSource {
  const priced = problem.pools.flatMap(({ offers }) => offers).filter(isRankedByPrice);
  const own = problem.controlPlane.declarations?.machines?.filter(({ hourlyPrice }) => hourlyPrice !== undefined);
  const isListed = ({ machine, pool, monthlyPrice }: Offer): boolean =>
    !(pool.spot && monthlyPrice !== undefined) && !own?.some(({ name }) => name === machine.name);
  const cloud = priced.find(isListed)?.machine.spec?.cloud;
  if (cloud) return { source: "catalogue", cloud, ...priceListOf(cloud) };
  return { source: priced.length > 0 ? "berth.yaml" : "none", cloud: null, region: null, date: null };
}

function assumptionsOf({ model, plan }: Sized, { source, cloud, region, date }: PriceSource): string[] {
  const { pools, kept } = model.problem;
  const unpriced = pools.filter(({ offers }) => !isRankedByPrice(offers[0]!));
  const isGuessed = pools.some(({ offers: [first] }) => isRankedByPrice(first!) && first!.monthlyPrice === undefined);
  const wasSpot = pools.some(
    ({ spot, change, today }) => spot !== Boolean(change) && today.some((it) => it.monthlyPrice === undefined),
  );
  const free = kept.filter(({ monthlyCost }) => monthlyCost === null);
  const empty = pools.filter(({ today }) => today.length === 0).map(({ name }) => name);
  const isPriced = source !== "none";
  const clauses = [
    "pods count by their requests, not by their usage",
    source === "catalogue" && `prices are the on-demand list prices of ${cloud} in ${region} on ${date}`,
    source === "berth.yaml" && "machines and prices are those of berth.yaml",
    !isPriced && "no machine has a price, so the count of nodes is minimised; `machines` in berth.yaml gives prices",
    isPriced &&
      unpriced.length > 0 &&
      `in ${unpriced.map(({ name }) => name).join(", ")} no machine has a price, so the count of nodes is minimised`,
    isPriced &&
      (isGuessed || wasSpot) &&
      "a spot node has a price only if `machines` in berth.yaml gives its `spotHourlyPrice`",
    isGuessed && "the types of spot nodes were chosen by their on-demand prices, so others may be cheaper as spot",
    isPriced && free.length > 0 && `the price leaves out ${plural(free.length, "node")} without one`,
    plan.some(({ slot: { offer } }) => offer.machine.source === "catalogue") &&
      "a CPU of one machine type counts as much as a CPU of another, and each type can be had in each zone",
    empty.length > 0 && `the steps leave it to the autoscaler to add the nodes of ${empty.join(", ")}`,
  ];
  return clauses.filter((it) => it !== false);
}

/** The worst of each workload and occasion, over all trials. */
function worstOf(waiting: readonly Waiting[]): Waiting[] {
  const alike = [...groupBy(waiting, ({ workload, during }) => `${workload} ${during}`)];
  return alike
    .sort(([a], [b]) => compareText(a, b))
    .map(([, same]) => same.reduce((a, b) => (b.pods > a.pods ? b : a)));
}

export function sizingOf(
  input: InputSummary,
  question: SizeQuestion,
  sized: Sized,
  unchecked: UncheckedItem[],
  interrupted: boolean,
): Sizing {
  const { model, results, costDrivers, proof } = sized;
  const { pools, kept, refused } = model.problem;
  const shortages = shortagesOf(results);
  const waiting = worstOf(results.flatMap((it) => it.waiting));
  const unserved = shortages.flatMap(({ pod }): UnplaceableWorkload[] => {
    const workload = model.replicas.find(({ pods }) => pods.some(({ shape }) => shape === pod?.shape))?.workload.id;
    return workload ? [{ workload, pods: 1, reason: "a pod stayed Pending on every set of nodes that was tried" }] : [];
  });
  const homeless = waiting
    .filter(({ during }) => !during)
    .map(({ workload, pods, reason }) => ({ workload, pods, reason }));
  const unplaceable = [...refused, ...model.unplaceable, ...homeless, ...unserved];
  const today = pools.flatMap((pool) =>
    [...groupBy(pool.today, ({ machine }) => machine)].map(([machine, nodes]) =>
      groupOf(
        { name: pool.name, spot: pool.spot !== Boolean(pool.change) },
        machine,
        nodes[0]!.monthlyPrice,
        [...groupBy(nodes, ({ zone }) => zone)].map(([zone, { length }]) => [zone, length]),
      ),
    ),
  );
  const prices = pricesOf(sized);
  return {
    apiVersion: API_VERSION,
    kind: "Sizing",
    input,
    survive: [...model.survive.keys()].filter((it) => it === "node" || model.outages.some(({ kind }) => kind === it)),
    headroom: question.headroom ?? 0,
    hpaMax: question.hpaMax ?? false,
    current: setOf(today, kept),
    proposed: shortages.length > 0 ? null : proposalOf(sized),
    kept,
    unplaceable,
    exposed: waiting.filter(
      (it): it is ExposedWorkload => Boolean(it.during) && !homeless.some(({ workload }) => workload === it.workload),
    ),
    costDrivers,
    proof,
    prices,
    assumptions: assumptionsOf(sized, prices),
    interrupted,
    unchecked,
  };
}
