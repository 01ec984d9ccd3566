import { isFinished } from "../../engine/cluster/pod.js";
import { compareText } from "../../kube/meta.js";
import type { DrainResult, Move, ReplicaCounts } from "./results.js";
import type { PodEvent } from "../../engine/simulator/pod-events.js";
import type { PodShape } from "../../engine/cluster/pod-shape.js";

/** What happened to one workload's pods. */
export interface History {
  /** Filled in when first asked for. */
  moves?: Move[];
  events: PodEvent[];
  /** Those of the pods that were removed. One may come more than once. */
  removedShapes: PodShape[];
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
    if (!history)
      histories.set(
        event.workloadId,
        (history = {
          events: [],
          removedShapes: [],
          change: 0,
          lowestChange: 0,
          lowPoint: undefined,
          moves: undefined,
        }),
      );
    history.events.push(event);
    const { shape } = event.pod;
    if (event.type === "removed" && history.removedShapes.at(-1) !== shape) {
      // A push would make room for sixteen more, and nearly always there is one.
      if (history.removedShapes.length === 0) history.removedShapes = [shape];
      else history.removedShapes.push(shape);
    }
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
  const moves = left.map(({ pod, reason }): Move => {
    const twin = arrived.get(pod.id);
    if (twin) arrived.delete(pod.id);
    return { from: pod.nodeName!, to: twin?.pod.nodeName ?? null, pods: 1, reason: reason! };
  });
  const arrivals = new Map<string, number>();
  for (const { pod } of arrived.values()) arrivals.set(pod.nodeName!, (arrivals.get(pod.nodeName!) ?? 0) + 1);
  for (const move of moves) {
    const count = move.to === null && arrivals.get(move.from!);
    if (count) arrivals.set((move.to = move.from!), count - 1);
  }
  const others: string[] = [];
  arrivals.forEach((count, nodeName) => {
    while (count-- > 0) others.push(nodeName);
  });
  let taken = 0;
  // A DaemonSet's pod on another node replaces nothing.
  for (let at = 0; at < moves.length && taken < others.length; at++)
    if (moves[at]!.to === null && !left[at]!.pod.pinnedTo) moves[at]!.to = others[taken++]!;
  const merged: Move[] = [];
  for (const move of moves.sort(compareMoves))
    if (merged.length > 0 && compareMoves(merged.at(-1)!, move) === 0) merged.at(-1)!.pods++;
    else merged.push(move);
  return merged.concat(creationsOn(others.slice(taken)));
}

/** Pods that went nowhere come last among those of their node. */
function compareMoves(a: Move, b: Move): number {
  return compareText(a.from!, b.from!) || compareText(a.to ?? "~", b.to ?? "~") || compareText(a.reason, b.reason);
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
  /** Those that still exist. */
  changedNodes: ReadonlySet<string>;
  spreads: ReadonlyMap<string, Spread>;
}
