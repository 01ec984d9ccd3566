import { labelOf, type Path } from "../../kube/meta.js";
import { PREFERRED } from "../../kube/pod-spec.js";
import { perNodes } from "./shared/node-sets.js";
import { topologyTermsOf } from "./shared/topology-terms.js";
import { workloadRule } from "./shared/workload-rule.js";
import { entriesAt, requiredEntries } from "../explain/causes/selector.js";
import { DEPRECATED_KEYS } from "../explain/near-miss.js";
import type { Repair } from "../repair.js";

export default workloadRule(
  {
    id: "deprecated-label",
    offline: true,
    yieldsTo: ["selector-misses-nodes", "daemonset-misses-nodes", "topology-key-missing", "preference-not-met"],
  },
  function* (subject, shape, { hasCluster }) {
    const { cluster } = subject;
    const { nodeSelector, affinity, topologySpreadConstraints } = shape.spec;
    if (!nodeSelector && !affinity && !topologySpreadConstraints) return;
    const preferred = (shape.spec.affinity?.nodeAffinity?.[PREFERRED] ?? []).flatMap(({ preference }, index) =>
      entriesAt(preference, ["spec", "affinity", "nodeAffinity", PREFERRED, index, "preference"]),
    );
    const uses: { key: string; path: Path }[] = [
      ...[...requiredEntries(shape.spec), ...preferred].map(({ requirement: { key }, path }) => ({
        key,
        path: path[1] === "nodeSelector" ? path : [...path, "key"],
      })),
      ...topologyTermsOf(shape),
    ];
    for (const { key, path } of uses) {
      const successor = DEPRECATED_KEYS.get(key);
      // A pod that names both the old and the new label works on any cluster.
      if (!successor || uses.some((other) => other.key === successor)) continue;
      const areEqual = perNodes(cluster, ["equal", key], () =>
        cluster.nodes.every(({ labels }) => labelOf(labels, key) === labelOf(labels, successor)),
      );
      const isMapKey = path[1] === "nodeSelector";
      const edits: Repair["edits"] = [
        isMapKey ? { op: "rename", path, key: successor } : { op: "set", path, value: successor },
      ];
      yield subject.report({
        severity: "info",
        message: `the label ${key} is deprecated; use ${successor}`,
        details: ["nodes that come later may have only the new key"],
        path,
        part: isMapKey ? "key" : "value",
        repairs: [{ description: `rename the key to ${successor}`, safe: hasCluster && areEqual, edits }],
      });
    }
  },
);
