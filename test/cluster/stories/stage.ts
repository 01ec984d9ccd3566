// Runs many stories side by side on one real control plane. Each has its own namespace and nodes, so they cannot meet.
import { setTimeout as sleep } from "node:timers/promises";
import { idOf } from "../proof/recording.js";
import { ApiError, type Json, type KubeObject } from "../support/client.js";
import { ControlPlane, DEFAULT_CONTROLLERS } from "../support/control-plane.js";
import { until } from "../support/wait.js";
import { namespaceObject, PRIORITY_CLASS, probeObjects } from "./generate.js";
import { Kubelets, unlessGone } from "./kubelets.js";
import { Mirror } from "./mirror.js";
import { isReady, realCounts } from "./real-counts.js";
import {
  inNamespace,
  type Counts,
  type Move,
  type PodChoice,
  type Story,
  type StoryRecording,
  type Target,
} from "./story.js";

export const AT_ONCE = 50;
const QUIET_MS = 4000;
/** A Job waits 10 s before it replaces one failed pod, and 20 s after two. A refused pod is retried after about as long. */
const BACKOFF_MS = 23_000;
const GRACE_MS = 30_000;
const QUOTA_SYNC_MS = 5000;
const CONTROLLERS = [
  ...DEFAULT_CONTROLLERS.filter((name) => !["cronjob", "endpointslice"].includes(name)),
  ...["serviceaccount", "horizontalpodautoscaling", "pvc-protection"],
];
const PROBE = "probe";
const CORDON = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };
const STRATEGIC = "application/strategic-merge-patch+json";

/** One story on the stage. */
class Run {
  readonly refused: string[] = [];
  readonly undrained: string[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly namespace: string,
  ) {}

  private get api() {
    return this.stage.plane.api;
  }

  private all(kind?: string): KubeObject[] {
    return this.stage.mirror.of(this.namespace, kind);
  }

  private find({ kind, name }: Target): KubeObject | undefined {
    return this.all(kind).find(({ metadata }) => metadata.name === name);
  }

  private pod({ app, nth }: PodChoice): KubeObject | undefined {
    const pods = this.all("Pod").filter(({ metadata }) => metadata.labels.app === app && !metadata.deletionTimestamp);
    return pods[nth % pods.length];
  }

  private async patch(object: KubeObject, patch: Json): Promise<void> {
    await this.api.request("PATCH", await this.api.pathOf(object), patch, STRATEGIC);
  }

  private async rest(meanwhile?: () => Promise<unknown>): Promise<void> {
    const { mirror } = this.stage;
    await mirror.quiet(this.namespace, QUIET_MS, meanwhile);
    const backsOff = Object.entries(realCounts(this.all())).some(
      ([id, { desired, scheduled, pending }]) =>
        scheduled + pending < desired && (id.startsWith("Job/") || this.all("ResourceQuota").length > 0),
    );
    if (backsOff) await mirror.quiet(this.namespace, BACKOFF_MS, meanwhile);
  }

  private node(name: string): KubeObject {
    return this.find({ kind: "Node", name })!;
  }

  /** The node controller mirrors a cordon as a taint. */
  private async cordon(name: string, unschedulable = true): Promise<void> {
    const others = (this.node(name).spec.taints ?? []).filter(({ key }: Json) => key !== CORDON.key);
    await this.api.patch(this.node(name), {
      spec: { unschedulable, taints: unschedulable ? [...others, CORDON] : others },
    });
  }

