import type { ControlPlaneConfig } from "../../kube/control-plane-config.js";
import { compareText, idOf, type KubeObject, type Labels } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import { NodeState } from "./node-state.js";
import { ObjectStore } from "./object-store.js";
import { Observation } from "./observation.js";
import { PodIndex } from "./pod-index.js";
import { isFinished, type Pod } from "./pod.js";
import { Movements } from "./movements.js";
import type { ServerAnswers } from "./server-answers.js";
import { buildTopology, type Topology } from "./topology.js";
import { ChangeOrder } from "./change-order.js";
import type { PodSlot } from "./shape-pods.js";
import { LoadTable } from "./load-table.js";
import { ImageIndex } from "./image-index.js";
import { OwnerGraph } from "./owner-graph.js";
import { WeightlessPods } from "./weightless-pods.js";
import { PodSlots } from "./pod-slots.js";

export type Change =
  | { type: "put"; object: KubeObject }
  | { type: "delete"; id: string }
  /** `node` is the pod's, and spares looking for it. */
  | { type: "put-pod"; pod: Pod; node?: NodeState }
  | { type: "delete-pod"; id: string };

/** What a slot held before a trial. */
interface PodNote {
  slot: PodSlot;
  pod: Pod | undefined;
  node: NodeState | undefined;
  notedAt: number;
}

interface Journal {
  depth: number;
  pods: PodNote[];
  objects: Map<string, KubeObject | undefined>;
}

/** Indexed cluster state. `apply` is its only writer. */
export class Cluster {
  readonly owners = new OwnerGraph();
  private readonly podSlots = new PodSlots();
  readonly pods = new PodIndex(this.podSlots, this.owners);
  readonly objects = new ObjectStore(this.owners);
  readonly loads = new LoadTable();
  readonly images = new ImageIndex();
  readonly movements = new Movements();
  /** Each node that was added or changed. */
  readonly nodeChanges = new ChangeOrder();
  /** Those too, and each node that a pod came to or left. */
  readonly loadChanges = new ChangeOrder();
  /** Removed nodes too. */
  readonly nodesById: NodeState[] = [];
  /** Set by `check --dry-run=server`. They outrank berth's model of admission. */
  serverAnswers: ServerAnswers | undefined;
  /** Holds removed nodes too, so that a node keeps its id when its removal is undone. */
  private readonly slots = new Map<string, NodeState>();
  private readonly weightless = new WeightlessPods();
  private slotsByName: NodeState[] = [];
  private sortedNodes: NodeState[] | undefined;
  private readonly topologies = new Map<string, Topology>();
  private readonly memos = new Map<unknown, { stamp: number; checkedAt: number; value: unknown }>();
  /** What the trial must restore, noted at the first change of each pod or object. */
  private journal: Journal | undefined;
  private ofThisState: Map<unknown, unknown> | undefined;
  private observation: Observation | undefined;

  /** @param capturedKinds The kinds that the source covers. A missing object of any other kind is unknown. */
  constructor(
    readonly controlPlane: ControlPlaneConfig,
    readonly capturedKinds: ReadonlySet<string>,
  ) {}

  /** By name. */
  get nodes(): readonly NodeState[] {
    if (this.sortedNodes) return this.sortedNodes;
    if (this.slotsByName.length < this.nodesById.length)
      this.slotsByName = this.slotsByName
        .concat(this.nodesById.slice(this.slotsByName.length))
        .sort((a, b) => compareText(a.name, b.name));
    return (this.sortedNodes = this.slotsByName.filter(({ present }) => present));
  }

  get nodeSlots(): number {
    return this.slots.size;
  }

  node(name: string | undefined): NodeState | undefined {
    const node = name === undefined ? undefined : this.slots.get(name);
    return node?.present ? node : undefined;
  }

  /** The node that a pod weighs on. */
  nodeOf(pod: Pod): NodeState | undefined {
    return isFinished(pod) ? undefined : this.node(pod.nodeName);
  }

  /** Finished pods too, and whether or not the node exists. */
  boundTo(nodeName: string): Pod[] {
    return (this.slots.get(nodeName)?.pods ?? []).concat(this.weightless.on(nodeName));
  }

  captured(kind: string): boolean {
    return this.capturedKinds.has(kind);
  }

  namespaceLabels(namespace: string): Labels {
    const labels = this.objects.get("Namespace", undefined, namespace)?.metadata.labels;
    return { ...labels, "kubernetes.io/metadata.name": namespace };
  }

  topology(key: string): Topology {
    let topology = this.topologies.get(key);
    if (!topology) this.topologies.set(key, (topology = buildTopology(key, this.slots.values(), this.slots.size)));
    return topology;
  }

  /** Changes whenever an object of one of these kinds does. Pods are not covered. */
  stamp(kinds: readonly string[]): number {
    let sum = 0;
    for (const kind of kinds) sum += this.objects.version(kind);
    return sum;
  }

  /** What `derive` gives, worked out again only after an object of one of `kinds` has changed. */
  derived<T>(derive: (cluster: Cluster) => T, kinds: readonly string[]): T {
    let memo = this.memos.get(derive);
    const checkedAt = this.objects.changeCount;
    if (memo?.checkedAt === checkedAt) return memo.value as T;
    const stamp = this.stamp(kinds);
    if (memo?.stamp === stamp) memo.checkedAt = checkedAt;
    else this.memos.set(derive, (memo = { stamp, checkedAt, value: derive(this) }));
    return memo.value as T;
  }

