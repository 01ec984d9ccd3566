import { displayId, dollars, listOf, plural } from "../analysis/wording.js";
import type { CostDriver, ExposedWorkload, MachineGroup, NodeSet, Proposal, Sizing } from "../documents/sizing.js";
import { groupBy } from "../util/group-by.js";
import { inputHeading } from "./input-text.js";
import { allPrintable, paragraphs, sentence, table, wrap, type Terminal } from "./terminal.js";
import { uncheckedBlocks } from "./unchecked.js";

const MOST_LINES = 8;
const FIX_FIRST = "These nodes have no room for the pods that nothing can run. Fix those errors, then size again.";
const LOSSES = { node: "any one node", zone: "any one zone", spot: "the spot nodes" };
const OCCASIONS: Record<ExposedWorkload["during"], string> = {
  node: "without a node",
  zone: "without a zone",
  spot: "without the spot nodes",
  rollout: "in a rollout",
};

const nodesThat = (count: number, one: string, many: string): string =>
  `${plural(count, "node")} ${count === 1 ? one : many}`;

function folded(entries: readonly string[][], { verbose }: Terminal): string[] {
  if (verbose || entries.length <= MOST_LINES + 1) return entries.flat();
  return [...entries.slice(0, MOST_LINES).flat(), `  and ${entries.length - MOST_LINES} more; -v shows all`];
}

/** Where spot nodes have no price, the totals of the others are all that can be said. */
function withoutSpotPrices({ groups: before }: NodeSet, { groups: after }: NodeSet): string {
  const unpriced = [...before, ...after].filter(({ monthlyCost }) => monthlyCost === null);
  if (unpriced.length === 0 || !unpriced.every(({ spot }) => spot)) return "";
  const [now, next] = [before, after].map((groups) =>
    groups.reduce((sum, { spot, monthlyCost }) => sum + (spot ? 0 : monthlyCost!), 0),
  );
  const onDemand = `The on-demand nodes of these pools go from ${dollars(now!)} to ${dollars(next!)} a month. `;
  return ` ${now! > 0 && next! > 0 ? onDemand : ""}berth lacks spot prices, so it cannot say what you save.`;
}

/** A saving in nodes without a price may be one of size, not of number. */
export function amountSaved({ monthlyCost, nodes }: CostDriver): string {
  if (monthlyCost !== null) return dollars(monthlyCost);
  return nodes > 0 ? plural(nodes, "node") : "larger nodes";
}

/** The answer in a few sentences. */
export function sizingHeadline({
  current,
  proposed,
  survive,
  headroom,
  hpaMax,
  unplaceable,
  exposed,
  unchecked,
}: Sizing): string {
  const today =
    current.monthlyCost === null
      ? `Today there ${current.nodes === 1 ? "is" : "are"} ${plural(current.nodes, "node")}.`
      : `Today ${nodesThat(current.nodes, "costs", "cost")} ${dollars(current.monthlyCost)} a month.`;
  if (!proposed) return `${today} No set of nodes that berth tried runs every pod.`;
  const price =
    proposed.monthlyCost === null
      ? ""
      : ` for ${dollars(proposed.monthlyCost)}${current.monthlyCost === null ? " a month" : ""}`;
  const clauses = [
    `${plural(proposed.nodes, "node")}${price} ${proposed.nodes === 1 ? "runs" : "run"} every ${unplaceable.length > 0 ? "other " : ""}pod${unchecked.length > 0 ? " that berth can judge" : ""}`,
    hpaMax && "with each HorizontalPodAutoscaler at its maximum",
    headroom > 0 && `with ${headroom}% to spare`,
    survive.length > 0 &&
      `even without ${listOf(
        survive.map((it) => LOSSES[it]),
        3,
        "or",
      )}`,
    exposed.length > 0 && `except as listed below`,
  ];
  return `${today} ${clauses.filter(Boolean).join(", ")}.${withoutSpotPrices(current, proposed)}`;
}

