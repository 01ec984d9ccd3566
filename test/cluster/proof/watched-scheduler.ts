import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Json, KubeObject } from "../support/client.js";
import type { ControlPlane } from "../support/control-plane.js";
import type { Observed, Scenario } from "./recording.js";

/** May read everything and write nothing, so its bindings and evictions fail and no probe disturbs the next. */
export const READER = "reader";

const AN_HOUR = 3600;
const SECONDS_PER_ATTEMPT = 120;
const REFUSED_EVICTION = / (?:no new claims to deallocate, ?)?preemption: pods "([^"]+)" is forbidden.*$/;

interface Outcome {
  held?: string;
  noFit?: string;
  error?: string;
}

interface Attempt {
  pod: string;
  started: boolean;
  scores: Record<string, Record<string, number>>;
  node?: string;
  victimsByNode?: Record<string, { Pods: { UID: string }[] }>;
  end(outcome: Outcome): void;
  abort(error: Error): void;
}

function parseLogLine(line: string): { event?: string; fields: Record<string, string> } {
  const [, event, rest = ""] = /\] "([^"]*)"(.*)$/.exec(line) ?? [];
  const pairs = [...rest.matchAll(/(\w+)=("(?:[^"\\]|\\.)*"|\S+)/g)];
  return { event, fields: Object.fromEntries(pairs.map(([, key, value]) => [key, value])) };
}

const unquote = (value = ""): string => (value.startsWith('"') ? JSON.parse(value) : value);

/** Gates that change only when the scheduler retries and calls the API, never what it decides. */
const steadyQueue = (version: string): Record<string, boolean> =>
  Number(version.split(".")[1]) >= 33 ? { SchedulerAsyncPreemption: false, SchedulerPopFromBackoffQ: false } : {};

/** A real kube-scheduler that is handed one pod at a time, and whose log tells what it decided. */
export class WatchedScheduler {
  private attempt?: Attempt;
  private fault?: Error;
  private extender?: Server;

  constructor(
    private readonly plane: ControlPlane,
    private readonly scenario: Scenario,
    private readonly residents: KubeObject[],
  ) {}

  async start(): Promise<void> {
    // An ignorable extender that always fails sees every candidate's victims and changes nothing.
    this.extender = createServer(async (request, response) => {
      const { Pod, NodeNameToMetaVictims } = (await json(request)) as Json;
      if (this.attempt?.pod === nameOf(Pod)) this.attempt.victimsByNode = NodeNameToMetaVictims;
      response.writeHead(500).end();
    }).listen(0, "127.0.0.1");
    await once(this.extender, "listening");
    const urlPrefix = `http://127.0.0.1:${(this.extender.address() as AddressInfo).port}`;
    const off = { disabled: [{ name: "*" }] };
    const profiles = this.scenario.schedulerConfig?.profiles ?? [{ schedulerName: "default-scheduler" }];
    await this.plane.startScheduler({
      user: this.scenario.sequence ? "admin" : READER,
      flags: ["--vmodule=server=3,schedule_one=10,default_binder=3,scheduling_queue=4"],
      featureGates: steadyQueue(this.plane.version),
      onLine: (line) => this.read(line),
      config: {
        ...this.scenario.schedulerConfig,
        podInitialBackoffSeconds: AN_HOUR,
        podMaxBackoffSeconds: AN_HOUR,
        extenders: [{ urlPrefix, preemptVerb: "victims", nodeCacheCapable: true, ignorable: true }],
        // These run after the decision, and would wait for a provisioner.
        profiles: profiles.map((each: Json) => ({ ...each, plugins: { ...each.plugins, reserve: off, preBind: off } })),
      },
    });
  }

  async stop(): Promise<void> {
    await this.plane.stop("scheduler");
    this.extender?.close();
    if (this.fault) throw this.fault;
  }

  /** Calls `release`, which makes the pod appear, and waits for the end of its first attempt. */
  async observe(pod: KubeObject, release: () => Promise<unknown>): Promise<Observed> {
    if (this.fault) throw this.fault;
    let timer;
    const ended = new Promise<Outcome>((end, abort) => {
      this.attempt = { pod: nameOf(pod), started: false, scores: {}, end, abort };
      timer = setTimeout(
        () => abort(new Error(`The scheduler never tried ${nameOf(pod)}.`)),
        SECONDS_PER_ATTEMPT * 1000,
      );
    });
    const attempt = this.attempt!;
    const [{ held, noFit, error }] = await Promise.all([ended, release()]).finally(() => clearTimeout(timer));
    if (held) return { held };
    if (noFit !== undefined) return this.withoutNode(attempt, noFit);
    if (!attempt.node) return { failed: error };
    const scored = Object.keys(attempt.scores).sort();
    return {
      ...(scored.length > 0 ? { feasible: scored, scores: attempt.scores } : { feasible: [attempt.node] }),
      ...(this.scenario.sequence && { bound: { ...pod, spec: { ...pod.spec, nodeName: attempt.node } } }),
    };
  }

  private withoutNode(attempt: Attempt, message: string): Observed {
    if (!attempt.victimsByNode) return { feasible: [], message };
    // The refused eviction names one victim, and so the node that the scheduler chose.
    const refused = REFUSED_EVICTION.exec(message);
    if (!refused) throw new Error(`${attempt.pod} had victims but evicted none: ${message}`);
    const node = this.residents.find((pod) => pod.metadata.name === refused[1])!.spec.nodeName;
    const uids = attempt.victimsByNode[node].Pods.map((victim) => victim.UID);
    const victims = this.residents.filter((pod) => uids.includes(pod.metadata.uid)).map(nameOf);
    return { feasible: [], message: message.slice(0, refused.index), preemption: { node, victims: victims.sort() } };
  }

  private read(line: string): void {
    const { event, fields } = parseLogLine(line);
    const [pod, node, attempt] = [unquote(fields.pod), unquote(fields.node), this.attempt];
    if (event === "Attempting to schedule pod") {
      if (attempt?.pod === pod && !attempt.started) attempt.started = true;
      else if (!this.residents.some((resident) => nameOf(resident) === pod)) {
        this.fault = new Error(`The scheduler tried ${pod} out of turn, which could disturb other probes.`);
        attempt?.abort(this.fault);
      }
    }
    if (attempt?.pod !== pod) return;
    switch (event) {
      case "Status after running PreEnqueue plugin":
        return attempt.end({ held: unquote(fields.plugin) });
      case "Plugin scored node for pod":
        attempt.scores[node] ??= {};
        if (fields.score !== "0") attempt.scores[node][unquote(fields.plugin)] = Number(fields.score);
        return;
      case "Calculated node's final score for pod":
        attempt.scores[node] ??= {};
        return;
      case "Attempting to bind pod to node":
        attempt.node = node;
        return;
      case "Successfully bound pod to node":
        return attempt.end({});
      case "Unable to schedule pod; no fit; waiting":
        return attempt.end({ noFit: unquote(fields.err) });
      case "Unable to schedule pod; no nodes are registered to the cluster; waiting":
        return attempt.end({ noFit: "no nodes available to schedule pods" });
      // After a refused binding this comes once the scheduler has forgotten the pod again.
      case "Error scheduling pod; retrying":
        return attempt.end({ error: unquote(fields.err) });
    }
  }
}

const nameOf = ({ metadata }: KubeObject): string => `${metadata.namespace}/${metadata.name}`;
