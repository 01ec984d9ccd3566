import { labelOf, ZONE_LABEL } from "../../kube/meta.js";
import { evidenceLines } from "./shared/cause-rule.js";
import { missesOf, openNodes, perNodes, selectionOf } from "./shared/node-sets.js";
import { topologyTermsOf, type TopologyTerm } from "./shared/topology-terms.js";
import { workloadRule } from "./shared/workload-rule.js";
import { missEvidence } from "../explain/causes/selector.js";
import { topologyKeyRepairs } from "../explain/causes/spread.js";
import { namesWith } from "../wording.js";

function effectOf({ type, required }: TopologyTerm): string {
  if (type === "spread")
    return required
      ? "with DoNotSchedule, a node without the key is ruled out"
      : "with ScheduleAnyway, a node without the key gets no score for any spread";
  if (type === "podAffinity" && required) return "a required podAffinity rules out a node without the key";
  return `the ${type} term does nothing on a node without the key${type === "podAffinity" ? "" : ", so replicas may share it"}`;
}

export default workloadRule({ id: "topology-key-missing" }, function* (subject, shape) {
  const { cluster } = subject;
  const { spec } = shape;
  const told: string[] = [];
  for (const term of spec.nodeName ? [] : topologyTermsOf(shape)) {
    const { key, path, required, type } = term;
    if (cluster.topology(key).complete) continue;
    const lacking = perNodes(cluster, ["lacking", selectionOf(spec), spec.tolerations, key], () =>
      openNodes(cluster, spec).filter(({ labels }) => labelOf(labels, key) === undefined),
    );
    if (lacking.length === 0 || told.includes(key)) continue;
    told.push(key);
    const isTotal = lacking.length === openNodes(cluster, spec).length;
    const misses = missesOf(cluster, { key, operator: "Exists" });
    // Many charts prefer zone anti-affinity by default, which is harmless in a cluster without zones.
    const isIdle =
      !required && misses.length === 0 && (subject.desired < 2 || (type !== "spread" && key === ZONE_LABEL));
    yield subject.report({
      severity: isIdle ? "info" : "warning",
      message: isTotal
        ? `no node that the pod could use has the topologyKey ${key}`
        : `${namesWith(lacking, "lacks", "lack")} the topologyKey ${key}`,
      details: [...evidenceLines(misses.slice(0, 2).map(missEvidence)), effectOf(term)],
      path,
      part: "value",
      repairs: topologyKeyRepairs(path, misses).map((it) => ({ ...it, safe: it.safe && isTotal })),
    });
  }
});
