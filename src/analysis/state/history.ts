import { isFinished } from "../../engine/cluster/pod.js";
import { groupBy } from "../../util/group-by.js";
import type { DrainResult, Move, ReplicaCounts } from "./results.js";
import type { PodEvent } from "../../engine/simulator/simulator.js";

/** What happened to one workload's pods. */
export interface History {
  /** Filled in when first asked for. */
  moves?: Move[];
  events: PodEvent[];
  /** Ready pods at the end, and at the low point, relative to the start. */
  change: number;
  lowestChange: number;
  /** The event that brought it to the low point. */
  lowPoint?: PodEvent;
}

export function historiesOf(events: readonly PodEvent[]): Map<string, History> {
  const histories = new Map<string, History>();
  for (const event of events) {
    let history = histories.get(event.workloadId);
    if (!history) histories.set(event.workloadId, (history = { events: [], change: 0, lowestChange: 0 }));
    history.events.push(event);
    if (event.pod.ready && !event.pod.terminating) history.change += event.type === "placed" ? 1 : -1;
    if (history.change >= history.lowestChange) continue;
    history.lowestChange = history.change;
    history.lowPoint = event;
  }
  return histories;
}

/** A running pod left its node. */
export function isDeparture({ type, pod }: PodEvent): boolean {
  return type === "removed" && pod.nodeName !== undefined && !isFinished(pod) && !pod.terminating;
}

/** Each pod's first and final node. A pod is paired with a replacement of the same name, or else with any. */
export function movesOf(events: readonly PodEvent[]): Move[] {
  if (events.every(({ type }) => type === "placed")) return creationsOn(events.map(({ pod }) => pod.nodeName!));
  const left: PodEvent[] = [];
  const arrived = new Map<string, PodEvent>();
  for (const event of events) {
    if (event.type === "placed") arrived.set(event.pod.id, event);
    else if (isDeparture(event) && !arrived.delete(event.pod.id)) left.push(event);
  }
  const pairs = left.map((event) => {
    const twin = arrived.get(event.pod.id);
    arrived.delete(event.pod.id);
    return { event, to: twin?.pod.nodeName };
  });
  const byNode = groupBy(arrived.values(), ({ pod }) => pod.nodeName);
  for (const pair of pairs) pair.to ??= byNode.get(pair.event.pod.nodeName)?.pop()?.pod.nodeName;
  const others: PodEvent[] = [];
  for (const same of byNode.values()) for (const event of same) others.push(event);
  others.reverse();
  // A DaemonSet's pod on another node replaces nothing.
  for (const pair of pairs) if (!pair.event.pod.pinnedTo) pair.to ??= others.pop()?.pod.nodeName;
  const moves = new Map<string, Move>();
  for (const { event, to = null } of pairs) {
    const [from, reason] = [event.pod.nodeName!, event.reason!];
    const key = `${from} ${to ?? "~"} ${reason}`;
    const known = moves.get(key);
    if (known) known.pods++;
    else moves.set(key, { from, to, pods: 1, reason });
  }
  const sorted = [...moves.keys()].sort().map((key) => moves.get(key)!);
  return sorted.concat(creationsOn(others.map(({ pod }) => pod.nodeName!)));
}

function creationsOn(nodeNames: string[]): Move[] {
  const moves: Move[] = [];
  for (const to of nodeNames.sort())
    if (moves.at(-1)?.to === to) moves.at(-1)!.pods++;
    else moves.push({ from: null, to, pods: 1, reason: "created" });
  return moves;
}

/** How much a workload's final state varies with other tie-breaks. */
export interface Spread {
  fewest: number;
  most: number;
  /** With the tie-breaks that are shown. */
  shown: number;
  desired: number;
  /** Only with other tie-breaks does it lose every ready pod, or block a drain. */
  mayGoDown: boolean;
  mayBlock: boolean;
}

/** What the steps of `berth simulate` have done so far, for the rules that judge a change and not a state. */
export interface ChangeFacts {
  /** Every workload that was there at the start. */
  before: ReadonlyMap<string, ReplicaCounts>;
  histories: ReadonlyMap<string, History>;
  /** The workloads that wanted pods and had none ready for a while, with the event that took the last. */
  outages: ReadonlyMap<string, PodEvent>;
  drains: readonly DrainResult[];
  changedNodes: ReadonlySet<string>;
  spreads: ReadonlyMap<string, Spread>;
}
