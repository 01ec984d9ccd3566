import type { Pod } from "../../engine/cluster/pod.js";
import { ARCH_LABEL, failureOf } from "../../engine/simulator/failing-pods.js";
import { labelOf } from "../../kube/meta.js";
import type { Violation } from "../finding.js";
import { containerFacts } from "../network/pod-evidence.js";
import { listOf, namesOf, plural } from "../wording.js";
import type { CheckedWorkload } from "./shared/checked-workload.js";
import type { Rule } from "./shared/rule.js";

/** For pods that fail on some CPU architectures and are ready on the others. */
function byArchitecture(subject: CheckedWorkload, failing: readonly Pod[]): Partial<Violation> | undefined {
  const { cluster, placed } = subject;
  const archesOf = (pods: readonly Pod[]): string[] =>
    [...new Set(pods.map((pod) => labelOf(cluster.nodeOf(pod)?.labels, ARCH_LABEL) ?? ""))].sort();
  const [bad, good] = [archesOf(failing), archesOf(placed.filter(({ ready }) => ready))];
  if (good.length === 0 || [...bad, ...good].includes("") || bad.some((arch) => good.includes(arch))) return undefined;
  const edits = [{ op: "set", path: ["spec", "nodeSelector", ARCH_LABEL], value: good[0]! } as const];
  return {
    message: `its pods fail on ${listOf(bad)} nodes and only there`,
    details: [`those on ${listOf(good)} are ready, so the image may not be built for ${listOf(bad, 3, "or")}`],
    repairs: subject.workload.object ? [{ description: `select ${ARCH_LABEL}=${good[0]}`, safe: false, edits }] : [],
  };
}

function report(subject: CheckedWorkload, failing: readonly Pod[]): Violation {
  const { placed, old, workload } = subject;
  const live = failing.filter(({ simulated }) => !simulated);
  const first = live[0] ?? failing[0]!;
  const { container, reason } = failureOf(first)!;
  const alike = live.filter((pod) => {
    const other = failureOf(pod)!;
    return other.reason === reason && other.container.name === container.name;
  });
  const added = failing.length - live.length;
  const arch = byArchitecture(subject, failing);
  const list = first.status?.initContainerStatuses?.includes(container) ? "initContainers" : "containers";
  const index = workload.template?.spec[list]?.findIndex(({ name }) => name === container.name) ?? -1;
  return subject.report({
    severity: "warning",
    message:
      arch?.message ??
      `${failing.length} of ${plural(placed.length, "pod")} ${failing.length === 1 ? "keeps" : "keep"} failing to start`,
    details: [
      `container ${container.name} is in ${reason}${alike.length > 0 ? ` in ${namesOf(alike)}` : " in the live pods"}`,
      ...containerFacts(container).flatMap((fact) => fact || []),
      ...(arch?.details ?? []),
      ...(added > 0
        ? [`berth assumes the same of ${plural(added, "new pod")}: nothing here changes what they run`]
        : []),
      ...(old.length > 0
        ? [`${plural(old.length, "pod")} of an earlier revision ${old.length === 1 ? "stays" : "stay"}`]
        : []),
    ],
    path: index < 0 ? undefined : ["spec", list, index, "image"],
    repairs: arch?.repairs,
  });
}

export default {
  id: "containers-fail",
  bySubject: true,
  *check({ subjects }) {
    for (const subject of subjects) {
      const failing = subject.unready.filter(failureOf);
      if (failing.length > 0) yield report(subject, failing);
    }
  },
} satisfies Rule;
