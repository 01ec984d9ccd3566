// Proposes nodes for one pool, and ranks the proposals by a rough estimate. The estimate only decides what is tried first.
import type { PodShape } from "../../engine/cluster/pod-shape.js";
import type { Pod } from "../../engine/cluster/pod.js";
import { HOSTNAME_LABEL } from "../../kube/meta.js";
import { CPU, MEMORY } from "../../kube/resources.js";
import { selects } from "../../kube/selector.js";
import { groupBy } from "../../util/group-by.js";
import { hasHardSpread } from "./demand.js";
import { NO_LOSS, survivorsOf, type Model, type Reach } from "./model.js";
import {
  addAmounts,
  amountsOf,
  nodeCountOf,
  weightOf,
  type Amounts,
  type Group,
  type Offer,
  type Plan,
  type Pool,
  type Slot,
} from "./offers.js";
import { arrivalsIn, usableOf } from "./totals.js";

/** A pool's part of the pods that could also run in other pools: 1 for all of them, 0 for none. */
export type Sharing = (pool: Pool, candidates: readonly Pool[], workload: string) => number;

export interface Layout {
  groups: Plan;
  /** The estimated share of the nodes that the pods need. Up to about 1 they are likely to fit. */
  load: number;
}

/** Pods that the pool should hold in some of its zones. */
interface Need {
  reach: Reach;
  zones: readonly string[];
  amounts: Amounts;
  /** How many of them cannot share a node. */
  hosts: number;
}

interface Row extends Omit<Need, "reach"> {
  /** The largest node does not count. */
  losesNode: boolean;
}

/** Kubernetes' own limit for a cluster. */
const MAX_NODES = 5_000;
/** A second machine type has to save this share of a pool's price. */
export const SECOND_TYPE = 0.02;
/** However large the pods are, this share of a node is likely to be used. */
const LEAST_USED = 0.4;
/** How far the scheduler falls short of sending each pod to the type that suits its shape: 0 is not at all. */
const UNSORTED = 0.35;
/** The scheduler strands some of each resource when two are nearly used up, so their loads add up a little. */
const NORM = 12;
/** The first guess. The estimate errs a little on the safe side. */
const LIKELY_LOAD = 1.05;
const PAIRED_TYPES = 14;
/** How many mixes of each two types are ranked. */
export const RATIOS = { none: 0, coarse: 10, fine: 30 };
/** Added to the load of a layout that has too few nodes or zones, so that it ranks behind all others. */
const LACKING = 1e3;

export function scoreOf(groups: Plan): number {
  return weightOf(groups) * (new Set(groups.map(({ slot }) => slot.offer)).size > 1 ? 1 + SECOND_TYPE : 1);
}

export function isOnePerHost({ hostPorts, terms, labels }: PodShape): boolean {
  return (
    hostPorts.length > 0 ||
    terms.some(
      (it) => it.anti && it.weight === undefined && it.topologyKey === HOSTNAME_LABEL && selects(it.selector, labels),
    )
  );
}

export class PoolLayouts {
  /** The proof has shown that the pool needs this many nodes. */
  minNodes = 0;
  private readonly zones: readonly string[];
  private readonly needs: { needs: Need[]; losesNode: boolean }[] = [];
  private readonly rows: Row[];
  /** For each offer, the pods that it cannot run. */
  private readonly misfits = new Map<Offer, { reaches: Reach[]; rows: Row[] }>();
  /** What is likely to stay free on a node that takes no further large pod. */
  private readonly gap: Amounts = [];
  /** Some pods of a lost node must stay in its zone, so each zone needs a node to spare. */
  private staysInZone = false;
  /** The share of the nodes that each zone should get. */
  private readonly zoneShares: number[];

