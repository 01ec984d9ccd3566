import { isDeepStrictEqual } from "node:util";
import type { Json, KubeObject } from "../support/client.js";
import { ControlPlane } from "../support/control-plane.js";
import { until } from "../support/wait.js";
import { dumpCluster, loadCluster, refusal, withoutBookkeeping } from "./load-cluster.js";
import type { Observed, Recording, Scenario } from "./recording.js";
import { Store } from "./store.js";
import { READER, WatchedScheduler } from "./watched-scheduler.js";

interface Probe {
  object: KubeObject;
  observed?: Observed;
  pods: KubeObject[];
}

const pinnedNode = (pod: KubeObject): string =>
  pod.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchFields[0]
    .values[0];

const isGated = (pod: KubeObject): boolean => pod.status.conditions?.[0].reason === "SchedulingGated";

const templatedClaims = ({ spec }: KubeObject): Json[] =>
  (spec.resourceClaims ?? []).filter((claim: Json) => claim.resourceClaimTemplateName);

function claimStatusesOf(pod: KubeObject, claims: KubeObject[]) {
  const own = claims.map((it) => it.metadata).filter((it) => it.ownerReferences?.[0].uid === pod.metadata.uid);
  return templatedClaims(pod).map(({ name }) => ({
    name,
    resourceClaimName: own.find((it) => it.annotations?.["resource.kubernetes.io/pod-claim-name"] === name)?.name,
  }));
}

/** Puts scenarios to a real control plane, which it keeps for as long as the release and the gates stay the same. */
export class Recorder {
  /** Why objects of the last scenario's cluster were refused. They are absent from its recording. */
  refusals: string[] = [];
  private setup?: Pick<Scenario, "release" | "featureGates">;
  private plane!: ControlPlane;
  private store!: Store;

  async record(scenario: Scenario): Promise<Recording> {
    await this.prepare(scenario);
    const { name, family, featureGates, schedulerConfig } = scenario;
    const probes: Probe[] = scenario.probes.map((object) => ({ object, pods: [] }));
    try {
      this.refusals = await loadCluster(this.plane.api, scenario.cluster);
      if (scenario.controllers) await this.plane.startControllers(scenario.controllers);
      const hasQuotas = scenario.cluster.some(({ kind }) => kind === "ResourceQuota");
      if (hasQuotas) await this.untilQuotasAreCounted();
      const cluster = await dumpCluster(this.plane.api, scenario.cluster);
      await (hasQuotas ? this.admitEachAlone(probes) : this.admit(probes));
      if (scenario.controllers) await until(`the controllers in ${name}`, () => this.collectPods(probes));
      await this.plane.stop("controllers");
      await this.recordDeviceClaims(probes);
      await this.schedule(scenario, cluster, probes);
      return {
        ...{ format: 1, name, family, kubeVersion: this.plane.version, featureGates, schedulerConfig, cluster },
        probes: probes.map(({ object, observed }) => ({ object, observed: observed! })),
      };
    } finally {
      await this.plane.stop("controllers");
      await this.store.wipe();
    }
  }

  async close(): Promise<void> {
    if (this.setup) await this.plane.close();
    this.setup = undefined;
  }