  /** The pod garbage collector does the same, after a minute. */
  private async deleteNode(name: string): Promise<void> {
    await this.api.delete(this.node(name));
    await sleep(1000);
    for (const pod of this.all("Pod").filter(({ spec }) => spec.nodeName === name)) {
      const status = { phase: "Failed", conditions: [{ type: "DisruptionTarget", status: "True" }] };
      await this.api.patch(pod, { status }, "status").catch(unlessGone);
      const options = { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } };
      await this.api.request("DELETE", await this.api.pathOf(pod), options).catch(unlessGone);
    }
  }

  /** As kubectl does it, but with quicker retries. */
  private async drain(name: string): Promise<void> {
    await this.cordon(name);
    const listed = this.all("Pod").filter(
      ({ metadata, spec, status }) =>
        spec.nodeName === name && (metadata.ownerReferences?.[0].kind !== "DaemonSet" || status.phase === "Failed"),
    );
    const left = () =>
      this.all("Pod").filter((pod) => listed.some(({ metadata }) => metadata.uid === pod.metadata.uid));
    const evict = async (pod: KubeObject) => {
      const { name, namespace, uid } = pod.metadata;
      const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
      await this.api
        .request("POST", `${await this.api.pathOf(pod)}/eviction`, {
          ...eviction,
          deleteOptions: { preconditions: { uid } },
        })
        .catch((error) => (error instanceof ApiError && [429, 500].includes(error.status)) || unlessGone(error));
    };
    await this.rest(() => Promise.all(left().flatMap((pod) => (pod.metadata.deletionTimestamp ? [] : evict(pod)))));
    this.undrained.push(...left().map(idOf));
  }

  /** A lone failing pod of a revision that works. */
  private async sicken(move: PodChoice & { how: "crash" | "probe" }): Promise<void> {
    const pod = this.pod(move);
    const isTwin = (other: KubeObject) => other !== pod && revisionOf(other) === revisionOf(pod!) && isReady(other);
    if (pod && isReady(pod) && this.all("Pod").some(isTwin)) await this.stage.kubelets.setHealth(pod, move.how);
  }

  /** Gives what a user would have typed, if berth has the verb and its object is there. */
  private async make(move: Move): Promise<string | undefined> {
    const object = "kind" in move ? this.find(move) : "app" in move ? this.pod(move) : undefined;
    const named = `${object?.kind.toLowerCase()}/${object?.metadata.name}`;
    if (!object && ("kind" in move || "app" in move)) return undefined;
    switch (move.verb) {
      case "apply":
        this.refused.push(...(await this.stage.apply(move.objects)));
        return "apply";
      case "scale":
        await this.api.patch(object!, { spec: { replicas: move.replicas } }, "scale");
        return `scale ${named} --replicas=${move.replicas}`;
      case "restart":
        if (object!.spec.paused) return undefined;
        await this.patch(object!, restartPatch());
        return `rollout restart ${named}`;
      case "orphan":
        await this.api.request("DELETE", await this.api.pathOf(object!), { propagationPolicy: "Orphan" });
        return `delete ${named} --cascade=orphan`;
      case "delete-pod":
        await this.api.delete(object!, 30);
        return `delete ${named}`;
      case "fail":
        await this.stage.kubelets.fail(this.node(move.node), this.all("Pod"));
        return `fail nodes ${move.node}`;
      case "cordon":
      case "uncordon":
        await this.cordon(move.node, move.verb === "cordon");
        return `${move.verb} ${move.node}`;
      case "taint": {
        const taints = [...(this.node(move.node).spec.taints ?? []), { key: "repair", effect: "NoExecute" }];
        await this.api.patch(this.node(move.node), { spec: { taints } });
        return `taint nodes ${move.node} repair:NoExecute`;
      }
      case "delete-node":
        await this.deleteNode(move.node);
        return `delete node ${move.node}`;
      case "drain":
        await this.drain(move.node);
        return `drain ${move.node} --ignore-daemonsets --force`;
      case "edit":
        return void (await this.patch(object!, move.patch));
      case "sicken":
        return void (await this.sicken(move));
      case "add-finalizer":
        await this.patch(object!, { metadata: { finalizers: ["example.com/backup"] } });
        if (move.deletes) await this.api.delete(object!, 30);
    }
  }

  /** A pod on a dead node gives its quota back after its grace period. Those that were refused may back off for minutes. */
  private async outlastGracePeriods(): Promise<void> {
    const ends = this.all("Pod").flatMap(({ metadata }) => metadata.deletionTimestamp ?? []);
    if (ends.length === 0 || this.all("ResourceQuota").length === 0) return;
    // The quota controller adds the grace period to a timestamp that includes it already.
    const left = Math.max(...ends.map(Date.parse)) + GRACE_MS + 2 * QUOTA_SYNC_MS - Date.now();
    await sleep(Math.max(0, left));
    for (const owner of ["ReplicaSet", "StatefulSet", "DaemonSet", "Job"].flatMap((kind) => this.all(kind)))
      await this.wake(owner);
    await this.rest();
  }

  private async wake(object: KubeObject): Promise<void> {
    await this.patch(object, { metadata: { annotations: { seen: `${Date.now()}` } } }).catch(unlessGone);
  }

  private async counts(): Promise<Record<string, Counts>> {
    // The DaemonSet controller does not wake for a NoSchedule taint, so its desired count may be stale.
    // A Recreate rollout sleeps until its progress deadline if a finalizer keeps a stopped pod.
    const recreated = this.all("Deployment").filter(({ spec }) => spec.strategy.type === "Recreate");
    for (const set of [...this.all("DaemonSet"), ...recreated]) await this.wake(set);
    await this.stage.mirror.quiet(this.namespace, 2000);
    return realCounts(this.all());
  }

  /** Restarts each workload with its holds lifted, and then deletes whatever pods are left. */
  private async restartEverything(): Promise<void> {
    for (const workload of ["Deployment", "StatefulSet", "DaemonSet"].flatMap((kind) => this.all(kind))) {
      const { paused, updateStrategy } = workload.spec;
      const rollingUpdate = workload.kind === "StatefulSet" ? { partition: 0 } : updateStrategy?.rollingUpdate;
      const lifted = {
        paused: paused && false,
        updateStrategy: updateStrategy && { type: "RollingUpdate", rollingUpdate },
      };
      await this.patch(workload, { spec: { ...restartPatch().spec, ...lifted } });
    }
    await sleep(1000);
    for (const pod of this.all("Pod")) await this.api.delete(pod, 30).catch(unlessGone);
    await this.stage.mirror.quiet(this.namespace, QUIET_MS);
  }

  /** Pods that are left Pending would keep the scheduler busy. */
  async clear(): Promise<void> {
    for (const kind of [
      "HorizontalPodAutoscaler",
      "Deployment",
      "StatefulSet",
      "DaemonSet",
      "Job",
      "ReplicaSet",
      "Pod",
      "Node",
      "PersistentVolume",
    ])
      for (const object of this.all(kind)) await this.api.delete(object).catch(unlessGone);
  }

  async record({ name, ground, past, command, question }: Story): Promise<StoryRecording> {
    const { namespace } = this;
    await this.api.create(inNamespace(namespaceObject(), namespace));
    for (const object of ground) await this.api.create(object);
    await this.stage.mirror.quiet(namespace, 1500);
    for (const move of past) {
      await this.make(move);
      await (move === past.at(-1) ? this.rest() : this.stage.mirror.quiet(namespace, QUIET_MS));
    }
    await this.outlastGracePeriods();
    const before = await this.counts();
    const dump = [PRIORITY_CLASS, ...this.all().filter(({ kind }) => kind !== "ControllerRevision")].map(asDumped);
    this.refused.length = this.undrained.length = 0;
    const steps: StoryRecording["steps"] = [];
    for (const move of question) {
      const line = await this.make(move);
      if (line) steps.push({ line, objects: move.verb === "apply" ? move.objects : undefined });
      if (move.verb !== "drain") await this.rest();
    }
    await this.outlastGracePeriods();
    const after = await this.counts();
    await this.restartEverything();
    const { refused, undrained } = this;
    const afterRestart = await this.counts();
    const kubeVersion = this.stage.plane.version;
    return {
      format: 1,
      name,
      kubeVersion,
      namespace,
      command,
      dump,
      steps,
      before,
      after,
      refused,
      undrained,
      afterRestart,
    };
  }
}

