import { groupBy } from "../../util/group-by.js";
import { basisOf, describeAddition, isLearnt } from "../explain/causes/additions.js";
import { listOf } from "../wording.js";
import { workloadRule } from "./shared/workload-rule.js";

export default workloadRule({ id: "admission-adds", evenIfStuck: true }, (subject, { spec }) => {
  const learnt = subject.defaulted.filter(isLearnt);
  const hasNewPods = (): boolean => [...subject.placed, ...subject.pending].some(({ simulated }) => simulated);
  if (learnt.length === 0 || !(subject.fromManifest || hasNewPods())) return undefined;
  const names = (added: typeof learnt): string => listOf(added.map((it) => describeAddition(spec, it)));
  return subject.report({
    severity: "info",
    message: `its new pods are judged with ${names(learnt)}`,
    details: [...groupBy(learnt, ({ from }) => from).values()].map(
      (same) => `admission adds ${names(same)}, ${basisOf(same[0]!)}`,
    ),
  });
});
