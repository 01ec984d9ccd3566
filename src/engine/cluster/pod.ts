import type { Labels } from "../../kube/meta.js";
import type { PodObject, PodStatus } from "../../kube/pod-spec.js";
import type { PodShape } from "./pod-shape.js";

/** One pod. Never mutated: a change puts a new record under the same id. */
export interface Pod {
  /** `Pod/namespace/name` */
  readonly id: string;
  readonly name: string;
  readonly shape: PodShape;
  readonly nodeName?: string;
  /** The one node that a DaemonSet made this pod for. Kept out of the shape, so that its pods share one. */
  readonly pinnedTo?: string;
  readonly nominatedNode?: string;
  readonly phase: string;
  readonly ready: boolean;
  readonly terminating?: boolean;
  /** Those whose controllers berth does not know. They keep a deleted pod in the API. */
  readonly finalizers?: readonly string[];
  /** Milliseconds. Simulated pods count up from beyond any real date, so they are always the newest. */
  readonly createdAt: number;
  readonly startedAt?: number;
  /** Made by berth's controllers, not read from the cluster. */
  readonly simulated?: boolean;
  /** Why a simulated placement may not be what the cluster does. */
  readonly doubt?: string;
  readonly ips?: readonly string[];
  /** Only the few that steer controllers. */
  readonly annotations?: Labels;
  /** Kept only when it says more than "running and ready". */
  readonly status?: PodStatus;
  /** Kept for a pod without a controller, which a manifest can update. It has a status only if the record has. */
  readonly object?: PodObject;
}

type Basic = "id" | "name" | "shape" | "nodeName" | "phase" | "ready" | "createdAt";

type Draft = Omit<Pod, Basic> & { -readonly [Field in keyof Pick<Pod, Basic>]: Pod[Field] };

/** Whether it has no more than the basics, as nearly every simulated pod. */
function isPlain(pod: Pod): boolean {
  const { pinnedTo, nominatedNode, finalizers, startedAt, doubt, ips, annotations, status, object } = pod;
  const rest = pinnedTo ?? nominatedNode ?? finalizers ?? startedAt ?? doubt ?? ips ?? annotations ?? status ?? object;
  return rest === undefined && pod.simulated === true && !pod.terminating;
}

/**
 * A copy whose basics may be changed before it is put, for code that runs for every pod. A spread would give each such
 * place a hidden class of its own, and more than four of them slow down all code that reads a pod.
 */
export function draftOf(pod: Pod): Draft {
  const { id, name, shape, nodeName, phase, ready, createdAt, simulated } = pod;
  if (isPlain(pod)) return { id, name, shape, nodeName, phase, ready, createdAt, simulated };
  return {
    id,
    name,
    shape,
    nodeName,
    pinnedTo: pod.pinnedTo,
    nominatedNode: pod.nominatedNode,
    phase,
    ready,
    terminating: pod.terminating,
    finalizers: pod.finalizers,
    createdAt,
    startedAt: pod.startedAt,
    simulated,
    doubt: pod.doubt,
    ips: pod.ips,
    annotations: pod.annotations,
    status: pod.status,
    object: pod.object,
  } satisfies Record<keyof Pod, unknown>;
}

export const SIMULATED_EPOCH = 2 ** 46;

export function isFinished(pod: Pod): boolean {
  return pod.phase === "Succeeded" || pod.phase === "Failed";
}

/** Counts towards its controller's replicas. */
export function isActive(pod: Pod): boolean {
  return !pod.terminating && !isFinished(pod);
}

export function isWaiting(pod: Pod): boolean {
  return pod.nodeName === undefined && isActive(pod);
}

/** `namespace/name` */
export function podKey(pod: Pod): string {
  return `${pod.shape.namespace}/${pod.name}`;
}
