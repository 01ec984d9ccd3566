// Thousands of workloads differ in their names, labels and images, and yet ask the same few things of a node.
import type { Container, PodSpec } from "../../kube/pod-spec.js";
import type { Cluster } from "../cluster/cluster.js";
import type { PodShape } from "../cluster/pod-shape.js";
import type { Pod } from "../cluster/pod.js";
import { Memo } from "../../util/memo.js";

/** What a pod asks of a node, whatever other pods and objects there are. */
export class NodeNeeds {
  /** It has nothing else, so whatever is compiled for it holds for every pod with these needs. */
  readonly pod: Pod;
  private readonly compiled = new Memo<unknown, unknown>(Infinity);

  constructor(shape: PodShape) {
    this.pod = { id: "", name: "", shape, phase: "Pending", ready: false, createdAt: 0 };
  }

  /** What `compile` makes of `pod`, worked out once for each key. */
  once<T>(key: unknown, compile: (pod: Pod) => T): T {
    return this.compiled.get(key, () => compile(this.pod)) as T;
  }
}

const needsIn = ({ resources, restartPolicy, restartPolicyRules }: Container): Container => ({
  name: "",
  resources,
  restartPolicy,
  restartPolicyRules,
});

function onlyNeeds({ spec, requests, scoredCpu, scoredMemory, hostPorts }: PodShape): PodShape {
  const nodeAffinity = spec.affinity?.nodeAffinity;
  const needs: PodSpec = {
    schedulerName: spec.schedulerName,
    nodeSelector: spec.nodeSelector,
    affinity: nodeAffinity && { nodeAffinity },
    tolerations: spec.tolerations,
    containers: spec.containers.map(needsIn),
    initContainers: spec.initContainers?.map(needsIn),
    resources: spec.resources,
    overhead: spec.overhead,
    hostNetwork: spec.hostNetwork,
    hostUsers: spec.hostUsers,
  };
  return {
    namespace: "",
    labels: {},
    ownerId: undefined,
    priority: 0,
    terms: [],
    spec: needs,
    requests,
    scoredCpu,
    scoredMemory,
    hostPorts,
  };
}

const NEEDS_KEPT = 2048;

class KnownNeeds {
  private byShape = new WeakMap<PodShape, NodeNeeds>();
  private readonly byContent = new Map<string, NodeNeeds>();

  of(shape: PodShape): NodeNeeds {
    let needs = this.byShape.get(shape);
    if (needs) return needs;
    // Where every pod has needs of its own, the shapes must not keep them all alive.
    if (this.byContent.size >= NEEDS_KEPT) {
      this.byContent.clear();
      this.byShape = new WeakMap();
    }
    const part = onlyNeeds(shape);
    const key = JSON.stringify(part);
    needs = this.byContent.get(key) ?? new NodeNeeds(part);
    this.byContent.set(key, needs);
    this.byShape.set(shape, needs);
    return needs;
  }
}

const newKnownNeeds = (): KnownNeeds => new KnownNeeds();

export function needsOf(cluster: Cluster, shape: PodShape): NodeNeeds {
  return cluster.derived(newKnownNeeds, []).of(shape);
}
