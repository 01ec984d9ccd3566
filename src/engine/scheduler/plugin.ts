// berth's counterpart of the plugin interfaces in pkg/scheduler/framework/interface.go.
import type { Change, Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { AffinityTerm, HostPort } from "../cluster/pod-shape.js";
import type { Pod } from "../cluster/pod.js";
import type { DomainTally } from "../cluster/topology.js";
import type { Path } from "../../kube/meta.js";
import type { NodeSelectorTerm } from "../../kube/node-selector.js";
import type { Profile } from "../../kube/profile.js";
import type { Requirement } from "../../kube/selector.js";
import type { Taint } from "../../kube/taints.js";
import type { SpreadState } from "./spread.js";

/**
 * What a result for one node depends on, which decides when it can be cached. `node`: the Node object. `load`: also the
 * pods on that node. `cluster`: also pods on other nodes.
 */
export type Scope = "node" | "load" | "cluster";

/** Why a node fails a constraint. It is used only to explain, never to decide. */
export interface Observation {
  /** The scheduler's own words, to the letter. */
  reason: string;
  /** The scheduler does not try preemption on this node. */
  unresolvable: boolean;
  /** Neither waiting nor pods leaving would help. */
  lasting: boolean;
  /** What the node has, in a few words, for a cell of the matrix. */
  found: string;
  /** What the pod wants and what the node has. It omits the node's name, so that equal nodes can be grouped. */
  message: string;
  /** The pods in the way. */
  pods?: readonly Pod[];
  taints?: readonly Taint[];
}

/** What a constraint was compiled from, for rules that look for near misses and repairs. */
export type ConstraintSource =
  | { type: "label"; requirement: Requirement }
  | { type: "terms"; terms: readonly NodeSelectorTerm[] }
  | { type: "resource"; name: string; amount: number }
  | { type: "port"; port: HostPort }
  | { type: "spread"; counts: SpreadState }
  | { type: "pods"; terms: readonly AffinityTerm[] }
  | { type: "claim"; id: string };

/** The smallest requirement that can be tested alone. */
export interface Constraint {
  plugin: string;
  /** Stable, and shown in JSON. */
  code: string;
  scope: Scope;
  /** A column heading. */
  title: string;
  /** What the pod wants, as a noun phrase. */
  wanted: string;
  /** The field that it came from, starting at the pod's `spec`. Undefined if it comes from elsewhere. */
  path?: Path;
  subject?: ConstraintSource;
  /** Equal for all constraints of this `code` that give the same verdicts, so that pods can share them. */
  key?: string;
  /** As `key`, for verdicts that also depend on which volumes or devices are free. It holds only while those stay. */
  claimKey?: string;
  /** For scope `cluster`: only the pods in a node's own domains of `tallies` can change its verdict. */
  perDomain?: boolean;
  /**
   * For scope `cluster`: the per-domain counts that the result depends on. Nodes with equal domains and counts get the
   * same result. Entries may be added later.
   */
  tallies?: readonly DomainTally[];
  /**
   * Whether adding or removing this pod can change a verdict on any node, apart from the capacity that it uses. For
   * scope `cluster` the default is true.
   */
  affectedBy?: (pod: Pod) => boolean;
  /** `affectedBy` is false for the pods of all other namespaces. */
  namespaces?: readonly string[];
  /**
   * The label keys that `observe` reads. Failing nodes that agree in these and in their taints share an observation. If
   * unset, each node gets its own.
   */
  seesLabels?: readonly string[];
  /** In place of `seesLabels`: `observe` reads only how much the node has of this resource, in all and free. */
  seesResource?: number;
  /** The only source of the verdict. It runs for every node, so it must not allocate. */
  check: (node: NodeState) => boolean;
  /** Asked only about a node that fails `check`. */
  observe(node: NodeState): Observation;
}

/** Whether no pod on another node has a say in the verdict, as the cluster stands. */
export function countsNoPods({ scope, tallies }: Constraint): boolean {
  return scope !== "cluster" || tallies?.length === 0;
}

export function passesAll(constraints: readonly Constraint[], node: NodeState): boolean {
  for (const constraint of constraints) if (!constraint.check(node)) return false;
  return true;
}

/**
 * Keeps a plugin's counts current as pods come and go. `supposed` marks a temporary change within one scheduling cycle:
 * a preemption victim or a nominated pod.
 */
export type Tracker = (pod: Pod, node: NodeState, delta: 1 | -1, supposed: boolean) => void;

export interface CompiledFilter {
  /** In the order in which the scheduler tests them. */
  constraints: Constraint[];
  /** The message lists each distinct reason of this plugin, not only the first. */
  reportsEveryReason?: boolean;
  /** The message with which PreFilter rejects the pod. Also return a constraint that fails on every node. */
  refusal?: string;
  /** PreFilter leaves only these nodes. The constraints must fail on all others. */
  onlyNodes?: ReadonlySet<string>;
  /** What could not be evaluated. A pod that passes the constraints is then still `unknown`. */
  doubts?: string[];
  /** The kinds that were read beyond Node, Namespace and Service. A change to one compiles the pod again. */
  reads?: readonly string[];
  track?: Tracker;
  /** The other changes that binding the pod to this node makes: bound volumes and allocated devices. */
  reserve?(node: NodeState, pod?: Pod): Change[];
  /** Whether the changes of `reserve` leave what is free on every other node as it is. */
  reservesLocally?(node: NodeState): boolean;
  /** PreEnqueue holds the pod, so the scheduler never tries it and writes no message. */
  held?: boolean;
  /** What the plugin's PostFilter does and adds to the message, given the nodes' reasons. */
  postFilter?(reasons: readonly string[]): { message: string; freesDevices: boolean };
  /** Extended resources that this plugin provides on a node that lists none of them as allocatable. */
  supplies?: readonly string[];
}

/** How raw scores of the feasible nodes become 0 to 100. */
export type Normalization = "none" | "share-of-max" | "inverse-share-of-max" | "min-max" | "fewest";

/** With `fewest`, the raw score of an ignored node. It is normalised to 0. */
export const UNSCORED = -1;

export interface Scorer {
  scope: Scope;
  normalization: Normalization;
  /**
   * For scope `cluster`: called with the feasible nodes before `score`. `sizes` says how many equivalent nodes each
   * stands for.
   */
  prepare?(feasible: readonly NodeState[], sizes?: readonly number[]): void;
  /** A raw whole number. The framework normalises and weights it. */
  score(node: NodeState): number;
  /** Adds the weighted scores of many nodes to `sums`, by node id. For a scorer that need not visit the nodes. */
  addScores?(ids: Int32Array, weight: number, sums: Int32Array): void;
  /** For scope `node` or `load`: nodes outside these sets score 0, and can be skipped. */
  only?: readonly ReadonlySet<NodeState>[];
  /** Equal for all of this plugin's scorers that give the same scores, so that pods can share them. */
  key?: string;
  /** As for a constraint. */
  claimKey?: string;
  /**
   * For scope `cluster`: the per-domain counts that the result depends on. Nodes with equal domains and counts get the
   * same result. Entries may be added later.
   */
  tallies?: readonly DomainTally[];
  track?: Tracker;
}

export interface PluginContext {
  cluster: Cluster;
  pod: Pod;
  profile: Profile;
  /** The `claimKey`s that a sibling was judged by without a doubt, and the only nodes whose supply has changed since. */
  judged?: { claimKeys: readonly (string | undefined)[]; changed: readonly NodeState[] };
}

/** Either method returns undefined when the pod gives it nothing to do. */
export interface Plugin {
  name: string;
  /** It reads the pod's own claims, so siblings cannot share what it compiles. */
  readsClaims?: boolean;
  /** It reads nothing but the pod's `NodeNeeds` and the profile, so pods with equal needs share what it compiles. */
  readsOnlyNeeds?: boolean;
  filter?(context: PluginContext): CompiledFilter | undefined;
  scorer?(context: PluginContext): Scorer | undefined;
}