function groupTable({ current, survive }: Sizing, proposed: Proposal, { colors }: Terminal): string[] {
  const keyOf = ({ pool, machine, spot }: MachineGroup): string => `${pool}\n${machine}\n${spot}`;
  const zones = [...new Set(proposed.groups.flatMap((it) => Object.keys(it.zones)))].sort();
  const hasZones = zones.some(Boolean);
  const pools = groupBy([...current.groups, ...proposed.groups], ({ pool }) => pool);
  const rows = [...pools.values()].flatMap((groups) =>
    [...groupBy(groups, keyOf)].map(([key, [group]]) => {
      const [now, next] = [
        current.groups.find((it) => keyOf(it) === key),
        proposed.groups.find((it) => keyOf(it) === key),
      ];
      return [
        group!.pool,
        group!.spot ? `${group!.machine} spot` : group!.machine,
        String(now?.nodes ?? "-"),
        String(next?.nodes ?? "-"),
        ...(hasZones ? [next ? zones.map((zone) => next.zones[zone] ?? 0).join("+") : ""] : []),
        next?.fullest ? `${next.fullest.resource} ${next.fullest.percent}%` : "",
      ];
    }),
  );
  if (rows.length === 0) return [];
  const fullest = survive.length > 0 ? "FULLEST IN A LOSS" : "FULLEST";
  const heads = ["POOL", "MACHINE", "NOW", "PROPOSED", ...(hasZones ? ["BY ZONE"] : []), fullest];
  const [head, ...lines] = table([heads, ...rows], "  ", (column) => column === 2 || column === 3);
  return [
    colors.dim(head!),
    ...lines,
    ...(hasZones ? [colors.dim(`  Zones: ${zones.map((it) => it || "none").join(", ")}`)] : []),
  ];
}

function costLines(drivers: readonly CostDriver[], { colors, width }: Terminal): string[] {
  const amounts = drivers.map(amountSaved);
  const widest = Math.max(...amounts.map(({ length }) => length));
  const lines = drivers.flatMap(({ description }, at) =>
    wrap(description, width, `  ${amounts[at]!.padStart(widest)}  `),
  );
  return lines.length > 0 ? [colors.bold("What costs most, found by sizing again without it:"), ...lines] : [];
}

function exposedLines(exposed: readonly ExposedWorkload[], term: Terminal): string[] {
  const entries = exposed.map(({ workload, during, pods, reason }) =>
    wrap(`${displayId(workload)}, ${plural(pods, "pod")} ${OCCASIONS[during]}: ${reason}`, term.width, "  ", "    "),
  );
  return entries.length > 0
    ? [term.colors.yellow("These pods wait, however many nodes there are:"), ...folded(entries, term)]
    : [];
}

function keptLines({ kept }: Sizing, term: Terminal): string[] {
  const entries = [...groupBy(kept, ({ reason }) => reason)].map(([reason, same]) =>
    wrap(
      `${listOf(
        same.map(({ node }) => node),
        term.verbose ? Infinity : 3,
      )}: ${reason}`,
      term.width,
      "  ",
      "    ",
    ),
  );
  return entries.length > 0 ? [term.colors.bold("Left alone:"), ...folded(entries, term)] : [];
}

/** A step stays on one line, so that it can be copied. */
function stepLines({ steps }: Proposal, { colors, verbose, width }: Terminal): string[] {
  if (steps.length === 0) return ["These are today's nodes."];
  if (!verbose && steps.join().length > MOST_LINES * width)
    return wrap(`${plural(steps.length, "step")} for \`berth simulate --steps\` get there; -v shows them.`, width);
  return [colors.bold("Steps that get there, for `berth simulate --steps`:"), ...steps.map((step) => `  ${step}`)];
}

export function renderSizing(document: Sizing, term: Terminal, now: number): string {
  const sizing = allPrintable(document);
  const { colors, width } = term;
  const { proposed, proof, unplaceable } = sizing;
  const errors = unplaceable.map(({ workload, pods, reason }) => [
    `${colors.bold(colors.red("error"))}: nothing can run ${pods > 0 ? `${plural(pods, "pod")} of ` : ""}${displayId(workload)}`,
    ...wrap(reason, width, "  "),
  ]);
  const bound = proposed?.lowerBound
    ? `No set of these machines can cost less than ${dollars(proposed.lowerBound)}.`
    : "";
  const stopped = sizing.interrupted ? "The search was stopped early, so cheaper nodes may exist." : "";
  const proved = `the scheduler placed ${plural(proof.pods, "pod")} in each of ${plural(proof.trials, "trial")}, in ${plural(proof.orders, "order")} of arrival`;
  return paragraphs([
    inputHeading(sizing.input, term, now),
    folded(errors, term),
    [
      ...wrap(sizingHeadline(sizing), width).map(colors.bold),
      ...[bound, stopped].filter(Boolean).flatMap((it) => wrap(it, width)),
    ],
    proposed ? groupTable(sizing, proposed, term) : [],
    costLines(sizing.costDrivers, term),
    exposedLines(sizing.exposed, term),
    keptLines(sizing, term),
    ...uncheckedBlocks(sizing.unchecked, term),
    proposed && unplaceable.length === 0 ? stepLines(proposed, term) : [],
    proposed && unplaceable.length > 0 ? wrap(FIX_FIRST, width) : [],
    wrap([...(proposed ? [proved] : []), ...sizing.assumptions].map(sentence).join(" "), width).map(colors.dim),
  ]);
}
