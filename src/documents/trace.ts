import type { API_VERSION, InputSummary, Location } from "./reports.js";

export type TraceVerdict = "reachable" | "partly" | "blocked" | "no-endpoints" | "unknown";

/** A pod's stages, then those of a connection, each in the order in which they come. */
export type TraceStage =
  | "admitted"
  | "scheduled"
  | "kubelet"
  | "volumes"
  | "sandbox"
  | "images"
  | "init"
  | "running"
  | "ready"
  | "services"
  | "dns"
  | "route"
  | "service"
  | "endpoints"
  | "proxy"
  | "egress"
  | "ingress";

/** `skipped`: an earlier step failed, or there is nothing to judge, or nothing to judge it by. */
export type TraceStatus = "ok" | "partly" | "failed" | "unknown" | "skipped";

export interface TraceEvidence {
  text: string;
  /** The id of the object that it is about, if it is about one field of one. */
  object: string | null;
  field: string | null;
  /** Null if the object is not from a file. */
  location: Location | null;
}

export interface TraceStep {
  stage: TraceStage;
  status: TraceStatus;
  /** One clause. */
  summary: string;
  evidence: TraceEvidence[];
  /** Where to look when the step does not pass. */
  component: string | null;
}

export interface TraceEndpoint {
  /** The pod's id. Null for an address that was written into an EndpointSlice. */
  pod: string | null;
  /** Null for a simulated pod. */
  address: string | null;
  /** The port on the endpoint. Null if it has none of the wanted name. */
  port: number | null;
  node: string | null;
  zone: string | null;
  ready: boolean;
  serving: boolean;
  terminating: boolean;
  /** Null when the client's connections never go there. */
  verdict: TraceVerdict | null;
}

/** One way through: a port of a Service, a backend of a route, or pods that fare alike. */
export interface TracePath {
  /** The id of what it leads to, or a name that leads to no object. */
  subject: string;
  port: string | null;
  /** When pods are traced: the ids of those that stop at the same stage. The steps describe the first. */
  pods: string[];
  verdict: TraceVerdict;
  steps: TraceStep[];
  endpoints: TraceEndpoint[];
}

export interface Trace {
  apiVersion: typeof API_VERSION;
  kind: "Trace";
  input: InputSummary;
  /** An object's id, or the DNS name that was asked about. */
  target: string;
  /** The client's id or address. */
  from: string | null;
  verdict: TraceVerdict;
  /** The cause, in one clause. */
  summary: string;
  paths: TracePath[];
  /** What may make the cluster act otherwise. They never change the verdict. */
  caveats: string[];
  /** The kubectl line that dumps the kinds which berth missed. */
  capture: string | null;
}