  /** What `derive` gives, kept until anything at all changes. The end of a trial brings it back. */
  remembered<T>(derive: (cluster: Cluster) => T): T {
    const known = (this.ofThisState ??= new Map());
    if (!known.has(derive)) known.set(derive, derive(this));
    return known.get(derive) as T;
  }

  /** The state at the first call. Call it before the first simulated change. */
  observed(): Observation {
    return (this.observation ??= new Observation(this.pods.groups(), this.objects.copy()));
  }

  /** Applies a change that the real cluster made. */
  observe(change: Change): void {
    this.observation = undefined;
    this.apply(change);
  }

  apply(change: Change): void {
    this.ofThisState = undefined;
    if (change.type === "put-pod") this.replacePod(this.podSlots.slotFor(change.pod.id), change.pod, change.node);
    else if (change.type === "delete-pod") this.replacePod(this.podSlots.slotFor(change.id), undefined);
    else if (change.type === "put") this.replaceObject(idOf(change.object), change.object);
    else this.replaceObject(change.id, undefined);
  }

  /** Runs `attempt`, then undoes all that it applied. Trials nest, and cost only what they change. */
  trial<T>(attempt: () => T): T {
    const undo = this.beginTrial();
    try {
      return attempt();
    } finally {
      undo();
    }
  }

  /** As `trial`, for work that awaits. Call the result once, innermost first. */
  beginTrial(): () => void {
    const { journal: outer, ofThisState } = this;
    this.podSlots.beginTrial();
    const journal: Journal = (this.journal = { depth: this.podSlots.depth, pods: [], objects: new Map() });
    return () => {
      this.journal = undefined;
      journal.objects.forEach((object, id) => this.replaceObject(id, object));
      // New pods go first and from the newest, which takes each off the end of its node's lists.
      for (const slot of this.podSlots.endTrial()) this.replacePod(slot, undefined);
      for (const note of journal.pods) this.restore(note);
      this.journal = outer;
      this.ofThisState = ofThisState;
    };
  }

  private restore({ slot, pod, node, notedAt }: PodNote): void {
    slot.notedAt = notedAt;
    this.replacePod(slot, pod, node);
  }

  /** @param node The one that `after` is bound to, if that is known. */
  private replacePod(slot: PodSlot, after: Pod | undefined, node?: NodeState): void {
    const { journal } = this;
    const { pod: before, notedAt } = slot;
    if (before && before === after) return;
    if (journal && notedAt !== journal.depth) {
      journal.pods.push({ slot, pod: before, node: slot.node, notedAt });
      slot.notedAt = journal.depth;
    }
    const from = slot.home;
    if (before?.nodeName !== after?.nodeName)
      slot.node = after?.nodeName === undefined ? undefined : (node ?? this.slots.get(after.nodeName));
    this.pods.replace(slot, after);
    const to = slot.home;
    if (from) from.account(before!, -1);
    else if (before?.nodeName !== undefined) this.weightless.update(before, -1);
    if (to) to.account(after!, 1);
    else if (after?.nodeName !== undefined) this.weightless.update(after, 1);
    if (from) from.podChanges++;
    if (to) to.podChanges++;
    if (from === to && before?.shape === after?.shape && !before?.terminating === !after?.terminating) return;
    if (from) this.logMovement(before!, from, -1);
    if (to) this.logMovement(after!, to, 1);
  }

  private logMovement(pod: Pod, node: NodeState, delta: 1 | -1): void {
    // The log holds on to deleted pods, and a reader that is further behind is quicker to rebuild than to catch up.
    this.movements.push(pod, node, delta, Math.min(20_000, 500 + this.slots.size + (this.pods.size >> 2)));
    this.loadChanges.note(node.id);
  }

  private replaceObject(id: string, after: KubeObject | undefined): void {
    const before = this.objects.withId(id);
    if (before === after) return;
    if (this.journal?.objects.has(id) === false) this.journal.objects.set(id, before);
    this.objects.replace(id, before, after);
    if (after?.kind === "Node") this.putNode(after);
    else if (before?.kind === "Node") this.removeNode(this.slots.get(before.metadata.name)!);
  }

  private putNode(object: NodeObject): void {
    const { name, labels } = object.metadata;
    let node = this.slots.get(name);
    if (!node || node.labels !== labels) this.topologies.clear();
    const before = node?.object;
    if (!node) {
      this.nodesById.push((node = new NodeState(this.slots.size, object, this.loads)));
      this.slots.set(name, node);
      for (const { id } of this.weightless.on(name)) this.podSlots.slotFor(id).node = node;
    } else if (before !== object) node.describe(object);
    this.images.update(node, before);
    this.nodeChanges.note(node.id);
    this.loadChanges.note(node.id);
    if (node.present) return;
    node.present = true;
    this.sortedNodes = undefined;
    const bound = this.weightless.on(name);
    for (const pod of bound) if (!isFinished(pod)) node.account(pod, 1);
    this.weightless.set(name, bound.filter(isFinished));
  }

  private removeNode(node: NodeState): void {
    node.present = false;
    this.sortedNodes = undefined;
    this.weightless.set(node.name, this.boundTo(node.name));
    node.empty();
  }
}
