// The machine types that a pool may be given, and what a node of each would be like in that pool.
import {
  cloudOfNode,
  declaredMachines,
  describesMachine,
  machineOfNode,
  machinesOf,
  type Machine,
} from "../../engine/autoscaling/machines/catalogue.js";
import { sizeOf } from "../../engine/autoscaling/machines/allocatable.js";
import type { MachineSpec } from "../../engine/autoscaling/machines/table.js";
import { ARCH_LABEL } from "../../engine/autoscaling/node-group.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import { labelOf } from "../../kube/meta.js";
import type { ResourceList } from "../../kube/pod-spec.js";
import { milliOf } from "../../kube/quantity.js";
import { MEMORY } from "../../kube/resources.js";
import { groupBy } from "../../util/group-by.js";
import { matchesGlob } from "../rules/shared/patterns.js";
import { spotHourlyPriceOf } from "./capacity-type.js";
import { acceleratorsOf, machineNameOf, type NodePool, type SelectedLabels } from "./pools.js";

export interface MachineChoice {
  /** Names, in which `*` stands for any text. Default: every type that is like the pool's own. */
  machines?: readonly string[];
  /** The architectures that every image runs on. Default: each pool keeps its own. */
  arch?: readonly string[];
}

/** Kinds of type that a pool gets only if it has one today: their CPUs are shared, slow, or hard to come by. */
const SPECIAL_KINDS: Record<MachineSpec["cloud"], Record<string, RegExp>> = {
  aws: {
    burstable: /^t\d/,
    flex: /-flex\./,
    metal: /\.metal/,
    scarce: /^(hpc|mac|f\d|vt\d|u-?\d)/,
    previous: /^(a1|[cmr][1-4]|i2|[gp][23]s?)\./,
  },
  gcp: {
    burstable: /^(e2-(micro|small|medium)|f1-|g1-)/,
    metal: /-metal$/,
    scarce: /^(h\d|ct\d|tpu)/,
    previous: /^n1-/,
  },
  azure: {
    burstable: /^Standard_B/,
    scarce: /^Standard_(H|[DE]C|NP)/,
    previous: /^(Basic_|Standard_(A\d|[DFG]S?\d+s?(-\d+)?(_v2)?(_Promo)?$))/,
    constrained: /^Standard_[A-Z]+\d+-\d/,
  },
};

function specialKindsOf(spec: MachineSpec | undefined): string[] {
  const kinds = Object.entries(spec ? SPECIAL_KINDS[spec.cloud] : {});
  return kinds.filter(([, pattern]) => pattern.test(spec!.name)).map(([kind]) => kind);
}

const sizeOfNode = ({ object }: NodeState): ResourceList => object.status?.allocatable ?? object.status?.capacity ?? {};

/** Each of the pool's types with the size of its smallest node, unless berth.yaml gives the size. */
function todaysMachines(cluster: Cluster, { nodes }: NodePool): Machine[] {
  const reporting = nodes.filter(({ allocatable }) => allocatable[MEMORY]! > 0);
  return [...groupBy(reporting, machineNameOf)].map(([name, same]) => {
    const node = same.reduce((a, b) => (b.allocatable[MEMORY]! < a.allocatable[MEMORY]! ? b : a));
    const known = machineOfNode(cluster, node);
    const own = sizeOfNode(node);
    return {
      name,
      spec: known?.spec,
      source: known?.source ?? "node",
      hourlyPrice: known?.hourlyPrice,
      labels: Object.fromEntries(Object.entries(node.labels).filter(([key]) => describesMachine(key))),
      capacity: node.object.status?.capacity ?? own,
      allocatable: known?.source === "berth.yaml" ? { ...own, ...known.allocatable } : own,
    };
  });
}

/** A pool's disk and its limit of pods are its own choice, and so is reserving more than the cloud's default. */
function asInPool(machine: Machine, model: Machine): Machine {
  const disk = model.allocatable["ephemeral-storage"];
  const allocatable = { ...machine.allocatable };
  const isDeclared = machine.source === "berth.yaml";
  if (disk !== undefined && !(isDeclared && allocatable["ephemeral-storage"])) allocatable["ephemeral-storage"] = disk;
  if (isDeclared || !model.spec || !machine.spec) return { ...machine, allocatable };
  const [usual, listed] = [sizeOf(model.spec).allocatable, sizeOf(machine.spec).allocatable];
  const [pods, usualPods] = [model.allocatable.pods, usual.pods];
  allocatable.pods = pods !== undefined && milliOf(pods) !== milliOf(usualPods) ? pods : listed.pods!;
  for (const name of ["cpu", "memory"]) {
    const extra = milliOf(usual[name]) - milliOf(model.allocatable[name]);
    const left = milliOf(listed[name]) - extra;
    if (extra > 0n && left < milliOf(allocatable[name]))
      allocatable[name] = left <= 0n ? "0" : name === "cpu" ? `${left}m` : `${left / 1_024_000n}Ki`;
  }
  return { ...machine, allocatable };
}

