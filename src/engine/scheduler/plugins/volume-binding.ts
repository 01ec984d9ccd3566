// Mirrors volume_binding.go and binder.go in pkg/scheduler/framework/plugins/volumebinding.
import { builtInPluginOf } from "../../../kube/storage-drivers.js";
import { memoized } from "../../../util/memo.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import { formatNodeSelector, type NodeSelector } from "../../../kube/node-selector.js";
import { capacityBytes, CLAIM, isBound, VOLUME, waitsForPod, type PersistentVolume } from "../../../kube/storage.js";
import type { CompiledFilter, Constraint, Plugin, PluginContext, Scorer } from "../plugin.js";
import { withTest, failsEverywhere, notCaptured } from "../refusal.js";
import { affinityOf, keysOf, labelsFor, reaches } from "../volumes/affinity.js";
import { UNBOUND_REASON, unboundClaim, unusableClaim, type ClaimFault } from "../volumes/claim-faults.js";
import { classOf } from "../volumes/matching.js";
import {
  claimHead,
  claimsOf,
  missingClaim,
  missingClaimReason,
  volumeOf,
  type PodClaim,
} from "../volumes/pod-volumes.js";
import { CAPACITY } from "../volumes/storage-capacity.js";
import { isObstacle, WaitingClaim, type Obstacle, type ClaimResolution } from "../volumes/waiting-claim.js";

const NAME = "VolumeBinding";
const READS = [CLAIM, VOLUME, "StorageClass", "CSINode", "CSIDriver", CAPACITY];

function affinityConstraint(cluster: Cluster, wanted: PodClaim, volume: PersistentVolume): Constraint {
  const selectorOn = affinityOf(cluster, volume);
  const { name } = volume.metadata;
  const observerOf = memoized((selector: NodeSelector): Constraint["observe"] => {
    const keys = keysOf(selector);
    const observed = memoized((found: string) => ({
      reason: cluster.controlPlane.messageHasOldVolumeAffinityWording
        ? "node(s) had volume node affinity conflict"
        : "node(s) didn't match PersistentVolume's node affinity",
      unresolvable: true,
      lasting: true,
      found,
      message: `claim ${wanted.name} is bound to volume ${name} in ${formatNodeSelector(selector)}; node has ${found}`,
    }));
    return (node) => observed(labelsFor(node, keys));
  });
  return withTest(claimHead(NAME, "volume-node-affinity", wanted, `volume ${name} of claim ${wanted.name}`), {
    scope: "node",
    key: builtInPluginOf(volume.spec) ? undefined : JSON.stringify(volume.spec?.nodeAffinity ?? null),
    seesLabels: builtInPluginOf(volume.spec) ? undefined : keysOf(volume.spec?.nodeAffinity?.required),
    check: (node) => reaches(node, selectorOn(node)),
    observe: (node) => observerOf(selectorOn(node)!)(node),
  });
}

function missingVolume(name: string, volumeName: string): ClaimFault {
  return {
    code: "volume-missing",
    reason: "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
    lasting: true,
    found: "no such volume",
    message: `claim ${name} is bound to volume ${volumeName}, which does not exist`,
  };
}

interface Waiting {
  wanted: PodClaim;
  claim: WaitingClaim;
}

/** A pod's waiting claims compete for the same volumes, so they are matched together, the smallest first. */
function matchTogether(waiting: Waiting[]): Pick<CompiledFilter, "constraints" | "reserve" | "reservesLocally"> {
  const rank = ({ claim }: Waiting): number => (claim.selectedNode === undefined ? claim.bytes : -1);
  waiting.sort((a, b) => rank(a) - rank(b));
  const outcomes: ClaimResolution[] = [];
  const chosen: ClaimResolution[] = [];
  let last: NodeState | undefined;
  const outcomesOn = (node: NodeState): ClaimResolution[] => {
    if (node === last) return outcomes;
    last = node;
    chosen.length = 0;
    waiting.forEach(({ wanted, claim }, at) => {
      // The scheduler looks for a volume each time that the pod names the claim, though it binds only one.
      for (let use = 0; use < wanted.uses; use++) {
        const outcome = claim.outcomeOn(node, chosen);
        chosen.push(outcome);
        if (use === 0 || isObstacle(outcome)) outcomes[at] = outcome;
      }
    });
    return outcomes;
  };
  // The scheduler reports one reason for all unbound claims: that of the first which fails.
  const reasonOn = (node: NodeState): string =>
    outcomesOn(node).find(isObstacle) === "capacity" && !outcomes.includes("selected-elsewhere")
      ? "node(s) did not have enough free storage"
      : "node(s) didn't find available persistent volumes to bind";
  const keys = waiting.map(({ wanted, claim }) => claim.key && `${wanted.uses} ${claim.key}`);
  return {
    constraints: waiting.map(({ wanted, claim }, at) =>
      withTest(claimHead(NAME, "no-volume-for-claim", wanted, claim.wanted), {
        scope: "node",
        claimKey: keys.includes(undefined) ? undefined : `${at} ${keys.join()}`,
        check: (node) => !isObstacle(outcomesOn(node)[at]!),
        observe(node) {
          const { message, ...rest } = claim.describe(node, outcomesOn(node)[at] as Obstacle);
          const repeated = wanted.uses > 1 && !isObstacle(claim.outcomeOn(node, []));
          const cause = `pod names claim ${wanted.name} in ${wanted.uses} volumes, and the scheduler wants a volume for each`;
          return { ...rest, reason: reasonOn(node), unresolvable: true, message: repeated ? cause : message };
        },
      }),
    ),
    reserve: (node) => waiting.flatMap(({ claim }, at) => claim.reserve(node, outcomesOn(node)[at]!)),
    reservesLocally: (node) => waiting.every(({ claim }, at) => claim.takesLocally(outcomesOn(node)[at]!)),
  };
}

