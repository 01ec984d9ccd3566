import type { Cluster } from "../../../engine/cluster/cluster.js";
import type { Pod } from "../../../engine/cluster/pod.js";
import type { Applied } from "../../../engine/controllers/apply.js";
import type { KubeObject } from "../../../kube/meta.js";
import type { Config } from "../../../input/config/schema.js";
import type { Scope } from "../../scope.js";
import type { ChangeFacts } from "../../state/history.js";
import type { PodEvent } from "../../../engine/simulator/pod-events.js";
import type { Simulator } from "../../../engine/simulator/simulator.js";
import type { Submitted } from "../../submitted.js";
import type { Unchecked } from "../../unchecked.js";
import type { CheckedWorkload } from "./checked-workload.js";

export interface CheckInputs {
  cluster: Cluster;
  /** There are nodes to judge placement against. */
  hasCluster: boolean;
  /** Undefined when the cluster itself is checked. */
  submitted: readonly Submitted[] | undefined;
  /** The releases and kustomizations whose output is among the manifests, and those that could not be rendered. */
  rendering?: { rendered: readonly string[]; failed: readonly Unchecked[]; pruned?: readonly string[] };
  /** Placement was not asked for, so the lack of a cluster leaves nothing unchecked. */
  offline?: boolean;
  scope: Scope;
  /** When the cluster was read, in milliseconds, if that is known. */
  now: number | undefined;
  /** berth.yaml */
  config?: Config;
  /** Every rule that exists, whether or not it runs. */
  ruleIds?: readonly string[];
}

/** The cluster after the steps of a dry run, and what rules may ask about it. */
export interface CheckContext extends CheckInputs {
  simulator: Simulator;
  /** The manifests that the API server could read, and what it made of each. */
  applied: readonly Applied[];
  /** The workloads that the steps can have affected; without steps, all in scope. */
  subjects: readonly CheckedWorkload[];
  /** What the steps did to pods. */
  events: readonly PodEvent[];
  /** The pods that were Pending in the snapshot, with or without a node. The simulation may have placed them since. */
  livePending: readonly Pod[];
  /** What the steps have done. Undefined when the cluster itself is checked. */
  change?: ChangeFacts;
  /** The manifests' accepted objects of a kind; without manifests, all of the cluster's in scope. */
  objectsToCheck<T extends KubeObject>(kind: string): T[];
}
