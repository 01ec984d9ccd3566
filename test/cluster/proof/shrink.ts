import type { Json, KubeObject } from "../support/client.js";
import { compare, type Disagreement, type Explain } from "./compare.js";
import type { Recorder } from "./recorder.js";
import { idOf, type Recording, type Scenario } from "./recording.js";

type Path = (string | number)[];

/** Drops as many items as it can, in ever smaller runs, while what is left still `holds`. */
export async function minimise<T>(items: T[], holds: (kept: T[]) => Promise<boolean>): Promise<T[]> {
  let kept = items;
  for (let size = kept.length; size >= 1; size = size === 1 ? 0 : Math.ceil(size / 2))
    for (let start = 0; start < kept.length;) {
      const candidate = kept.toSpliced(start, size);
      if (await holds(candidate)) kept = candidate;
      else start += size;
    }
  return kept;
}

/** The parts of a pod's spec that can go and leave a valid pod. */
function optionalFields({ kind, spec }: KubeObject, at: Path): Path[] {
  if (kind !== "Pod") return [];
  const fields = Object.keys(spec).filter((field) => !["containers", "nodeName", "affinity"].includes(field));
  const affinities = Object.keys(spec.affinity ?? {}).map((field) => ["affinity", field]);
  return [...fields.map((field) => [field]), ...affinities].map((path) => [...at, "spec", ...path]);
}

function without(scenario: Scenario, paths: Path[]): Scenario {
  const copy = structuredClone(scenario);
  for (const path of paths) delete path.slice(0, -1).reduce((value: Json, step) => value[step], copy)[path.at(-1)!];
  return copy;
}

/** Records ever smaller versions of a scenario on the real control plane, and returns the last that shows the same fault. */
export async function shrink(scenario: Scenario, fault: Disagreement, recorder: Recorder, explain: Explain) {
  let best: { scenario: Scenario; recording: Recording } | undefined;
  // Changing a verdict into another wrong one, such as unknown, would be a different fault.
  const isSame = ({ probe, aspect, berth }: Disagreement) =>
    probe === fault.probe &&
    aspect === fault.aspect &&
    (!["verdict", "rejection"].includes(aspect) || berth === fault.berth);
  const holds = async (candidate: Scenario): Promise<boolean> => {
    const recording = await recorder.record(candidate);
    const stillDisagrees = (await compare(recording, explain)).some(isSame);
    if (stillDisagrees) best = { scenario: candidate, recording };
    return stillDisagrees;
  };

  const index = scenario.probes.findIndex((probe) => idOf(probe) === fault.probe);
  const [earlier, probe] = [scenario.sequence ? scenario.probes.slice(0, index) : [], scenario.probes[index]];
  if (!(await holds({ ...scenario, probes: [...earlier, probe] })))
    throw new Error(`${fault.probe} does not disagree when it is recorded again without the other probes.`);
  await minimise(earlier, (kept) => holds({ ...best!.scenario, probes: [...kept, probe] }));

  const namespaces = scenario.cluster.filter(({ kind }) => kind === "Namespace");
  const others = scenario.cluster.filter(({ kind }) => kind !== "Namespace");
  // One of each kind stays: berth takes a kind with no object for one that the dump left out.
  const kindsIn = (objects: KubeObject[]) => new Set([...objects.map(({ kind }) => kind), "Pod"]).size;
  await minimise(
    others,
    async (kept) =>
      kindsIn(kept) === kindsIn(others) && holds({ ...best!.scenario, cluster: [...namespaces, ...kept] }),
  );

  const small = best!.scenario;
  const paths = (["cluster", "probes"] as const).flatMap((list) =>
    small[list].flatMap((each, at) => optionalFields(each, [list, at])),
  );
  await minimise(paths, (kept) =>
    holds(
      without(
        small,
        paths.filter((path) => !kept.includes(path)),
      ),
    ),
  );
  return best!.recording;
}
