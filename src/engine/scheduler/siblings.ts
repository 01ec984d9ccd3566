// The pods of a StatefulSet or an indexed Job each have their own shape, for their name, index and claims. To the
// scheduler they are still alike apart from the claims, unless something selects pods by name or index.
import type { Cluster } from "../cluster/cluster.js";
import type { PodShape } from "../cluster/pod-shape.js";
import { servicesSelecting } from "../cluster/services.js";
import type { Constraint, Scorer } from "./plugin.js";

const IDENTITY_LABELS = [
  "statefulset.kubernetes.io/pod-name",
  "apps.kubernetes.io/pod-index",
  "batch.kubernetes.io/job-completion-index",
];

function selectsByIdentity(cluster: Cluster, { namespace, labels, spec, terms, owner }: PodShape): boolean {
  const own = JSON.stringify([spec.topologySpreadConstraints, terms, owner?.selector]);
  const services = servicesSelecting(cluster, namespace, labels);
  return IDENTITY_LABELS.some(
    (key) =>
      own.includes(key) || cluster.pods.hasTermOn(key) || services.some((it) => Object.hasOwn(it.spec!.selector!, key)),
  );
}

/** Equal for pods that only the plugins which read claims can tell apart. */
export function familyOf(cluster: Cluster, shape: PodShape): PodShape | string {
  const { namespace, labels, owner, spec } = shape;
  if (!IDENTITY_LABELS.some((key) => key in labels)) return shape;
  // A team's plugin sees the whole pod.
  if (cluster.controlPlane.plugins?.length || selectsByIdentity(cluster, shape)) return shape;
  const shared = Object.entries(labels).filter(([key]) => !IDENTITY_LABELS.includes(key));
  const volumes = spec.volumes?.filter(({ persistentVolumeClaim }) => !persistentVolumeClaim);
  return JSON.stringify([namespace, owner, shared, { ...spec, hostname: undefined, volumes }]);
}

/** Whether two siblings' constraints or scorers are known to give the same results, pair by pair. */
export function areAlike(ours: readonly (Constraint | Scorer)[], theirs: readonly (Constraint | Scorer)[]): boolean {
  const nameOf = (part: Constraint | Scorer): string | undefined => {
    const key = part.claimKey ?? part.key;
    return key === undefined ? undefined : `${"code" in part && part.code} ${key}`;
  };
  return (
    ours.length === theirs.length &&
    ours.every(
      (part, at) => part === theirs[at] || (nameOf(part) !== undefined && nameOf(part) === nameOf(theirs[at]!)),
    )
  );
}
