// Mirrors pkg/scheduler/framework/plugins/dynamicresources/dynamicresources.go.
import type { NodeState } from "../../cluster/node-state.js";
import type { Allocation, ResourceClaim } from "../../../kube/devices.js";
import { formatNodeSelector, nodeSelectorTest } from "../../../kube/node-selector.js";
import {
  allocateOn,
  allocationOf,
  reserveFor,
  shortageOn,
  type NodeAllocation,
  type OpenClaim,
} from "../devices/allocation.js";
import type { Grant } from "../devices/allocator.js";
import { claimSetOf, deviceHead, DEVICES_PLUGIN, type ClaimSet } from "../devices/claim-set.js";
import { deviceBackedRequests, implicitClaimOn } from "../devices/extended-resources.js";
import { Undecidable } from "../devices/selectors.js";
import type { CompiledFilter, Constraint, Plugin, PluginContext } from "../plugin.js";
import { withTest, notCaptured, type ConstraintHead } from "../refusal.js";

const READS = ["ResourceClaim", "ResourceClaimTemplate", "ResourceSlice", "DeviceClass"];
const ELSEWHERE = "resourceclaim not available on the node";
/** kube-scheduler's words when it frees claims that tie a pod to nodes where it does not fit. */
const DEALLOCATED = "deallocation of ResourceClaim completed";
const LONGEST_LIST = 8;

function reachConstraints({ wanted, claim }: ClaimSet["allocated"][number], namespace: string): Constraint[] {
  const { nodeSelector, devices } = claim.status!.allocation!;
  if (!nodeSelector) return [];
  const names = devices?.results?.map(({ device }) => device).join(", ");
  const message = `claim ${wanted.name} holds ${names || "devices"} at ${formatNodeSelector(nodeSelector)}`;
  return [
    {
      ...deviceHead("devices-elsewhere", wanted, namespace),
      scope: "node",
      check: nodeSelectorTest(nodeSelector),
      observe: () => ({ reason: ELSEWHERE, unresolvable: true, lasting: false, found: "out of reach", message }),
    },
  ];
}

/** An earlier entry of a prioritised list is worth more. */
function preferenceOf(claim: ResourceClaim, granted: readonly string[]): number {
  return (claim.spec?.devices?.requests ?? []).reduce((sum, { name, firstAvailable = [] }) => {
    const rank = firstAvailable.findIndex((entry) => granted.includes(`${name}/${entry.name}`));
    return rank < 0 ? sum : sum + LONGEST_LIST - rank;
  }, 0);
}

interface Compiled {
  filter: CompiledFilter;
  score: (node: NodeState) => number;
  key?: string;
  claimKey?: string;
}

