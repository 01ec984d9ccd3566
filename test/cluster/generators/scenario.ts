import type { Scenario } from "../proof/recording.js";
import type { Json, KubeObject } from "../support/client.js";
import { FAMILIES, type Family } from "./families.js";
import { ownerReference } from "./pod-traits.js";
import { schedulerConfig } from "./profiles.js";
import { Random } from "./random.js";
import { claimTemplate } from "./volume-trait.js";
import { make, NAMESPACES, namesOf, plainNode, plainPod, POD_LABELS, type World } from "./world.js";

const minorOf = (release: string): number => Number(release.split(".")[1]);

export const familiesOf = (release: string): string[] =>
  Object.keys(FAMILIES).filter((name) => minorOf(release) >= (FAMILIES[name].since ?? 0));

function addResidents(world: World, family: Family, namespaces: string[]): void {
  const { random, nodes } = world;
  const [least, most] = family.density ?? [1, 3];
  world.residents = random.times(least * nodes.length, most * nodes.length, (index) => {
    const pod = plainPod(random, `running-${index}`, namespaces);
    pod.spec.nodeName = random.pick(namesOf(nodes));
    const startTime = new Date(Date.UTC(2025, 0, random.int(1, 28), 0, index)).toISOString();
    if (family.started) pod.status = { phase: "Running", startTime };
    if (random.chance(0.05)) pod.status = { phase: random.pick(["Succeeded", "Failed"]), startTime };
    else if (random.chance(0.06)) pod.metadata.deletionTimestamp = true;
    // A probe's controller would adopt a pod that has none.
    if (family.workloads) pod.metadata.ownerReferences = [ownerReference(make("example.com/v1/Fleet", "fleet"))];
    return pod;
  });
  for (const pod of world.residents)
    for (const [trait, , share = 0] of family.traits) if (random.chance(share)) trait.resident?.(pod, world);
}

function asWorkload({ metadata, spec }: KubeObject, type: string, random: Random): KubeObject {
  const labels = { app: random.pick(POD_LABELS.app), ...metadata.labels };
  const selector = { matchLabels: random.chance(0.5) ? labels : { app: labels.app } };
  const template = { metadata: { labels }, spec };
  const drawn = random.times(0, 2, (index) => ({ metadata: { name: `state-${index}` }, spec: claimTemplate(random) }));
  // The controller lists the claims in map order, which shows in the message when two are of one size.
  const claims = [...new Map(drawn.map((claim) => [claim.spec.resources.requests.storage, claim])).values()];
  if (type.endsWith("StatefulSet"))
    spec.containers[0].volumeMounts = claims.map(({ metadata: { name } }) => ({ name, mountPath: `/${name}` }));
  const specs: Json = {
    "batch/v1/Job": { template: { ...template, spec: { ...spec, restartPolicy: "Never" } } },
    "apps/v1/StatefulSet": { selector, template, serviceName: "peers", volumeClaimTemplates: claims },
  };
  return make(type, `${metadata.namespace}/${metadata.name}`, { spec: specs[type] ?? { selector, template } });
}

/** The same arguments always give the same scenario, and fewer probes give a prefix of it. */
export function generate(familyName: string, release: string, seed: number, probeCount: number): Scenario {
  const family = FAMILIES[familyName];
  if (!family) throw new Error(`There is no family ${familyName}. Choose from ${Object.keys(FAMILIES).join(", ")}.`);
  const name = `${familyName}-${release}-${seed}`;
  const random = new Random(name);
  const namespaces = NAMESPACES.slice(0, family.namespaces ?? 2);
  const world: World = {
    random,
    minor: minorOf(release),
    nodes: random.times(3, random.pick([5, 8, 8, 14]), (index) => plainNode(random, index)),
    residents: [],
    objects: NAMESPACES.map((each) =>
      make("Namespace", each, { metadata: { labels: { team: random.pick(["red", "blue"]) } } }),
    ),
  };
  for (const [trait] of family.traits) trait.cluster?.(world);
  const config = family.profiles ? schedulerConfig(random) : undefined;
  addResidents(world, family, namespaces);
  const cluster = [...world.objects, ...world.nodes, ...world.residents];
  const probes = Array.from({ length: probeCount }, (_, index) => {
    const pod = plainPod(random, `probe-${index}`, namespaces);
    for (const [trait, share] of family.traits) if (random.chance(share)) trait.probe?.(pod, world);
    if (config) pod.spec.schedulerName = random.pick<Json>(config.profiles).schedulerName;
    return family.workloads ? asWorkload(pod, random.pick(family.workloads), random) : pod;
  });
  const { controllers, sequence } = family;
  const featureGates = family.featureGates?.[world.minor];
  const scenario = {
    name,
    family: familyName,
    release,
    featureGates,
    schedulerConfig: config,
    controllers,
    sequence,
    cluster,
    probes,
  };
  // As on the wire: no undefined fields, and no object shared between two places.
  return JSON.parse(JSON.stringify(scenario));
}