  private async prepare({ release, featureGates }: Scenario): Promise<void> {
    if (isDeepStrictEqual(this.setup, { release, featureGates })) return;
    await this.close();
    this.plane = await ControlPlane.start({ release, featureGates, users: [READER] });
    this.setup = { release, featureGates };
    const apiGroup = "rbac.authorization.k8s.io";
    const named = { apiVersion: `${apiGroup}/v1`, metadata: { name: READER } };
    const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] }];
    await this.plane.api.create({ ...named, kind: "ClusterRole", rules });
    const roleRef = { apiGroup, kind: "ClusterRole", name: READER };
    await this.plane.api.create({
      ...named,
      kind: "ClusterRoleBinding",
      roleRef,
      subjects: [{ kind: "User", name: READER }],
    });
    this.store = new Store(this.plane.etcd);
    await this.store.markBaseline();
  }

  private async untilQuotasAreCounted(): Promise<void> {
    const isCounted = ({ spec, status }: KubeObject) => Object.keys(spec.hard).every((name) => status.used?.[name]);
    await until("the quota controller", async () =>
      (await this.plane.api.list("v1", "ResourceQuota")).every(isCounted),
    );
  }

  private async admit(probes: Probe[], { dryRun = false } = {}): Promise<void> {
    const create = async (probe: Probe) => {
      try {
        const stored = await this.plane.api.create(probe.object, { dryRun });
        if (stored.kind === "Pod" && !dryRun) probe.pods = [withoutBookkeeping(stored)];
      } catch (error) {
        probe.observed = { rejected: refusal(error) };
      }
    };
    await Promise.all(probes.map(create));
  }

  /** A dry run is charged to no quota. Those that pass are then created with the quotas gone. */
  private async admitEachAlone(probes: Probe[]): Promise<void> {
    await this.admit(probes, { dryRun: true });
    await this.plane.stop("controllers");
    await this.store.wipe("resourcequotas");
    const admitted = probes.filter((probe) => !probe.observed);
    await until("admission to forget the quotas", async () => {
      const waiting = admitted.filter((probe) => probe.pods.length === 0);
      for (const probe of waiting) delete probe.observed;
      await this.admit(waiting);
      return waiting.every((probe) => !probe.observed);
    });
  }

  /** Gives each probe its pods, and says whether the controllers have made all of them and all their claims. */
  private async collectPods(probes: Probe[]): Promise<boolean> {
    const { api } = this.plane;
    const daemonSets = await api.list("apps/v1", "DaemonSet");
    const pods = await api.list("v1", "Pod");
    const claims = new Set((await api.list("v1", "PersistentVolumeClaim")).map((claim) => claim.metadata.name));
    const refusals = (await api.list("v1", "Event")).filter(
      (event) => event.reason === "FailedCreate" && /is invalid|forbidden/.test(event.message),
    );
    const deviceClaims = await this.deviceClaimsFor(pods);
    const hasClaims = (pod: KubeObject) =>
      (pod.spec.volumes ?? []).every(
        (volume: Json) => !volume.ephemeral || claims.has(`${pod.metadata.name}-${volume.name}`),
      ) && claimStatusesOf(pod, deviceClaims).every(({ resourceClaimName }) => resourceClaimName);
    return probes.every((probe) => {
      if (probe.observed) return true;
      const { name } = probe.object.metadata;
      const isOwn = (other: string) => `${other}-`.startsWith(`${name}-`);
      // A template can pass, and its pod be refused once it has its defaults.
      const refused = refusals.find((event) => isOwn(event.involvedObject.name));
      if (refused) {
        probe.observed = { rejected: refused.message };
        return true;
      }
      probe.pods = pods.filter((pod) => isOwn(pod.metadata.name)).map(withoutBookkeeping);
      const status = daemonSets.find((set) => set.metadata.name === name)?.status;
      const isComplete = status
        ? status.observedGeneration > 0 && status.desiredNumberScheduled === probe.pods.length
        : probe.pods.length === 1;
      return isComplete && probe.pods.every(hasClaims);
    });
  }

  private async deviceClaimsFor(pods: KubeObject[]): Promise<KubeObject[]> {
    const isAsked = pods.some((pod) => templatedClaims(pod).length > 0);
    return isAsked ? this.plane.api.list("resource.k8s.io/v1", "ResourceClaim") : [];
  }

  /** The real controller can make both of a pod's claims and leave only one in its status, so this writes them all. */
  private async recordDeviceClaims(probes: Probe[]): Promise<void> {
    const claims = await this.deviceClaimsFor(probes.flatMap(({ pods }) => pods));
    const record = async (pod: KubeObject) => {
      const resourceClaimStatuses = claimStatusesOf(pod, claims);
      if (resourceClaimStatuses.length === 0) return pod;
      return withoutBookkeeping(await this.plane.api.patch(pod, { status: { resourceClaimStatuses } }, "status"));
    };
    for (const probe of probes) probe.pods = await Promise.all(probe.pods.map(record));
  }

  private async schedule(scenario: Scenario, cluster: KubeObject[], probes: Probe[]): Promise<void> {
    const shelved = await this.store.shelve(probes.flatMap((probe) => probe.pods));
    const residents = cluster.filter(({ kind }) => kind === "Pod");
    const scheduler = new WatchedScheduler(this.plane, scenario, residents);
    const observe = (pod: KubeObject) => scheduler.observe(pod, shelved.get(pod)!);
    try {
      await scheduler.start();
      for (const probe of probes.filter(({ observed }) => !observed)) {
        if (probe.object.kind === "DaemonSet") {
          const feasible = [];
          for (const pod of probe.pods) feasible.push(...((await observe(pod)).feasible ?? []));
          probe.observed = { targeted: probe.pods.map(pinnedNode).sort(), feasible: feasible.sort() };
        } else probe.observed = isGated(probe.pods[0]) ? { gated: true } : await observe(probe.pods[0]);
      }
    } finally {
      await scheduler.stop();
    }
  }
}