function compile(context: PluginContext): Compiled | undefined {
  const { cluster, pod, judged } = context;
  const { namespace, spec, requests } = pod.shape;
  const backed = deviceBackedRequests(cluster, pod);
  if (!spec.resourceClaims?.length && backed.length === 0) {
    // A DeviceClass that is created later may back one of the pod's extended resources, so the pod depends on that
    // kind.
    const watches = cluster.controlPlane.gates.DRAExtendedResource && requests.some(({ name }) => name.includes("/"));
    return watches ? { filter: { constraints: [], reads: ["DeviceClass"] }, score: () => 0, key: "" } : undefined;
  }
  const { allocated, open, faults, held, refusal, doubts } = claimSetOf(context);
  const openOn = (node: NodeState, owner = pod): OpenClaim[] => [
    ...open,
    ...implicitClaimOn(cluster, owner, node, backed),
  ];

  const specs = open.map(({ claim }) => claim.spec);
  const claimKey = allocated.length + backed.length === 0 ? JSON.stringify(specs) : undefined;
  let allocationOn: ((node: NodeState) => NodeAllocation) | undefined;
  const constraints = [...faults];
  const blind = !cluster.captured("ResourceSlice") && cluster.objects.list("ResourceSlice").length === 0;
  if (blind && open.length + backed.length > 0) doubts.push(notCaptured("the nodes' devices", "ResourceSlice"));
  else if (open.length + backed.length > 0) {
    const allocations = new Map<NodeState, NodeAllocation>();
    allocationOn = (node) => {
      if (!allocations.has(node)) allocations.set(node, allocateOn(cluster, node, openOn(node)));
      return allocations.get(node);
    };
    // Allocate up front, because a doubt about any node must be known before the verdict.
    const unjudged = claimKey && judged?.claimKeys.includes(claimKey) ? judged.changed : cluster.nodes;
    const undecided = unjudged.map(allocationOn).find((allocation) => allocation instanceof Undecidable);
    if (undecided) doubts.push(undecided.message);
    const head: ConstraintHead = open[0]
      ? deviceHead("no-devices", open[0].wanted, namespace)
      : { plugin: DEVICES_PLUGIN, code: "no-devices", title: "DEVICES", wanted: `devices for ${backed[0]!.name}` };
    constraints.push(
      withTest(head, {
        scope: "node",
        claimKey,
        check: (node) => allocationOn!(node) !== undefined,
        observe: (node) => ({ reason: "cannot allocate all claims", ...shortageOn(cluster, node, openOn(node)) }),
      }),
    );
  }
  constraints.push(...allocated.flatMap((entry) => reachConstraints(entry, namespace)));

  const settled = (node: NodeState, owner = pod): { claim: ResourceClaim; allocation: Allocation | undefined }[] => {
    const grants = allocationOn?.(node);
    const fresh = Array.isArray(grants)
      ? openOn(node, owner).map(({ claim }, at) => {
          const own = grants.filter((grant) => grant.claim === at);
          return { claim, allocation: allocationOf(node, own) };
        })
      : [];
    return [...allocated.map(({ claim }) => ({ claim, allocation: claim.status?.allocation })), ...fresh];
  };
  const hasPreferences = [...allocated, ...open].some(({ claim }) =>
    claim.spec?.devices?.requests?.some(({ firstAvailable }) => firstAvailable),
  );
  const isIdle = ({ claim }: { claim: ResourceClaim }): boolean =>
    claim.status?.allocation?.nodeSelector !== undefined &&
    (claim.status.reservedFor ?? []).every(({ name }) => name === pod.name);
  const postFilter = (reasons: readonly string[]): { message: string; freesDevices: boolean } => {
    const freesDevices = reasons.includes(ELSEWHERE) && allocated.some(isIdle);
    return { message: freesDevices ? DEALLOCATED : "still not schedulable", freesDevices };
  };
  return {
    filter: {
      constraints,
      refusal,
      held,
      doubts,
      reads: READS,
      supplies: backed.map(({ name }) => name),
      postFilter: refusal || allocated.length + open.length + backed.length === 0 ? undefined : postFilter,
      reserve: (node, owner = pod) => settled(node, owner).map((it) => reserveFor(owner, it.claim, it.allocation)),
      reservesLocally(node) {
        const grants = allocationOn?.(node);
        // The devices of one pool may share counters.
        const isLocal = ({ device }: Grant): boolean =>
          device.pool.devices.every((it) => it.reach.nodeName === node.name);
        return Array.isArray(grants) && grants.every(isLocal);
      },
    },
    claimKey,
    score(node) {
      if (!allocationOn || !hasPreferences) return 0;
      return settled(node).reduce((sum, { claim, allocation }) => {
        const granted = allocation?.devices?.results?.map(({ request }) => request) ?? [];
        return sum + preferenceOf(claim, granted);
      }, 0);
    },
  };
}

// The scorer reads the allocations that the filter found.
const compiled = new WeakMap<PluginContext, Compiled>();

export const dynamicResources: Plugin = {
  name: DEVICES_PLUGIN,
  readsClaims: true,
  filter(context) {
    const result = compile(context);
    if (result) compiled.set(context, result);
    return result?.filter;
  },
  scorer(context) {
    const result = compiled.get(context);
    return (
      result && {
        scope: "node",
        normalization: "share-of-max",
        key: result.key,
        claimKey: result.claimKey,
        score: result.score,
      }
    );
  },
};
