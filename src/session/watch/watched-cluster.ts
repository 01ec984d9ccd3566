import type { Cluster } from "../../engine/cluster/cluster.js";
import { loadCel } from "../../engine/simulator/prepare-engine.js";
import type { Connection } from "../../input/client/connection.js";
import { behaviourAt, ClusterWatch, type WatchOptions } from "./cluster-watch.js";
import { Mirror } from "./mirror.js";

/**
 * An engine cluster that follows a live one. Changes arrive between turns of the event loop, so never await within a
 * trial. What a listener applies to `cluster` stays until the API server next reports that object.
 */
export class WatchedCluster extends ClusterWatch<Mirror> {
  /** Throws `ClusterError` if the server cannot be reached. */
  static async connect(connection: Connection, options: WatchOptions = {}): Promise<WatchedCluster> {
    const [controlPlane] = await Promise.all([behaviourAt(connection, options), loadCel()]);
    return new WatchedCluster(connection, options, controlPlane, Mirror);
  }

  /** Read it anew each time: it is another object after each `rebuilt` event. */
  get cluster(): Cluster {
    return this.store.cluster;
  }
}
