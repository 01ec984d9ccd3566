// CloudNativePG guards its primary with a PodDisruptionBudget, and moves that role off a cordoned node itself.
// Follows internal/controller/replicas.go and reconcilePodDisruptionBudget in cluster_create.go.
import type { Change, Cluster } from "../../cluster/cluster.js";
import type { NodeState } from "../../cluster/node-state.js";
import { isActive, type Pod } from "../../cluster/pod.js";
import { compareText, idOf, labelOf, valueAt, type KubeObject, type Labels } from "../../../kube/meta.js";
import type { DisruptionBudget } from "../../../kube/objects.js";
import { requirementsOfLabels } from "../../../kube/selector.js";
import { builtInFormOf } from "../../../kube/workload-kinds/custom-resources.js";
import { CLOUDNATIVE_PG } from "../../../kube/workload-kinds/operators/cloudnative-pg.js";

const CLUSTER_LABEL = "cnpg.io/cluster";
const ROLE_LABEL = "cnpg.io/instanceRole";
/** Releases before 1.21 have only this one, and later ones set both. */
const OLD_ROLE_LABEL = "role";

interface Database extends KubeObject {
  spec?: {
    instances?: number;
    enablePDB?: boolean;
    nodeMaintenanceWindow?: { inProgress?: boolean; reusePVC?: boolean };
  };
}

const roleOf = (labels: Labels): string | undefined => labelOf(labels, ROLE_LABEL) ?? labelOf(labels, OLD_ROLE_LABEL);

/** The least number of ready pods that the operator's budget for each role asks for. Zero: it has no such budget. */
function minimumsOf({ spec = {} }: Database): { primary: number; replica: number } {
  const { instances = 1, enablePDB = true, nodeMaintenanceWindow: { inProgress = false, reusePVC = true } = {} } = spec;
  const isLifted = inProgress && reusePVC;
  return {
    primary: enablePDB && !(isLifted && instances === 1) ? 1 : 0,
    replica: enablePDB && !isLifted ? Math.max(0, instances - 2) : 0,
  };
}

/** The budgets that the operator makes, changes or deletes when a Cluster is applied. */
export function budgetChanges(cluster: Cluster, object: KubeObject, live: KubeObject | undefined): Change[] {
  if (builtInFormOf(object) !== CLOUDNATIVE_PG) return [];
  const {
    apiVersion,
    kind,
    metadata: { name, namespace },
  } = object;
  const [wanted, had] = [minimumsOf(object), live && minimumsOf(live)];
  return (["primary", "replica"] as const).flatMap((role): Change[] => {
    const budget: DisruptionBudget = {
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: {
        name: role === "primary" ? `${name}-primary` : name,
        namespace,
        ownerReferences: [{ apiVersion, kind, name, controller: true }],
      },
      spec: { minAvailable: wanted[role], selector: { matchLabels: { [CLUSTER_LABEL]: name, [ROLE_LABEL]: role } } },
    };
    const existing = cluster.objects.withId(idOf(budget));
    const isOthers =
      existing &&
      cluster.objects.ownerOf(idOf(budget)) !== idOf(object) &&
      !valueAt(existing, ["spec", "selector", "matchLabels", CLUSTER_LABEL]);
    if (isOthers || wanted[role] === had?.[role]) return [];
    return [wanted[role] > 0 ? { type: "put", object: budget } : { type: "delete", id: idOf(budget) }];
  });
}

function withRole(pod: Pod, role: string): Change {
  const labels = { ...pod.shape.labels, [ROLE_LABEL]: role, [OLD_ROLE_LABEL]: role };
  return { type: "put-pod", pod: { ...pod, shape: { ...pod.shape, labels } } };
}

function instancesBeside(cluster: Cluster, { shape: { namespace, labels } }: Pod): Pod[] {
  const selector = requirementsOfLabels({ [CLUSTER_LABEL]: labelOf(labels, CLUSTER_LABEL)! });
  return cluster.pods
    .matching(namespace, selector)
    .filter((pod) => isActive(pod) && isInstance(pod))
    .sort((a, b) => compareText(a.id, b.id));
}

function isInstance({ shape: { labels } }: Pod): boolean {
  const isOfDatabase = labelOf(labels, CLUSTER_LABEL) !== undefined;
  return isOfDatabase && (labelOf(labels, "cnpg.io/podRole") === "instance" || roleOf(labels) !== undefined);
}

/** The name of the Cluster whose primary the budget guards. */
export function databaseGuardedBy(budget: DisruptionBudget): string | undefined {
  const labels = budget.spec?.selector?.matchLabels ?? {};
  return roleOf(labels) === "primary" ? labelOf(labels, CLUSTER_LABEL) : undefined;
}

/** Whether it is one of the operator's budgets, for instances that can swap roles when a node is cordoned. */
export function isLiftedBySwitchover(cluster: Cluster, budget: DisruptionBudget, [pod]: readonly Pod[]): boolean {
  const labels = budget.spec?.selector?.matchLabels ?? {};
  const isOperators = roleOf(labels) !== undefined && labelOf(labels, CLUSTER_LABEL) !== undefined;
  return isOperators && pod !== undefined && instancesBeside(cluster, pod).length > 1;
}

/** What the operator does about the primaries on a cordoned node. */
export function switchovers(cluster: Cluster, node: NodeState): Change[] {
  return cluster
    .boundTo(node.name)
    .filter((pod) => isActive(pod) && isInstance(pod))
    .flatMap((pod) => {
      const instances = instancesBeside(cluster, pod);
      // Simulated pods have no role yet. The first of a new Cluster is its primary.
      const primary = instances.find(({ shape }) => roleOf(shape.labels) === "primary") ?? instances[0]!;
      const others = instances.filter((it) => it !== primary);
      // It waits until all instances are ready, and no other is on the primary's node.
      const mayMove =
        primary.nodeName === node.name &&
        instances.every((it) => it.ready) &&
        others.every((it) => it.nodeName !== node.name);
      const next = (mayMove && others.find((it) => cluster.nodeOf(it)?.cordoned === false)) || primary;
      const wantedRole = (it: Pod): string => (it === next ? "primary" : "replica");
      return instances
        .filter((it) => roleOf(it.shape.labels) !== wantedRole(it))
        .map((it) => withRole(it, wantedRole(it)));
    });
}