function compile({ cluster, pod, profile }: PluginContext, claims: PodClaim[]): CompiledFilter {
  const constraints: Constraint[] = [];
  const refusals: string[] = [];
  const doubts: string[] = [];
  const waiting: Waiting[] = [];
  let unbound = false;
  for (const wanted of claims) {
    const { claim, name } = wanted;
    const fail = ({ code, ...observation }: ClaimFault): number =>
      constraints.push(failsEverywhere(claimHead(NAME, code, wanted), observation));
    if (!claim) {
      if (!wanted.ephemeral && !cluster.captured(CLAIM)) {
        doubts.push(notCaptured(`claim ${name}`, CLAIM));
        continue;
      }
      refusals.push(missingClaimReason(wanted));
      // Report a missing claim once. VolumeRestrictions runs first and reports it, if it is enabled.
      if (wanted.ephemeral || !profile.preFilters.includes("VolumeRestrictions"))
        constraints.push(missingClaim(NAME, wanted));
      continue;
    }
    const unusable = unusableClaim(pod, wanted, claim);
    const storageClass = classOf(cluster, claim);
    const volumeName = claim.spec?.volumeName ?? "";
    if (unusable) {
      refusals.push(unusable.reason);
      fail(unusable);
    } else if (isBound(claim)) {
      const volume = volumeOf(cluster, claim);
      if (volume) constraints.push(affinityConstraint(cluster, wanted, volume));
      else if (cluster.captured(VOLUME)) fail(missingVolume(name, volumeName));
      else doubts.push(notCaptured(`volume ${volumeName} of claim ${name}`, VOLUME));
    } else if (storageClass && waitsForPod(storageClass) && !volumeName) {
      waiting.push({ wanted, claim: new WaitingClaim(cluster, claim, storageClass) });
    } else {
      const outcome = unboundClaim(cluster, claim);
      if (typeof outcome === "string") doubts.push(outcome);
      else fail(outcome);
      unbound ||= typeof outcome !== "string";
    }
  }
  // The StatefulSet controller lists its templates' claims first. That order breaks ties between claims of equal size.
  const isOwn = ({ wanted }: Waiting): number => Number(!wanted.name.endsWith(`-${pod.name}`));
  if (pod.shape.owner?.kind === "StatefulSet") waiting.sort((a, b) => isOwn(a) - isOwn(b));
  const matched = matchTogether(waiting);
  return {
    reserve: matched.reserve,
    reservesLocally: matched.reservesLocally,
    constraints: [...constraints, ...matched.constraints],
    reportsEveryReason: true,
    refusal: refusals[0] ?? (unbound ? UNBOUND_REASON : undefined),
    doubts: [...doubts, ...waiting.flatMap(({ claim }) => claim.doubt ?? [])],
    reads: READS,
  };
}

/** Prefers the nodes where the pod's new claims fill the least of their storage. Mirrors volumebinding/scorer.go. */
function capacityScorer({ cluster, pod }: PluginContext): Scorer | undefined {
  const waiting = claimsOf(cluster, pod).flatMap(({ claim }) => {
    const storageClass = claim && !isBound(claim) && !claim.spec?.volumeName ? classOf(cluster, claim) : undefined;
    return storageClass && waitsForPod(storageClass) ? [new WaitingClaim(cluster, claim!, storageClass)] : [];
  });
  if (waiting.length === 0) return undefined;
  const score = (node: NodeState): number => {
    const chosen: ClaimResolution[] = [];
    for (const claim of waiting) chosen.push(claim.outcomeOn(node, chosen));
    // Once one claim takes an existing volume, only such claims count.
    const hasVolumes = chosen.some((it) => typeof it !== "string");
    const classes = new Map<string, { requested: number; capacity: number }>();
    waiting.forEach((claim, at) => {
      const outcome = chosen[at]!;
      const own =
        typeof outcome !== "string" ? capacityBytes(outcome) : hasVolumes ? undefined : claim.capacityOn(node);
      if (own === undefined) return;
      const { requested = 0, capacity = 0 } = classes.get(claim.className) ?? {};
      classes.set(claim.className, { requested: requested + claim.bytes, capacity: hasVolumes ? capacity + own : own });
    });
    const free = [...classes.values()].map((it) => Math.max(0, 100 - Math.trunc((it.requested * 100) / it.capacity)));
    return Math.round(free.reduce((sum, each) => sum + each, 0) / free.length) || 0;
  };
  return { scope: "node", normalization: "none", score };
}

export const volumeBinding: Plugin = {
  name: NAME,
  readsClaims: true,
  filter(context) {
    const claims = claimsOf(context.cluster, context.pod);
    return claims.length > 0 ? compile(context, claims) : undefined;
  },
  scorer: (context) =>
    context.cluster.controlPlane.gates.StorageCapacityScoring ? capacityScorer(context) : undefined,
};