function restartPatch(): Json {
  return {
    spec: {
      template: { metadata: { annotations: { "kubectl.kubernetes.io/restartedAt": new Date().toISOString() } } },
    },
  };
}

function revisionOf({ metadata: { labels } }: KubeObject): string {
  return `${labels.app} ${labels["pod-template-hash"] ?? labels["controller-revision-hash"]}`;
}

/** kubectl leaves the field managers out. */
function asDumped(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, managedFields: undefined } };
}

class Stage {
  readonly mirror = new Mirror();
  readonly kubelets: Kubelets;
  private next: { objects: KubeObject[]; applied: Promise<boolean> } | undefined;

  constructor(readonly plane: ControlPlane) {
    this.kubelets = new Kubelets(plane.api);
  }

  /** On a busy machine silence proves nothing, so a Deployment is scaled up and its pod awaited, again and again. */
  async probe(isOver: () => boolean): Promise<void> {
    const { api } = this.plane;
    const [namespace, ...ground] = inNamespace(probeObjects(), PROBE);
    for (const object of [namespace, ...ground]) await api.create(object);
    while (!isOver()) {
      const startedAt = Date.now();
      await api.patch(ground.at(-1)!, { spec: { replicas: 1 } });
      await until("the probe's pod", () => this.mirror.of(PROBE, "Pod").some(({ spec }) => spec.nodeName));
      this.mirror.noteProbe(startedAt);
      await api.patch(ground.at(-1)!, { spec: { replicas: 0 } });
      await until("the end of the probe's pod", () => this.mirror.of(PROBE, "Pod").length === 0);
      await sleep(700);
    }
  }

