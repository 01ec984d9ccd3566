import type { Json, KubeObject } from "../support/client.js";

/** Stands for the story's namespace, which also begins the names of its nodes and volumes. */
export const OWN = "@";
export const OWN_LABEL = "example.com/story";

/** The stand-in kubelet fails the pods of these images. */
export const CRASHING_IMAGE = "crashes:1";
export const UNREADY_IMAGE = "unready:1";

/** The `nth` pod of a workload, by name. */
export interface PodChoice {
  app: string;
  nth: number;
}

export interface Target {
  kind: string;
  name: string;
}

export type NodeVerb = "fail" | "drain" | "cordon" | "uncordon" | "taint" | "delete-node";

export type Move =
  | { verb: "apply"; objects: KubeObject[] }
  | ({ verb: "scale"; replicas: number } & Target)
  | ({ verb: "restart" | "orphan" } & Target)
  | { verb: NodeVerb; node: string }
  | ({ verb: "delete-pod" } & PodChoice)
  // berth has no verb for the rest, so they only prepare a cluster.
  | ({ verb: "edit"; patch: Json } & Target)
  | ({ verb: "sicken"; how: "crash" | "probe" } & PodChoice)
  | ({ verb: "add-finalizer"; deletes: boolean } & PodChoice);

/** A small cluster, what went on in it before the dump, and what berth is then asked about. */
export interface Story {
  name: string;
  /** Nodes, volumes and what else is created once and not applied. */
  ground: KubeObject[];
  past: Move[];
  command: "check" | "simulate";
  /** For `check`, one `apply`. */
  question: Move[];
}

export interface Counts {
  desired: number;
  /** Pods of the current template that have a node. */
  scheduled: number;
  /** Pods of any template that have a node, and of those the ready ones. */
  placed: number;
  ready: number;
  /** Pods of any template that have none. */
  pending: number;
  /** Its author holds the rollout back: it is paused or suspended, or has a partition or `OnDelete`. */
  held?: true;
  failed?: true;
}

/** What the real control plane made of a story. */
export interface StoryRecording {
  format: 1;
  name: string;
  kubeVersion: string;
  namespace: string;
  command: Story["command"];
  dump: KubeObject[];
  /** As typed after `kubectl`. `objects` are what an `apply` reads. */
  steps: { line: string; objects?: KubeObject[] }[];
  before: Record<string, Counts>;
  after: Record<string, Counts>;
  /** The ids of the manifests that the API server refused. */
  refused: string[];
  /** The pods that a drain could not evict. */
  undrained: string[];
  /** Once every hold is lifted and every pod deleted, to test what berth says of the next restart. */
  afterRestart: Record<string, Counts>;
}

export function inNamespace<T>(value: T, namespace: string): T {
  return JSON.parse(JSON.stringify(value).replaceAll(OWN, namespace));
}
