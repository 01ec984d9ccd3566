import type { Cluster } from "../engine/cluster/cluster.js";
import { podKey, type Pod } from "../engine/cluster/pod.js";
import { gangOf, membersOf, type Gang } from "../engine/scheduler/gangs/gang.js";
import { assumeMember, obstacleMessage, planGang, type GangPlan } from "../engine/scheduler/gangs/plan-gang.js";
import type { Placer } from "../engine/scheduler/placer.js";
import { GANG_KINDS } from "../kube/gangs.js";
import { awaitsDeviceClaims } from "./binding/devices.js";
import { POD_REMOVED } from "./queueing-hints.js";
import { refusalOf, type Refusal } from "./refusals.js";
import type { SchedulerCache } from "./scheduler-cache.js";

/** Coscheduling's default for `scheduleTimeoutSeconds`. */
const DEFAULT_TIMEOUT_SECONDS = 60;

export type GangDecision =
  /** With victims, the members are nominated to their nodes and bound in a later attempt. */
  { type: "place"; plan: GangPlan; victims: Map<Pod, Pod> } | { type: "refuse"; plan: GangPlan; refusal: Refusal };

/** A gang with some members bound, and too few. A kill in mid-bind leaves one, and so does a lost node. */
interface PartlyBound {
  gang: Gang;
  namespace: string;
  /** When it may be evicted for another gang, by `performance.now()`. */
  expires: number;
}

/** Decides about whole gangs. It changes nothing in the cluster. */
export class Gangs {
  private readonly stuck = new Map<string, PartlyBound>();

  /** @param onTimeout A partly bound gang has waited for its whole timeout, so others may now take its nodes. */
  constructor(
    private readonly cache: SchedulerCache,
    private readonly onTimeout: () => void,
  ) {}

  /** The pod's gang, unless enough of its members have a node that the others can be placed one at a time. */
  incomplete(pod: Pod): Gang | undefined {
    const gang = gangOf(this.cache.cluster, pod);
    if (!gang || gang.missing || this.boundOf(gang, pod.shape.namespace).length < gang.minimum) return gang;
    this.stuck.delete(gang.key);
    return undefined;
  }

  /** One waiting member of each partly bound gang. */
  unfinished(): Pod[] {
    const firsts = new Map<string, Pod | undefined>();
    for (const pod of this.cache.cluster.pods.waiting) {
      const gang = this.cache.queued(pod.id) && gangOf(this.cache.cluster, pod);
      if (!gang || firsts.has(gang.key)) continue;
      const { length } = this.boundOf(gang, pod.shape.namespace);
      firsts.set(gang.key, length > 0 && length < gang.minimum ? pod : undefined);
    }
    return [...firsts.values()].filter((pod) => pod !== undefined);
  }

  decide(placer: Placer, gang: Gang, namespace: string): GangDecision {
    const plan = this.plan(placer, gang, namespace);
    const hasVictims = plan.placed.some(({ placement }) => placement.victims.length > 0);
    const awaitsVictims = plan.waiting.some((pod) => isBeingCleared(this.cache.cluster, pod));
    if (plan.placed.some(({ placement }) => placement.doubt) || (awaitsVictims && (plan.obstacle || hasVictims)))
      return { type: "refuse", plan, refusal: this.refusal(plan, awaitsVictims) };
    const found = plan.obstacle ? this.withoutStuckGangs(placer, plan, namespace) : { plan, evicted: [] };
    if (!found) {
      this.noteStuck(plan, namespace);
      return { type: "refuse", plan, refusal: this.refusal(plan, false) };
    }
    this.stuck.delete(gang.key);
    const victims = new Map(found.evicted.map((victim) => [victim, found.plan.placed[0]!.pod]));
    for (const { pod, placement } of found.plan.placed)
      for (const victim of placement.victims) victims.set(victim, pod);
    return { type: "place", plan: found.plan, victims };
  }

  private plan(placer: Placer, gang: Gang, namespace: string): GangPlan {
    const { cluster } = this.cache;
    return planGang(cluster, placer, gang, namespace, ({ id }) => {
      const queued = this.cache.queued(id);
      return queued !== undefined && !awaitsDeviceClaims(cluster, queued);
    });
  }

  private boundOf(gang: Gang, namespace: string): Pod[] {
    return membersOf(this.cache.cluster, namespace, gang).filter(({ nodeName }) => nodeName);
  }