  constructor(
    private readonly model: Model,
    readonly pool: Pool,
    sharing: Sharing,
  ) {
    this.zones = model.zones.get(pool)!;
    const [squares, cubes]: [Amounts, Amounts] = [[], []];
    for (const loss of [NO_LOSS, ...(model.nodeLoss ? [model.nodeLoss] : []), ...model.outages]) {
      const needs = new Map<Reach, Need>();
      for (const { workload, pods, extra } of model.replicas) {
        const arrivals = arrivalsIn(model, loss, pods);
        const all: Pod[] = loss === NO_LOSS && pods.length === 0 ? extra : arrivals;
        for (const [reach, own] of groupBy(all, ({ shape }) => model.reachOf(shape))) {
          const left = survivorsOf(reach, loss);
          const share = left.has(pool) ? sharing(pool, [...left.keys()], workload.id) : 0;
          if (share === 0) continue;
          const need = needs.get(reach) ?? { reach, zones: left.get(pool)!.sort(), amounts: [], hosts: 0 };
          needs.set(reach, need);
          this.staysInZone ||= own.length > 1 && hasHardSpread(own[0]!.shape);
          const hosts = own.length + (loss === NO_LOSS && pods.length > 0 ? extra.length : 0);
          if (isOnePerHost(own[0]!.shape) && reach.kept.length === 0)
            need.hosts = Math.max(need.hosts, Math.floor(hosts * share));
          for (const amounts of own.map(({ shape }) => amountsOf(shape))) {
            // Runs that come one at a time need a node that fits them, and next to no room of their own.
            addAmounts(need.amounts, amounts, pods.length === 0 ? 1e-3 : share);
            for (const at of [CPU, MEMORY])
              for (const [sum, power] of [
                [squares, 2],
                [cubes, 3],
              ] as const)
                sum[at] = (sum[at] ?? 0) + share * (amounts[at] ?? 0) ** power;
          }
        }
      }
      this.needs.push({ needs: [...needs.values()], losesNode: loss === model.nodeLoss });
    }
    // A mean that leans to the largest pods, since the scheduler leaves about the same gap on every node.
    for (const at of [CPU, MEMORY]) this.gap[at] = (cubes[at] ?? 0) / (squares[at] || 1);
    this.rows = this.rowsOf(() => true);
    const reaches = [...new Set(this.needs.flatMap(({ needs }) => needs.map(({ reach }) => reach)))];
    for (const offer of pool.offers) {
      const own = reaches.filter(({ slots }) => ![...offer.slots.values()].some((slot) => slots.has(slot)));
      this.misfits.set(offer, {
        reaches: own,
        rows: own.length > 0 ? this.rowsOf((reach) => own.includes(reach)) : [],
      });
    }
    this.zoneShares = this.sharesOfZones();
  }

  /** For each set of zones, the pods that can go nowhere else. */
  private rowsOf(isWanted: (reach: Reach) => boolean): Row[] {
    return this.needs.flatMap(({ needs: all, losesNode }) => {
      const needs = all.filter(({ reach }) => isWanted(reach));
      const union = [...new Set(needs.flatMap(({ zones }) => zones))].sort();
      const sets = new Map(
        [...needs.map(({ zones }) => zones), ...(needs.length > 0 ? [union] : [])].map((it) => [it.join(), it]),
      );
      return [...sets.values()].map((zones) => {
        const inside = needs.filter((it) => it.zones.every((zone) => zones.includes(zone)));
        const amounts = inside.reduce((sum, it) => addAmounts(sum, it.amounts), [] as Amounts);
        return { zones, amounts, hosts: Math.max(...inside.map(({ hosts }) => hosts)), losesNode };
      });
    });
  }

  /** Even, except that a zone gets at least the share of the pods that are tied to it. */
  private sharesOfZones(): number[] {
    const { needs } = this.needs[0]!;
    const total = needs.reduce((sum, it) => addAmounts(sum, it.amounts), [] as Amounts);
    const tied = this.zones.map((zone) => {
      const own = needs.filter(({ zones }) => zones.includes(zone) && zones.length < this.zones.length);
      const amounts = own.reduce((sum, it) => addAmounts(sum, it.amounts, 1 / it.zones.length), [] as Amounts);
      return Math.max(0, ...amounts.map((amount, at) => amount / total[at]!).filter(Boolean));
    });
    let [rest, sharers] = [1, tied.length];
    for (const share of [...tied].sort((a, b) => b - a))
      if (share > rest / sharers) [rest, sharers] = [Math.max(0, rest - share), sharers - 1];
    // The small extra breaks ties for the zones that pods are tied to.
    const shares = tied.map((share) => Math.max(share, sharers > 0 ? rest / sharers : 0) + share * 1e-6);
    return shares.map((share) => share / shares.reduce((a, b) => a + b));
  }

