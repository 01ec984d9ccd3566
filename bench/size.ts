// Sizing 1,000 nodes and 30,000 pods against the whole AWS catalogue.
import { POOL } from "./cluster-parts.js";
import { generateCluster } from "./generate-cluster.js";
import { berth, checkAll, compare, GB, hashOf, report, written } from "./measure.js";

const TYPES = { general: "m6i.8xlarge", memory: "r6i.8xlarge", spot: "m6i.12xlarge", batch: "m6i.16xlarge" };

function* onAws() {
  for (const object of generateCluster({ nodes: 1000, pods: 30_000 })) {
    const { labels } = object.metadata;
    if (object.kind === "Node") labels["node.kubernetes.io/instance-type"] = TYPES[labels[POOL]];
    yield object;
  }
}

export function size() {
  const path = written(`aws-${hashOf("size")}.json`, onAws);
  const base = checkAll(path).seconds;
  for (const survive of ["node", "zone"]) {
    const { seconds, bytes, stdout } = berth("size", "--snapshot", path, "--survive", survive, "-o", "json");
    // The spot pool has no price, so there is no total.
    const { current, proposed } = JSON.parse(stdout);
    const [today, next] = [current, proposed].map(({ groups }) =>
      Math.round(groups.reduce((sum, { monthlyCost }) => sum + (monthlyCost ?? 0), 0)),
    );
    compare(`size --survive ${survive}, against check -A`, seconds, base, "at most", 30);
    report("Its memory", "peak", bytes / GB, "at most", 1, " GB");
    report("Its on-demand nodes, against today's", `$${next} against $${today}`, next / today);
  }
}