  /** With the real kubectl, for its merge. Stories share a call, since starting it is costly. Gives the refused ids. */
  async apply(objects: KubeObject[]): Promise<string[]> {
    const succeeds = async (items: KubeObject[]): Promise<boolean> => {
      const args = ["apply", "--validate=false", "--openapi-patch=false", "-f", "-"];
      return (await this.plane.kubectl(args, JSON.stringify({ apiVersion: "v1", kind: "List", items }))).status === 0;
    };
    const gather = async (): Promise<boolean> => {
      await sleep(1500);
      const items = this.next!.objects;
      this.next = undefined;
      return succeeds(items);
    };
    this.next ??= { objects: [], applied: gather() };
    this.next.objects.push(...objects);
    if (await this.next.applied) return [];
    // kubectl's errors do not always name the namespace, so each object is tried again alone.
    const refused: string[] = [];
    for (const object of objects) if (!(await succeeds([object]))) refused.push(idOf(object));
    return refused;
  }
}

/** A story that cannot be run to its end gives an Error. */
export async function recordStories(
  stories: Story[],
  release: string,
  atOnce = AT_ONCE,
): Promise<(StoryRecording | Error)[]> {
  const plane = await ControlPlane.start({
    release,
    disabledAdmissionPlugins: ["TaintNodesByCondition"],
    apiserverFlags: ["--default-unreachable-toleration-seconds=1"],
  });
  try {
    const stage = new Stage(plane);
    await plane.api.create(PRIORITY_CLASS);
    await stage.mirror.start(plane.api, (pod) => stage.kubelets.see(pod));
    await plane.startScheduler({
      config: { podInitialBackoffSeconds: 1, podMaxBackoffSeconds: 1, percentageOfNodesToScore: 100 },
    });
    await plane.startControllers(CONTROLLERS, [
      "--horizontal-pod-autoscaler-sync-period=2s",
      "--pvclaimbinder-sync-period=2s",
      `--resource-quota-sync-period=${QUOTA_SYNC_MS}ms`,
    ]);
    await until("the controllers", () => stage.mirror.of("default", "ServiceAccount").length > 0);
    const results: (StoryRecording | Error)[] = [];
    const queue = stories.entries();
    const work = async (_: unknown, worker: number): Promise<void> => {
      // A staggered start keeps the control plane's queues short.
      await sleep(worker * 400);
      for (const [at, story] of queue) {
        const run = new Run(stage, `s${at}`);
        results[at] = await run
          .record(inNamespace(story, `s${at}`))
          .catch((error) => new Error(`${story.name}: ${error.message}`));
        await run.clear();
      }
    };
    let isOver = false;
    const working = Promise.all(Array.from({ length: Math.min(atOnce, stories.length) }, work));
    await Promise.all([working.finally(() => (isOver = true)), stage.probe(() => isOver)]);
    return results;
  } finally {
    await plane.close();
  }
}
