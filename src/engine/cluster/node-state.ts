import type { Labels } from "../../kube/meta.js";
import type { NodeObject } from "../../kube/objects.js";
import { amountOf } from "../../kube/quantity.js";
import { PODS, CPU, MEMORY, resourceIndex, totalsOf } from "../../kube/resources.js";
import type { Taint } from "../../kube/taints.js";
import type { Pod } from "./pod.js";
import { removeItem } from "../../util/remove-item.js";
import { isTabled, LoadTable } from "./load-table.js";
import { NONE } from "../../util/those.js";

const PRESSURES = ["DiskPressure", "PIDPressure", "MemoryPressure"];

/** A node and the load on it. Amounts are indexed by `resourceIndex`. */
export class NodeState {
  /** Dense and never reused, so per-node results can live in typed arrays of `cluster.nodeSlots`. */
  readonly id: number;
  readonly name: string;
  /** False once the node is removed from its cluster. */
  present = false;
  object!: NodeObject;
  labels: Labels = {};
  taints: readonly Taint[] = [];
  cordoned = false;
  /** The conditions that make its kubelet evict pods and refuse new ones, such as DiskPressure. */
  pressures: readonly string[] = NONE;
  /** A node that reports no conditions at all, as in a hand-written file, counts as ready. */
  ready = true;
  allocatable: number[] = [];
  /** Of the resources that `loads` has no column for. */
  private readonly untabled: number[] = [0, 0, 0, 0];
  /** The length of `pods`, one memory access nearer. */
  podCount = 0;
  /** The same for the allocatable pods. */
  podLimit = 0;
  /** Grows whenever the record of one of its pods changes. */
  podChanges = 0;
  /** Those that hold resources: bound and not finished. */
  readonly pods: Pod[] = [];
  readonly podsWithHostPorts = new Set<Pod>();

  constructor(
    id: number,
    object: NodeObject,
    private readonly loads = new LoadTable(),
  ) {
    this.id = id;
    this.name = object.metadata.name;
    this.describe(object);
  }

  describe(object: NodeObject): void {
    this.object = object;
    this.labels = object.metadata.labels ?? {};
    this.taints = object.spec?.taints ?? NONE;
    this.cordoned = object.spec?.unschedulable ?? false;
    this.ready = !object.status?.conditions?.some(({ type, status }) => type === "Ready" && status !== "True");
    const pressed = object.status?.conditions?.filter(
      ({ type, status }) => status === "True" && PRESSURES.includes(type),
    );
    this.pressures = pressed?.length ? pressed.map(({ type }) => type) : NONE;
    this.allocatable = [0, 0, 0, 0];
    for (const [name, milli] of totalsOf(object.status?.allocatable ?? object.status?.capacity)) {
      grow(this.allocatable, resourceIndex(name))[resourceIndex(name)] = amountOf(name, milli);
    }
    this.podLimit = this.allocatable[PODS]!;
    this.loads.setAllocatable(this.id, this.allocatable);
  }

  account(pod: Pod, delta: 1 | -1): void {
    const { requests, scoredCpu, scoredMemory, hostPorts } = pod.shape;
    const { id, loads } = this;
    for (const { index, amount } of requests) {
      if (isTabled(index)) loads.add(id, index, delta * amount, 0);
      else grow(this.untabled, index)[index]! += delta * amount;
    }
    loads.add(id, CPU, 0, delta * scoredCpu);
    loads.add(id, MEMORY, 0, delta * scoredMemory);
    if (delta > 0) {
      this.pods.push(pod);
      if (hostPorts.length > 0) this.podsWithHostPorts.add(pod);
    } else {
      removeItem(this.pods, pod);
      if (hostPorts.length > 0) this.podsWithHostPorts.delete(pod);
    }
    this.podCount = this.pods.length;
  }

  /** Takes all pods off it. */
  empty(): void {
    this.untabled.fill(0);
    this.loads.empty(this.id);
    this.podCount = this.pods.length = 0;
    this.podsWithHostPorts.clear();
  }

  requestedOf(resource: number): number {
    return isTabled(resource) ? this.loads.requested(this.id, resource) : (this.untabled[resource] ?? 0);
  }

  /** A new list each time. */
  get requested(): number[] {
    return this.untabled.map((_, resource) => this.requestedOf(resource));
  }

  free(resource: number): number {
    if (isTabled(resource)) return this.loads.allocatable(this.id, resource) - this.loads.requested(this.id, resource);
    return (this.allocatable[resource] ?? 0) - (this.untabled[resource] ?? 0);
  }
}

function grow(amounts: number[], index: number): number[] {
  while (amounts.length <= index) amounts.push(0);
  return amounts;
}
