import { budgetState } from "../cluster/budgets.js";
import type { Cluster } from "../cluster/cluster.js";
import { draftOf, type Pod } from "../cluster/pod.js";
import { BERTH_SCHEDULER } from "../../kube/profile.js";
import { FailedPods } from "../scheduler/failed-pods.js";
import { gangOf, type Gang } from "../scheduler/gangs/gang.js";
import { planGang } from "../scheduler/gangs/plan-gang.js";
import { Placer, type Placement, type TieBreak } from "../scheduler/placer.js";
import type { EvictionTimers } from "./eviction-timers.js";
import { failingTwin, failsItsProbe } from "./failing-pods.js";
import type { PodWriter } from "./pod-events.js";
import { schedulingQueue } from "./scheduling-queue.js";

/** Gives each waiting pod one try, and starts those that find a node. */
export class Scheduling {
  /** A placement took a volume or a device that another node could have used. */
  tookSharedSupply = false;
  private readonly cluster: Cluster;
  private readonly placer: Placer;

  constructor(
    private readonly writer: PodWriter,
    private readonly timers: EvictionTimers,
    private readonly seed: number,
    tieBreak: TieBreak,
  ) {
    const cluster = (this.cluster = writer.cluster);
    this.placer = new Placer(cluster, tieBreak, (budget) => budgetState(cluster, budget).allowed);
  }

  /** @param ignoredGang The key of a gang whose members are placed singly. */
  run(ignoredGang: string | undefined): void {
    const failed = new FailedPods(this.cluster);
    let failedAt = this.writer.changes;
    const triedGangs = new Set<string>();
    for (const pod of schedulingQueue(this.cluster, this.seed)) {
      const gang = gangOf(this.cluster, pod);
      if (gang && gang.key !== ignoredGang) {
        if (!triedGangs.has(gang.key)) this.scheduleGang(gang, pod);
        triedGangs.add(gang.key);
        continue;
      }
      if (failedAt !== this.writer.changes) failed.clear();
      failedAt = this.writer.changes;
      if (failed.hasOneLike(pod)) continue;
      const placement = this.placer.place(pod);
      if (placement) this.commit(pod, placement);
      else failed.add(pod);
    }
  }

  private scheduleGang(gang: Gang, { shape }: Pod): void {
    const { placed, obstacle, reordered } = planGang(this.cluster, this.placer, gang, shape.namespace);
    if (obstacle) return;
    // Only `berth schedule` is known to try that order.
    const isLuck = reordered && shape.spec.schedulerName !== BERTH_SCHEDULER;
    const doubt = isLuck ? `${gang.title} fits only if the scheduler places its largest pods first` : undefined;
    for (const { pod, placement } of placed) this.commit(pod, { ...placement, doubt: placement.doubt ?? doubt });
  }

  private commit(pod: Pod, placement: Placement): void {
    for (const victim of placement.victims) this.writer.removePod(victim, "preempted", pod.id);
    const reserved = placement.reserve();
    if (reserved.length > 0) this.tookSharedSupply ||= !placement.reservesLocally();
    for (const change of reserved) this.writer.apply(change);
    this.bind(pod, placement);
  }

  private bind(waiting: Pod, { node, ties, feasible, doubt }: Placement): void {
    const twin = node.ready ? failingTwin(this.cluster, waiting, node) : undefined;
    const status = twin
      ? { ...twin.status, resourceClaimStatuses: waiting.status?.resourceClaimStatuses }
      : waiting.status;
    const isUsual = !twin && doubt === waiting.doubt && waiting.nominatedNode === undefined;
    const pod = draftOf(isUsual ? waiting : { ...waiting, nominatedNode: undefined, doubt, status });
    pod.nodeName = node.name;
    pod.phase = twin?.phase ?? (node.ready ? "Running" : "Pending");
    pod.ready = node.ready && !twin && !failsItsProbe(this.cluster, waiting);
    this.writer.apply({ type: "put-pod", pod, node });
    this.writer.record("placed", pod, { ties, feasible });
    this.timers.watch(pod, node);
  }
}
