import { Counter, type Registry } from "prom-client";
import type { ClusterWatch } from "../session/watch/cluster-watch.js";
import type { Logger } from "./log.js";
import { addGauge } from "./metrics.js";

/** A relist after 410 takes a moment, and is no outage. */
export const STALE_GRACE_MS = 3000;

/** Puts the watcher's health into the log and the metrics. Call it before `run`. */
export function observeWatch(watched: ClusterWatch, registry: Registry, log: Logger): void {
  const counter = (name: string, help: string): Counter =>
    new Counter({ name, help, labelNames: ["kind"], registers: [registry] });
  const changes = counter("berth_watch_changes_total", "Changes taken from the cluster.");
  const failures = counter("berth_watch_failures_total", "Times that a watch broke.");
  const gauge = (name: string, help: string, read: () => number): void =>
    addGauge(registry, name, help, [], () => [[{}, read()]]);
  gauge("berth_watch_synced", "1 once every kind has been listed.", () => Number(watched.synced));
  gauge("berth_watch_stale_seconds", "How long a watch has been broken; 0 while the data is current.", () => {
    const { staleSince } = watched.health(STALE_GRACE_MS);
    return staleSince === undefined ? 0 : (Date.now() - staleSince) / 1000;
  });
  addGauge(registry, "berth_watch_hidden_kind", "1 for each kind that berth cannot list.", ["kind"], () =>
    watched.health().hiddenKinds.map(({ kind }) => [{ kind }, 1]),
  );

  let broken = false;
  watched.on("change", ({ object }) => changes.inc({ kind: object.kind }));
  watched.on("synced", () => log.info(watched.store.counts, "synced"));
  watched.on("status", (kind, status) => {
    if (status.state === "stale") failures.inc({ kind });
    if (status.state === "hidden") log.warn({ kind, reason: status.reason }, "a kind cannot be listed");
    // An outage breaks every watch, and is one event.
    const { reason } = watched.health();
    if (reason !== undefined && !broken) log.warn({ reason }, "a watch broke; retrying");
    if (reason === undefined && broken) log.info("every watch is current again");
    broken = reason !== undefined;
  });
}
