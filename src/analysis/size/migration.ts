// The `berth simulate` steps from today's nodes to a plan. Nodes are added first and removed last.
import { typeOfNode } from "../../engine/autoscaling/machines/catalogue.js";
import { originalKey } from "../../engine/autoscaling/node-group.js";
import { ZONE_LABEL } from "../../kube/meta.js";
import { formatTaint } from "../../kube/taints.js";
import { groupBy } from "../../util/group-by.js";
import { copyNames } from "../steps/verbs/add-nodes.js";
import { shellLine } from "../wording.js";
import type { Plan, Pool, Slot, TodaysNode } from "./offers.js";

/** Today's nodes are marked as the other capacity type, so that their copies and replacements are too. */
function switching({ change, today }: Pool): string[][] {
  if (!change || today.length === 0) return [];
  const { labels, taints } = change;
  const edits = {
    label: [...Object.entries(labels.set).map((pair) => pair.join("=")), ...labels.remove.map((key) => `${key}-`)],
    taint: [...taints.add.map(formatTaint), ...taints.remove.map(({ key, effect }) => `${key}:${effect}-`)],
  };
  return Object.entries(edits)
    .filter(([, words]) => words.length > 0)
    .map(([verb, words]) => [verb, "nodes", ...today.map(({ name }) => name), ...words, "--overwrite"]);
}

export function stepsTo(pools: readonly Pool[], plan: Plan): string[] {
  const [adding, replacing, surplus]: [string[][], string[][], string[]] = [[], [], []];
  const taken = new Set(pools.flatMap(({ today }) => today.map(({ name }) => name)));
  const copy = (model: TodaysNode, slot: Slot, count: number): string[] => {
    const names = copyNames(model.name, count, (name) => taken.has(name));
    for (const name of names) taken.add(name);
    adding.push(["add", "nodes", "--like", model.name, "--count", String(count)]);
    const place = Object.keys(slot.node.metadata.labels!).filter((key) => originalKey(key) === ZONE_LABEL);
    if (model.zone !== slot.zone)
      adding.push(["label", "nodes", ...names, ...place.map((key) => `${key}=${slot.zone}`), "--overwrite"]);
    return names;
  };

  // A pool without nodes has none to copy.
  for (const pool of pools.filter(({ today }) => today.length > 0)) {
    const unused = new Set(pool.today);
    const take = (count: number, isWanted: (node: TodaysNode) => boolean): TodaysNode[] =>
      [...unused]
        .filter(isWanted)
        .slice(0, count)
        .filter((node) => unused.delete(node));
    const lacking = plan
      .filter(({ slot }) => slot.offer.pool === pool)
      .map(({ slot, count }) => {
        const staying = take(
          pool.change ? 0 : count,
          ({ zone, machine }) => zone === slot.zone && machine === slot.offer.machine.name,
        );
        return { slot, count: count - staying.length };
      });
    const changes = lacking.flatMap(({ slot, count }) => {
      const { machine } = slot.offer;
      // A machine without a type has no name for `--with`, so it can only be copied.
      const isNamed = typeOfNode(machine) !== undefined;
      const old = isNamed ? take(count, ({ zone }) => zone === slot.zone).map(({ name }) => name) : [];
      const likeness = (node: TodaysNode): number =>
        Number(node.zone === slot.zone) * (isNamed ? 2 : 0.5) + Number(node.machine === machine.name);
      const model = pool.today.reduce((a, b) => (likeness(b) > likeness(a) ? b : a));
      const copies = count > old.length ? copy(model, slot, count - old.length) : [];
      return [...old, ...(model.machine === machine.name ? [] : copies)].map((name) => ({
        name,
        machine: machine.name,
      }));
    });
    // A fresh node gets its labels from the pool's own definition, which still has the old capacity type.
    const marks = Object.entries(pool.change?.labels.set ?? {}).flatMap((pair) => ["--labels", pair.join("=")]);
    for (const [machine, nodes] of groupBy(changes, (it) => it.machine))
      replacing.push(["replace", "nodes", ...nodes.map(({ name }) => name), "--with", machine, ...marks]);
    surplus.push(...[...unused].map(({ name }) => name));
  }
  const removing =
    surplus.length > 0
      ? [
          ["drain", ...surplus, "--ignore-daemonsets", "--delete-emptydir-data"],
          ["delete", "nodes", ...surplus],
        ]
      : [];
  return [...pools.flatMap(switching), ...adding, ...replacing, ...removing].map(shellLine);
}
