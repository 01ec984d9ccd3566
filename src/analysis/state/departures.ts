import { namesOf, plural } from "../wording.js";
import { groupBy } from "../../util/group-by.js";
import { isDeparture } from "./history.js";
import type { PodEvent } from "../../engine/simulator/pod-events.js";

export function nodesIn(events: readonly PodEvent[]): string {
  return namesOf(events.map(({ pod }) => ({ name: pod.nodeName! })));
}

/** A clause that says what removed `pods` from their nodes. All `events` have the same reason. */
export function takenBy(events: readonly PodEvent[], pods = plural(events.length, "pod")): string {
  const { type, reason, cause = "" } = events[0]!;
  const nodes = nodesIn(events);
  if (type === "unreachable") return `the failure of ${nodes} takes ${pods}`;
  const clauses: Partial<Record<typeof reason & string, string>> = {
    evicted: `the drain evicts ${pods} from ${nodes}`,
    taint: `the taint ${cause} evicts ${pods} from ${nodes}`,
    preempted: `pods of higher priority preempt ${pods} on ${nodes}`,
    "node-gone": `the loss of ${nodes} takes ${pods}`,
    "out-of-scope": `its controller deletes ${pods} from ${nodes}`,
    "rolled-out": `the rollout deletes ${pods}`,
  };
  return clauses[reason!] ?? `the change deletes ${pods} on ${nodes}`;
}

/** One line for each cause of involuntary pod removal. */
export function departureLines(events: readonly PodEvent[]): string[] {
  const forced = events.filter(
    (it) => isDeparture(it) && ["evicted", "taint", "preempted", "node-gone"].includes(it.reason!),
  );
  return [...groupBy(forced, ({ reason, cause }) => (reason === "taint" ? cause : reason)).values()].map((same) =>
    takenBy(same),
  );
}
