import type { ReplicaGroup } from "../engine/cluster/replica-group.js";
import { ClusterLoader } from "../engine/controllers/load-cluster.js";
import { snapshotKey } from "./snapshot-key.js";
import { withPlugins } from "../kube/control-plane-config.js";
import { controlPlaneOf } from "../engine/scheduler/profiles/default-profile.js";
import { liveObject } from "./live-object.js";
import type { KubeObject } from "../kube/meta.js";
import { releaseOf } from "../kube/release.js";
import { parseSelector } from "../kube/selector.js";
import { UsageError } from "../util/usage-error.js";
import { KINDS_WITH_CEL, prepareEngine } from "../engine/simulator/prepare-engine.js";
import { REPLICA_GROUP_KIND } from "../input/dump/berth-snapshot.js";
import type { PlainObject } from "../input/manifest/manifest.js";
import { Renderers } from "../input/sources/renderers.js";
import type { Overlay } from "../input/sources/repository.js";
import { scanWith } from "../input/sources/scan.js";
import type { InputSummary } from "../documents/reports.js";
import { clusterOfTemplates, declarationsOf } from "./declarations-of.js";
import { clusterNotes } from "./input-notes.js";
import type { InputOptions } from "./options.js";
import { connectionFor, readCluster } from "./read-cluster.js";
import { forDestination, onlyTarget, readSources, renderSources, viewOf, type Sources } from "./read-manifests.js";
import { readPlugins } from "./read-plugins.js";
import { readProfiles } from "./read-profiles.js";
import { Session } from "./session.js";

/** The engine drops these. Flux reads values from one, and charts ask for the other. */
const RENDERING_NEEDS = new Set(["ConfigMap", "CustomResourceDefinition"]);

/** Reads berth.yaml, the cluster, and manifests that are all for that cluster. */
export async function openSession(given: InputOptions): Promise<Session> {
  return onlyTarget(await openTargets(given)).session;
}

export interface OpenTarget {
  /** Its folder. */
  name: string;
  /** The cluster that its Applications name, if another than their own. */
  destination: string;
  session: Session;
  /** The same target, rendered again with some files replaced. */
  withFiles?: (overlay: Overlay) => Promise<Session>;
}

/**
 * The same for manifests that may hold alternatives, such as several clusters' folders: one session for each.
 * @param read Replaced by a caller that loads the same manifests for several clusters.
 */
export async function openTargets(
  given: InputOptions,
  read: (options: InputOptions) => Promise<Sources | undefined> = readSources,
): Promise<OpenTarget[]> {
  const loaded = given.config ? await (await import("./read-config.js")).readConfig(given.config, given) : undefined;
  const options = loaded?.options ?? given;
  const selector = parseSelector(options.selector ?? "");
  if (!selector) throw new UsageError(`"${options.selector}" is not a label selector; write it like app=web,tier!=db`);
  // What is wrong with the flags or the manifests shows before a long read of the cluster.
  releaseOf(options.kubeVersion);
  const plugins = await readPlugins(given.plugins);
  const connection = await connectionFor(options);
  const scope = {
    namespace: options.namespace ?? connection?.namespace ?? "default",
    all: options.allNamespaces ?? false,
    selector,
  };
  const sources = await read(options);
  const declarations = declarationsOf(loaded?.config);

  const loader = new ClusterLoader();
  const unmodelled: PlainObject[] = [];
  const source = await readCluster(
    options,
    connection,
    (object) => {
      if (object.kind === REPLICA_GROUP_KIND)
        return loader.addReplicas((object as KubeObject & { group: ReplicaGroup }).group);
      if (sources?.scan && RENDERING_NEEDS.has(object.kind)) unmodelled.push(object as PlainObject);
      loader.add(liveObject(object, declarations));
    },
    declarations.workloadKinds,
  );
  // With no cluster and no release named, nothing says that an autoscaler may not scale to zero. Newer releases allow it.
  const assumed = source || options.kubeVersion ? {} : { HPAScaleToZero: true };
  const version = options.kubeVersion ?? source?.serverVersion ?? loader.newestKubelet;
  const release = releaseOf(version, options.featureGates, assumed);
  const profiles = options.schedulerConfig ? await readProfiles(options.schedulerConfig, release) : undefined;
  const built = loader.build(
    { ...withPlugins(controlPlaneOf(release, profiles), plugins), declarations, snapshotKey: snapshotKey() },
    source?.kinds,
  );
  const standIn = !source && sources ? clusterOfTemplates(built) : undefined;
  const cluster = standIn ?? built;
  const hasCluster = cluster.captured("Node");

  await prepareEngine(KINDS_WITH_CEL.flatMap((kind) => cluster.objects.list(kind)));
  if (options.dryRun && !sources) throw new UsageError("--dry-run=server needs manifests to send");
  const notes = [
    ...release.notes,
    ...(source ? clusterNotes(source, cluster, sources !== undefined) : []),
    ...(standIn ? ["there is no cluster, so empty nodes of the node templates stand for it"] : []),
  ];
  const origin = source ?? (standIn && { name: "node templates", takenAt: undefined });
  const summary: InputSummary = {
    cluster: origin
      ? {
          name: origin.name,
          live: Boolean(connection),
          nodes: cluster.nodes.length,
          pods: cluster.pods.size,
          takenAt: origin.takenAt ?? null,
        }
      : null,
    kubeVersion: release.version,
    stockProfile: cluster.controlPlane.defaultProfileAssumed,
    manifests: 0,
    passedOver: 0,
    notes,
  };
  const now = source?.takenAt && !source.timeEstimated ? Date.parse(source.takenAt) : undefined;
  const session = new Session({
    cluster,
    hasCluster,
    submitted: undefined,
    files: [],
    offline: options.offline,
    scope,
    now,
    summary,
    source,
    options,
    config: loaded?.config,
    configFile: loaded?.file,
  });
  if (!sources) return [{ name: "", destination: "", session }];
  // With one target of berth.yaml in play, the options already name its cluster.
  const destination = loaded?.targets.length === 1 ? loaded.targets[0]!.destination : undefined;
  const view = viewOf(built, unmodelled, source?.apiVersions);
  const targets: OpenTarget[] = [];
  const reading = { ...options, cluster: view, namespace: scope.namespace, renderers: new Renderers(options) };
  for (const { set, change, ...target } of forDestination(await renderSources(sources, reading), destination)) {
    const withFiles = async (overlay: Overlay): Promise<Session> => {
      const scan = sources.scan && scanWith(sources.scan, (it) => it.withOverlay(overlay));
      const again = (await renderSources({ ...sources, scan }, reading)).find(({ name }) => name === target.name);
      return session.withManifests(again?.set ?? set);
    };
    targets.push({ ...target, withFiles, session: await session.withManifests(set, change) });
  }
  return targets;
}
