import { expect, test } from "vitest";
import { node, object, workload } from "../../../test/support/objects.js";
import { createPod, podMaker } from "./create-pod.js";
import { loadCluster } from "./load-cluster.js";
import { replicaSetController } from "./replica-set.js";

const quota = (hard) => object("v1", "ResourceQuota", "few", { spec: { hard } });
const volumeClaimTemplate = { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } };

/** Makes four replicas, and adds each to the cluster before the next. */
function replicas(podSpec, others, makerOf) {
  const set = workload("ReplicaSet", "web", podSpec, { replicas: 4 });
  const cluster = loadCluster([node("a"), set, ...others]);
  const make = makerOf(cluster, replicaSetController.nextOrder(cluster, set));
  return [1, 2, 3, 4].map((serial) => {
    const creation = make(serial);
    for (const change of creation.changes) cluster.apply(change);
    if (creation.pod) cluster.apply({ type: "put-pod", pod: creation.pod });
    return creation;
  });
}

test.each([
  ["nothing in the way", {}, [], 4],
  ["a quota that runs out", {}, [quota({ pods: "2" })], 2],
  ["a claim for each", { volumes: [{ name: "scratch", ephemeral: { volumeClaimTemplate } }] }, [], 4],
  ["a spec that is refused", { restartPolicy: "Sometimes" }, [], 0],
])("replicas with %s are made as if each were the first", (_, podSpec, others, admitted) => {
  const quick = replicas(podSpec, others, podMaker);
  expect(quick).toEqual(replicas(podSpec, others, (cluster, order) => (serial) => createPod(cluster, order, serial)));
  expect(quick.filter(({ pod }) => pod)).toHaveLength(admitted);
});