  /** Deals the nodes out to the zones, the dearer type first, each to the zone that is furthest behind its share. */
  private deal(counts: readonly (readonly [Offer, number])[]): Group[] {
    const dealt = this.zones.map(() => 0);
    const groups: Group[] = [];
    for (const [offer, count] of [...counts].sort(([a], [b]) => b.weight - a.weight)) {
      const own = this.zoneShares.map((share) => Math.max(0, Math.floor(count * share) - 1));
      const behind = (at: number): number => (dealt[at]! + own[at]! * offer.weight + 1e-6) / this.zoneShares[at]!;
      for (let left = count - own.reduce((a, b) => a + b); left > 0; left--)
        own[own.reduce((best, _, at) => (behind(at) < behind(best) ? at : best), 0)]!++;
      own.forEach((each, at) => {
        dealt[at]! += each * offer.weight;
        if (each > 0) groups.push({ slot: offer.slots.get(this.zones[at]!)!, count: each });
      });
    }
    return groups;
  }

  private likelyOf(slot: Slot, resource: number): number {
    const usable = usableOf(slot, resource, this.model.headroom);
    return Math.max(usable - (this.gap[resource] ?? 0), usable * LEAST_USED, 0);
  }

  /** How much fuller than their totals the nodes are if each gets pods of the mean shape. 1 for nodes that are alike. */
  private mismatchOf(amounts: Amounts, groups: Plan): number {
    const loadOf = (cpu: number, memory: number): number =>
      (((amounts[CPU] ?? 0) / cpu) ** NORM + ((amounts[MEMORY] ?? 0) / memory) ** NORM) ** (1 / NORM);
    let [cpu, memory, held] = [0, 0, 0];
    for (const { slot, count } of groups) {
      const [ownCpu, ownMemory] = [count * this.likelyOf(slot, CPU), count * this.likelyOf(slot, MEMORY)];
      [cpu, memory, held] = [cpu + ownCpu, memory + ownMemory, held + 1 / loadOf(ownCpu, ownMemory)];
    }
    const mismatch = 1 / held / loadOf(cpu, memory);
    return Number.isFinite(mismatch) ? mismatch : 1;
  }

  private loadOfRow({ zones, amounts, hosts, losesNode }: Row, groups: Plan): number {
    const own = groups.filter(({ slot }) => zones.includes(slot.zone));
    const lacking = Math.max(1, hosts) + Number(losesNode) - nodeCountOf(own);
    let sum = 0;
    amounts.forEach((amount, resource) => {
      let [total, largest] = [0, 0];
      for (const { slot, count } of own) {
        const likely = this.likelyOf(slot, resource);
        [total, largest] = [total + count * likely, Math.max(largest, likely)];
      }
      const left =
        total - (losesNode ? largest * (this.staysInZone ? Math.min(zones.length, nodeCountOf(own) / 2) : 1) : 0);
      sum += Math.min(LACKING, amount / Math.max(left, 1e-9)) ** NORM;
    });
    return sum ** (1 / NORM) * this.mismatchOf(amounts, own) ** UNSORTED + Math.max(0, lacking) * LACKING;
  }

  private layoutOf(counts: readonly (readonly [Offer, number])[]): Layout {
    const groups = this.deal(counts);
    let load = Math.max(0, ...this.rows.map((row) => this.loadOfRow(row, groups)));
    for (const [offer] of counts) {
      const others = groups.filter(({ slot }) => slot.offer !== offer);
      for (const row of this.misfits.get(offer)!.rows) load = Math.max(load, this.loadOfRow(row, others));
    }
    return { groups, load: load + Math.max(0, this.minNodes - nodeCountOf(groups)) * LACKING };
  }

