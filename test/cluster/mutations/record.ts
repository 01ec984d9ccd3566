// Puts mutated manifests to a real API server, with `kubectl apply --dry-run=server`.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isClusterScoped } from "../../../src/input/manifest/fields.js";
import { Random } from "../generators/random.js";
import type { Json, KubeObject } from "../support/client.js";
import { ControlPlane } from "../support/control-plane.js";
import { until } from "../support/wait.js";
import { baseFor } from "./bases.js";
import { mutate, mutatedName } from "./mutate.js";
import { worldFor } from "./world.js";

export interface Mutation {
  name: string;
  /** What was changed. */
  about: string[];
  manifest: KubeObject;
  /** The object that the manifest updates, as the server held it. */
  live?: KubeObject;
  /** The server's words. Undefined if it accepted the manifest. */
  refusal?: string;
}

export interface MutationRecording {
  format: 1;
  name: string;
  kubeVersion: string;
  cluster: KubeObject[];
  mutations: Mutation[];
}

/** A live object that held one of these would change the answer for other cases. */
const SHARED = /^(nodePort|healthCheckNodePort|clusterIP|ports|spec|annotations)\b/;

function generate(seed: string, index: number): Mutation & { first?: KubeObject; status?: Json } {
  const random = new Random(`mutation ${seed} ${index}`);
  const name = `m${index}`;
  const manifest = baseFor(random);
  const isUpdate = random.chance(0.5);
  const namespace = isUpdate
    ? "plain"
    : random.pick(["plain", "plain", "plain", "ruled", "ruled", ...(random.chance(0.1) ? ["missing"] : [])]);
  manifest.metadata = { name, ...(!isClusterScoped(manifest.kind) && { namespace }), ...manifest.metadata };
  if (!isUpdate && random.chance(0.08)) {
    manifest.metadata.name = mutatedName(random, name);
    return { name, about: ["name"], manifest };
  }
  const varied = structuredClone(manifest);
  const start = isUpdate && random.chance(0.4) && !SHARED.test(mutate(random, varied)) ? varied : manifest;
  const first = isUpdate ? structuredClone(start) : undefined;
  // Some updates only take back what made the live object differ from its base.
  const next = start !== manifest && random.chance(0.3) ? manifest : start;
  const about =
    next === start ? random.times(namespace === "ruled" ? 0 : 1, 2, () => mutate(random, next)) : ["undone"];
  const statuses: Json = {
    PersistentVolumeClaim: { phase: "Bound", capacity: { storage: "2Gi" } },
    Job: { startTime: "2025-01-01T00:00:00Z" },
  };
  return { name, about, manifest: next, first, status: random.maybe(0.6, statuses[manifest.kind]) };
}

/** Resolves to kubectl's complaint about each manifest that was refused. */
async function apply(
  plane: ControlPlane,
  manifests: KubeObject[],
  ...flags: string[]
): Promise<(string | undefined)[]> {
  const folder = join(plane.folder, `manifests${flags.join("")}`);
  mkdirSync(folder);
  manifests.forEach((it, index) => writeFileSync(join(folder, `case-${index}.json`), JSON.stringify(it)));
  const { stdout, stderr } = await plane.kubectl(["apply", "-f", folder, "-o", "name", ...flags]);
  const accepted = new Set(stdout.split("\n").map((line) => line.slice(line.indexOf("/") + 1)));
  const words = new Map(
    [...stderr.matchAll(/^.*case-(\d+)\.json"?:? (.*)/gm)].map(([, at, text]) => [Number(at), text]),
  );
  return manifests.map(({ metadata }, at) =>
    accepted.has(metadata.name) ? undefined : (words.get(at)?.slice(0, 400) ?? "refused"),
  );
}

const hasImpossibleNodePort = ({ kind, spec }: KubeObject): boolean =>
  kind === "Service" && spec?.ports?.some(({ nodePort }: Json) => nodePort < 0 || nodePort > 65_535);

async function build(plane: ControlPlane, seed: number): Promise<KubeObject[]> {
  const objects = worldFor(new Random(`world ${seed}`));
  // The server reads policies in the background. Once the last one denies, all are in force.
  const [policy, binding] = structuredClone(objects.slice(-2));
  const resourceRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["configmaps"] }];
  Object.assign(policy, {
    metadata: { name: "last" },
    spec: { matchConstraints: { resourceRules }, validations: [{ expression: "false" }] },
  });
  Object.assign(binding, {
    metadata: { name: "last" },
    spec: { ...binding.spec, policyName: "last", validationActions: ["Deny"] },
  });
  for (const object of [...objects, policy, binding]) {
    await plane.api.create(object);
    if (object.kind === "ResourceQuota") await plane.api.patch(object, { status: object.status }, "status");
  }
  const probe = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "probe", namespace: "ruled" } };
  await until("the policies", () =>
    plane.api.create(probe, { dryRun: true }).then(
      () => false,
      () => true,
    ),
  );
  return Promise.all(objects.map((object) => read(plane, object)));
}

async function read(plane: ControlPlane, object: KubeObject): Promise<KubeObject> {
  const stored = await plane.api.get(object);
  delete stored.metadata.managedFields;
  return stored;
}

export async function recordMutations(release: string, seed: number, count: number): Promise<MutationRecording> {
  const plane = await ControlPlane.start({ release, disabledAdmissionPlugins: ["TaintNodesByCondition"] });
  try {
    const cluster = await build(plane, seed);
    const cases = Array.from({ length: count }, (_, index) => generate(`${release} ${seed}`, index));
    const updates = cases.filter(({ first }) => first);
    const failures = await apply(
      plane,
      updates.map(({ first }) => first!),
    );
    for (const [index, it] of updates.entries()) {
      if (failures[index]) continue;
      if (it.status) await plane.api.patch(it.first!, { status: it.status }, "status").catch(() => undefined);
      it.live = await read(plane, it.first!);
    }
    const refused = await apply(
      plane,
      cases.map(({ manifest }) => manifest),
      "--dry-run=server",
    );
    // A dry run skips the range of node ports. No range holds these, so a real apply is asked, and changes nothing.
    const doubted = cases.filter(({ manifest }, at) => !refused[at] && hasImpossibleNodePort(manifest));
    const really =
      doubted.length > 0
        ? await apply(
            plane,
            doubted.map(({ manifest }) => manifest),
            "--dry-run=none",
          )
        : [];
    doubted.forEach((it, at) => (refused[cases.indexOf(it)] = really[at]));
    const mutations = cases.map(({ name, about, manifest, live }, index): Mutation => ({
      name,
      about,
      manifest,
      live,
      refusal: refused[index],
    }));
    return { format: 1, name: `mutations-${plane.version}-${seed}`, kubeVersion: plane.version, cluster, mutations };
  } finally {
    await plane.close();
  }
}