/** Drops each type for which another is no dearer, no smaller in anything that pods request, and selected alike. */
function withoutDominated(
  machines: readonly Machine[],
  resources: readonly string[],
  selected: SelectedLabels,
): Machine[] {
  const selectedOf = ({ labels }: Machine): string =>
    JSON.stringify(Object.entries(labels).filter(([key, value]) => selected.get(key)?.has(value)));
  return [...groupBy(machines, selectedOf).values()].flatMap((alike) => {
    const best: { machine: Machine; size: bigint[] }[] = [];
    for (const machine of alike.sort((a, b) => (a.hourlyPrice ?? 0) - (b.hourlyPrice ?? 0))) {
      const size = resources.map((name) => milliOf(machine.allocatable[name]));
      if (!best.some((it) => it.size.every((amount, at) => amount >= size[at]!))) best.push({ machine, size });
    }
    return best.map(({ machine }) => machine);
  });
}

/**
 * The types worth trying. All of them have a price, or none has.
 * @param resources Those that any pod requests.
 * @param spot Its types are then ranked by their spot prices, or by their on-demand prices if none has one.
 */
export function machinesFor(
  cluster: Cluster,
  pool: NodePool,
  choice: MachineChoice,
  resources: readonly string[],
  selected: SelectedLabels,
  spot: boolean,
): Machine[] {
  const today = todaysMachines(cluster, pool);
  const [model] = today;
  if (!model) return [];
  const declared = declaredMachines(cluster);
  const listed = declared.length > 0 ? declared : machinesOf(cluster, cloudOfNode(pool.nodes[0]!));
  const all = listed
    .filter(({ spec }) => declared.length > 0 || (spec && spec.cloud === cloudOfNode(pool.nodes[0]!)))
    .map((it) => today.find(({ name }) => name === it.name) ?? asInPool(it, model));

  const archOf = ({ labels }: Machine): string => labelOf(labels, ARCH_LABEL) ?? "amd64";
  const accelerators = acceleratorsOf(model.allocatable);
  const usedKinds = today.flatMap(({ spec }) => specialKindsOf(spec));
  const isNamed = ({ name }: Machine): boolean => choice.machines?.some((it) => matchesGlob(it, name)) ?? true;
  const isLikeToday = ({ spec }: Machine): boolean =>
    specialKindsOf(spec).every((kind) => usedKinds.includes(kind)) &&
    ["gpu-name", "accelerator-name"].every((fact) => spec?.facts[fact] === model.spec?.facts[fact]) &&
    (!model.spec?.facts["local-nvme"] || spec?.facts["local-nvme"] !== undefined);
  const others = all.filter(
    (it) =>
      !today.includes(it) &&
      (choice.arch ?? [archOf(model)]).includes(archOf(it)) &&
      accelerators.every((name) => acceleratorsOf(it.allocatable).includes(name)) &&
      (declared.length > 0 || choice.machines !== undefined || isLikeToday(it)),
  );
  const own = today.filter(
    (it) => (declared.length === 0 || all.includes(it)) && (choice.arch?.includes(archOf(it)) ?? true),
  );
  const hasPrice = ({ hourlyPrice }: Machine): boolean => hourlyPrice !== undefined;
  const hasSpotPrices =
    spot && [...own, ...others].some((it) => isNamed(it) && spotHourlyPriceOf(cluster, it) !== undefined);
  const asBought = (it: Machine): Machine =>
    hasSpotPrices ? { ...it, hourlyPrice: spotHourlyPriceOf(cluster, it) } : it;
  const [ownNamed, othersNamed] = [own.filter(isNamed).map(asBought), others.filter(isNamed).map(asBought)];
  if (![...ownNamed, ...othersNamed].some(hasPrice))
    return declared.length > 0 || choice.machines ? [...ownNamed, ...othersNamed] : ownNamed;
  const priced = ownNamed.filter(hasPrice);
  return [
    ...new Set([...priced, ...withoutDominated([...priced, ...othersNamed.filter(hasPrice)], resources, selected)]),
  ];
}
