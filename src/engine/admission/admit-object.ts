// What the API server does with an object that is applied, in its order. The first step that objects ends it.
import { hasUnseenRecord } from "../../kube/apply-merge.js";
import { isModelled } from "../../kube/kinds.js";
import { withValueAt, type KubeObject } from "../../kube/meta.js";
import { CLAIM, classNameOf } from "../../kube/storage.js";
import { makesPods } from "../../kube/workloads.js";
import type { Cluster } from "../cluster/cluster.js";
import { keyOfObject, serverRefusal } from "./answered.js";
import { checkAgainstCluster, dualStackDoubts } from "./cluster-rules.js";
import { defaultClassName } from "./default-storage-class.js";
import { checkObjectQuotas } from "./object-quota.js";
import { patchFaults } from "./patch-faults.js";
import { checkPolicies } from "./policies/check-policies.js";
import type { Problem, Ruling } from "./problem.js";
import { validateObject } from "./validation/validate-object.js";
import { validateUpdate } from "./validation/validate-update.js";

export interface ObjectRequest {
  manifest: KubeObject;
  live: KubeObject | undefined;
  /** The manifest merged into the live object. */
  whole: KubeObject;
  /** The same, with only as much of the template as the live object has. */
  comparable: KubeObject;
}

/** Positions in lists shift in a merge. */
const keyOf = ({ path, message }: Problem): string => [...path.filter((it) => typeof it === "string"), message].join();

function validate({ controlPlane }: Cluster, { manifest, live, whole }: ObjectRequest): Problem[] {
  const problems = validateObject(whole, controlPlane, live);
  if (!live || problems.length === 0) return problems;
  const keysOf = (object: KubeObject): Set<string> => new Set(validateObject(object, controlPlane, live).map(keyOf));
  // The server spares what it stored under older rules, and a snapshot's objects only seem to lack fields.
  const old = keysOf(live);
  const own = hasUnseenRecord(live) ? keysOf(manifest) : undefined;
  return problems.filter((it) => !old.has(keyOf(it)) && (own?.has(keyOf(it)) ?? true));
}

const sure = (problems: Problem[]): Ruling => ({ problems, doubts: [] });

/** A quota by StorageClass counts the class that a claim is given. */
function withDefaultClass(cluster: Cluster, object: KubeObject): KubeObject {
  if (object.kind !== CLAIM || classNameOf(object) !== undefined) return object;
  return withValueAt(object, ["spec", "storageClassName"], defaultClassName(cluster));
}

function inOrder(...steps: (() => Ruling)[]): Ruling {
  const doubts: string[] = [];
  for (const step of steps) {
    const ruling = step();
    if (ruling.problems.length > 0) return ruling;
    doubts.push(...ruling.doubts);
  }
  return { problems: [], doubts };
}

/** For a manifest. Paths start at its root. A new Pod's spec is left to `admit`. */
export function admitObject(cluster: Cluster, request: ObjectRequest): Ruling {
  const answer = cluster.serverAnswers?.get(keyOfObject(request.manifest));
  const { problems, doubts } = admitByModel(cluster, request);
  if (!answer) return { problems, doubts };
  // The model's words point at a field, so they go first where both refuse.
  if (answer.refusal) return sure(problems.length > 0 ? problems : serverRefusal(answer.refusal, []));
  if (answer.doubt) return { problems, doubts: [answer.doubt] };
  // The server saw this object alone: not kubectl's patch, and none of the rules that come with it.
  const isNewRule = (id = ""): boolean =>
    cluster.objects.withId(id) !== undefined && !cluster.objects.withId(id)!.metadata.uid;
  return sure(
    problems.filter(({ by, source }) => ["ResourceQuota", "NodePort", "kubectl"].includes(by) || isNewRule(source)),
  );
}

function admitByModel(cluster: Cluster, request: ObjectRequest): Ruling {
  const { live, comparable } = request;
  const object = live ? request.whole : withDefaultClass(cluster, request.whole);
  const operation = live ? "UPDATE" : "CREATE";
  const mayExist = !live && !isModelled(object) && !makesPods(object);
  return inOrder(
    () => sure(validate(cluster, request)),
    () => sure(live ? patchFaults(live, request.manifest) : []),
    () => sure(live ? validateUpdate(live, comparable, cluster.controlPlane) : []),
    () => ({ problems: checkAgainstCluster(cluster, object, live), doubts: dualStackDoubts(cluster, object, live) }),
    () =>
      object.kind === "Pod" && !live
        ? sure([])
        : checkPolicies(cluster, { object, oldObject: live, operation, mayExist }),
    () => checkObjectQuotas(cluster, object, live),
  );
}

/**
 * For a claim that a controller makes from a template.
 * @param earlier The same pod's other new claims. Without it, quotas are left aside.
 */
export function admitClaimOfPod(
  cluster: Cluster,
  claim: KubeObject,
  earlier: readonly KubeObject[] | undefined,
): Problem[] {
  const { controlPlane } = cluster;
  return inOrder(
    () => sure(controlPlane.statefulSetTemplatesValidated ? [] : validateObject(claim, controlPlane)),
    () => sure(checkAgainstCluster(cluster, claim, undefined)),
    () => checkPolicies(cluster, { object: claim, operation: "CREATE", controller: "statefulset-controller" }),
    () => (earlier ? checkObjectQuotas(cluster, claim, undefined, earlier) : sure([])),
  ).problems;
}