  private noteStuck({ gang, bound, obstacle }: GangPlan, namespace: string): void {
    // A gang with too few pods may be finishing its work, so it is never evicted.
    if (bound.length === 0 || obstacle?.type !== "does-not-fit") return void this.stuck.delete(gang.key);
    if (this.stuck.has(gang.key)) return;
    const timeoutMs = 1000 * Math.min(gang.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, 86_400);
    this.stuck.set(gang.key, { gang, namespace, expires: performance.now() + timeoutMs });
    setTimeout(this.onTimeout, timeoutMs + 10).unref();
  }

  /** Two partly bound gangs can each hold what the other needs. One is evicted, and only if that completes another. */
  private withoutStuckGangs(
    placer: Placer,
    { gang, bound, waiting, obstacle }: GangPlan,
    namespace: string,
  ): { plan: GangPlan; evicted: Pod[] } | undefined {
    if (obstacle?.type !== "does-not-fit" && obstacle?.type !== "min-resources") return undefined;
    if (waiting.some(({ shape }) => shape.spec.preemptionPolicy === "Never")) return undefined;
    const { cluster } = this.cache;
    const priority = waiting.at(-1)!.shape.priority;
    const attempt = (gangs: Pod[][]): GangPlan =>
      cluster.trial(() => {
        for (const { id } of gangs.flat()) cluster.apply({ type: "delete-pod", id });
        return this.plan(placer, gang, namespace);
      });
    // Nothing replaces a pod without a controller, so one is evicted only to end a deadlock.
    const mayEvict = ({ shape }: Pod): boolean =>
      shape.priority <= priority && (bound.length > 0 || Boolean(shape.owner));
    let evicted = this.expired(gang).filter((pods) => pods.every(mayEvict));
    if (evicted.length === 0 || attempt(evicted).obstacle) return undefined;
    for (const spared of evicted) {
      const others = evicted.filter((pods) => pods !== spared);
      if (!attempt(others).obstacle) evicted = others;
    }
    const plan = attempt(evicted);
    const isSure = !plan.obstacle && !plan.placed.some(({ placement }) => placement.doubt);
    return isSure ? { plan, evicted: evicted.flat() } : undefined;
  }

  /** The bound members of each other gang that has been partly bound for longer than its timeout. */
  private expired(except: Gang): Pod[][] {
    return [...this.stuck.values()].flatMap(({ gang, namespace, expires }) => {
      const members = membersOf(this.cache.cluster, namespace, gang);
      const bound = members.filter(({ nodeName }) => nodeName);
      const isOver = bound.length === 0 || bound.length >= gang.minimum || members.length < gang.minimum;
      if (isOver) this.stuck.delete(gang.key);
      return isOver || gang.key === except.key || performance.now() < expires ? [] : [bound];
    });
  }

  private refusal(plan: GangPlan, keepsNomination: boolean): Refusal {
    const { cluster } = this.cache;
    const { gang, obstacle, placed } = plan;
    const refusal = { triggers: [...GANG_KINDS, "Node", POD_REMOVED], keepsNomination, freesDevices: false };
    const unschedulable = (message: string): Refusal["why"] => ({ reason: "Unschedulable", message });
    const doubt = placed.find(({ placement }) => placement.doubt)?.placement.doubt;
    if (doubt) {
      const message = `berth cannot tell where a pod of ${gang.title} fits, so it binds none: ${doubt}`;
      return { ...refusal, why: { reason: "SchedulerError", message } };
    }
    if (!obstacle || keepsNomination)
      return { ...refusal, why: unschedulable(`${gang.title} waits for evicted pods to terminate`) };
    // The text has no count, or each new member would cause a write to every other.
    if (obstacle.type === "too-few") {
      const why = unschedulable(`${gang.title} waits until ${gang.minimum} of its pods exist (${gang.minimumField})`);
      return { ...refusal, why, triggers: [...GANG_KINDS, "ResourceClaimTemplate"] };
    }
    const message = obstacleMessage(plan, obstacle);
    if (obstacle.type !== "does-not-fit") return { ...refusal, why: unschedulable(message) };
    const next = cluster.trial(() => {
      for (const member of placed) assumeMember(cluster, member);
      return refusalOf(this.cache, obstacle.next);
    });
    return {
      ...refusal,
      triggers: [...refusal.triggers, ...next.triggers],
      why: unschedulable(`${message}. For ${podKey(obstacle.next)}: ${next.why?.message ?? "no node is available"}`),
    };
  }
}

const isBeingCleared = (cluster: Cluster, { nominatedNode }: Pod): boolean =>
  nominatedNode !== undefined && cluster.boundTo(nominatedNode).some(({ terminating }) => terminating);