  /** The types that are worth mixing: the best alone, the cheapest for each resource, and the cheapest that fit all. */
  private typesToPair(singles: readonly Layout[], budget: number): Offer[] {
    const offers = this.pool.offers.filter(({ weight }) => weight <= budget);
    if (offers.length <= PAIRED_TYPES) return offers;
    const pricePer = (offer: Offer, resource: number): number =>
      offer.weight /
      Math.max(1e-9, usableOf(offer.slots.get(this.zones[0]!)!, resource, 0) - (this.gap[resource] ?? 0));
    const modest = offers.filter(({ weight }) => weight <= budget / 6);
    const cheapestFor = (resource: number): Offer[] =>
      [...modest].sort((a, b) => pricePer(a, resource) - pricePer(b, resource)).slice(0, 3);
    const fitsAll = offers
      .filter((offer) => this.misfits.get(offer)!.reaches.length === 0)
      .sort((a, b) => a.weight - b.weight);
    const best = singles.slice(0, 5).map(({ groups }) => groups[0]!.slot.offer);
    return [
      ...new Set([
        ...best,
        ...[CPU, MEMORY].flatMap(cheapestFor),
        ...fitsAll.slice(0, 1),
        ...this.pool.offers.slice(0, 2),
      ]),
    ];
  }

  /** For each machine type and each mix of two, the most nodes that the budget buys. The lowest load is first. */
  within(budget: number, ratios = RATIOS.coarse): Layout[] {
    const byLoad = (a: Layout, b: Layout): number => a.load - b.load || scoreOf(a.groups) - scoreOf(b.groups);
    const most = (offer: Offer, money: number): number => Math.min(MAX_NODES, Math.floor(money / offer.weight));
    const affordable = this.pool.offers.filter((offer) => most(offer, budget) > 0);
    const singles = affordable.map((offer) => this.layoutOf([[offer, most(offer, budget)]])).sort(byLoad);
    const layouts = [...singles];
    const money = budget / (1 + SECOND_TYPE);
    const types = this.typesToPair(singles, money).sort((a, b) => b.weight - a.weight);
    types.forEach((large, at) => {
      const all = most(large, money);
      // Unless every count is ranked, the larger type is the same in every zone. The smaller one fills up.
      const even = (count: number): number =>
        all > ratios && count >= this.zones.length ? count - (count % this.zones.length) : count;
      const counts = new Set(Array.from({ length: ratios }, (_, step) => even(Math.ceil((all * (step + 1)) / ratios))));
      for (const small of types.slice(at + 1))
        for (const count of counts) {
          const rest = most(small, money - count * large.weight);
          if (count > 0 && rest > 0 && count + rest <= MAX_NODES)
            layouts.push(
              this.layoutOf([
                [large, count],
                [small, rest],
              ]),
            );
        }
    });
    return layouts.sort(byLoad);
  }

  /** The cheapest layout that is likely to do; if there is none, the one that comes nearest. */
  likely(): Plan {
    if (this.rows.length === 0 && this.minNodes === 0) return [];
    const weights = this.pool.offers.map(({ weight }) => weight);
    const holds = (budget: number): boolean => (this.within(budget)[0]?.load ?? Infinity) <= LIKELY_LOAD;
    let [low, high] = [0, Math.min(...weights)];
    for (; !holds(high) && high < MAX_NODES * Math.max(...weights); high *= 2) low = high;
    while (low > 0 && high > low * 1.01) {
      const middle = Math.sqrt(low * high);
      if (holds(middle)) high = middle;
      else low = middle;
    }
    return this.within(high)[0]!.groups;
  }

  /** The best layout for at least this share more money. */
  larger(groups: Plan, step: number): Plan {
    const weights = this.pool.offers.map(({ weight }) => weight);
    const isLarger = (it: Layout | undefined): it is Layout =>
      Boolean(it && !isLacking(it) && weightOf(it.groups) > weightOf(groups) * 1.001);
    const start = Math.max(weightOf(groups) * (1 + step), Math.min(...weights));
    for (let budget = start, rise = 0.01; budget < 4 * (start + Math.max(...weights)); budget *= 1 + (rise *= 1.3)) {
      const [best] = this.within(budget);
      if (isLarger(best)) return best.groups;
    }
    return groups.map((it) => ({ ...it, count: Math.min(MAX_NODES, it.count + 1) }));
  }
}

export const isLacking = ({ load }: Layout): boolean => load >= LACKING;
