// Every repair that a rule offers, on the example of its page or one of those below, against the real control plane.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { check } from "../../src/api/check.js";
import { fix } from "../../src/api/fix.js";
import { simulate } from "../../src/api/simulate.js";
import { yamlOf } from "../support/fix-scenes.js";
import { applied } from "../support/objects.js";
import { PAGE_IDS, pageOf, sceneOf } from "../support/rule-pages.js";
import { container, node, nodeTerms, requests, running, spread, taint, web, ZONE } from "../support/scenes.js";
import { checkScene, clusterOf, completed, objectsIn, type Scene } from "../support/sketches.js";
import { ControlPlane } from "./support/control-plane.js";
import { FakeKubelet } from "./support/kubelet.js";
import { succeeded } from "./support/succeeded.js";
import { until } from "./support/wait.js";

const large = (name) => node(name, {}, [], { allocatable: { cpu: 64 } });
const gpus = (taints) => node("gpu-1", {}, taints, { allocatable: { cpu: 64, "nvidia.com/gpu": 2 } });
const MASTER = "node-role.kubernetes.io/master";
const labelled = (labels) => ({ spec: { template: { metadata: { labels } } } });
const backend = { service: { name: "webb", port: { number: 80 } } };

/** The rule, what its fix says, and the scene. */
const MORE: [string, RegExp, Scene][] = [
  [
    "rollout-skews-spread",
    /add matchLabelKeys/,
    {
      cluster: [large("node-a"), running(["node-a", "node-b", "node-c"], spread())],
      manifests: [
        web({ ...spread(), ...container({ resources: { requests: { cpu: 1 } } }, "web:2") }, { replicas: 3 }),
      ],
    },
  ],
  ["spread-skewed", /placed anew/, { cluster: running(["node-a", "node-a", "node-b"], spread()) }],
  [
    "spread-domain-unusable",
    /nodeAffinityPolicy: Honor/,
    {
      manifests: [
        web({ ...spread({ nodeAffinityPolicy: "Ignore" }), ...nodeTerms([`${ZONE} In a,b`]) }, { replicas: 4 }),
      ],
    },
  ],
  [
    "pod-too-large",
    /ask for nvidia/,
    { cluster: [gpus([])], manifests: [web(container({ resources: { limits: { "nvidia.com/gpus": 1 } } }))] },
  ],
  [
    "gpu-node-without-gpu-request",
    /remove the toleration/,
    { cluster: [gpus(["gpu"])], manifests: [web({ tolerations: [taint("gpu")], ...requests({ cpu: 1 }) })] },
  ],
  [
    "toleration-misses-taint",
    /remove the toleration's value/,
    {
      cluster: [node("batch-1", { batch: "yes" }, ["batch"])],
      manifests: [web({ nodeSelector: { batch: "yes" }, tolerations: [taint("batch=true")] })],
    },
  ],
  [
    "retired-taint-key",
    /too$/,
    {
      cluster: [node("old-1", {}, [MASTER]), node("new-1", {}, ["node-role.kubernetes.io/control-plane"])],
      manifests: [web({ tolerations: [taint(MASTER)] })],
    },
  ],
  ["scheduler-not-served", /use the default scheduler/, { manifests: [web({ schedulerName: "default" })] }],
  [
    "labels-leave-selector",
    /^keep tier/,
    {
      cluster: [
        applied(completed(labelled({ tier: "front" }))),
        { kind: "PodDisruptionBudget", spec: { maxUnavailable: 1, selector: { matchLabels: { tier: "front" } } } },
      ],
      manifests: [labelled({ role: "edge" })],
    },
  ],
  [
    "route-backend-missing",
    /change webb to web/,
    { manifests: [web(), { kind: "Service" }, { kind: "Ingress", spec: { defaultBackend: backend } }] },
  ],
];

const fixIn = async (rule, scene) => (await checkScene(scene)).findings.find((it) => it.rule === rule)?.fix;

const OF_PAGES: typeof MORE = [];
for (const rule of PAGE_IDS) {
  const scene = sceneOf(pageOf(rule), "Bad");
  if (await fixIn(rule, scene)) OF_PAGES.push([rule, /./, scene]);
}

const KINDS = "deploy,rs,ds,pdb,netpol,ing,pvc,pod";
let plane: ControlPlane;
let kubelet: FakeKubelet;

const kubectl = (args, input?) => succeeded(plane.kubectl(args, input));

const volumeOf = (storageClassName) => ({
  apiVersion: "v1",
  kind: "PersistentVolume",
  metadata: { name: storageClassName },
  spec: { storageClassName, accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" }, hostPath: { path: "/data" } },
});

async function setUp(objects) {
  const uids = new Map();
  for (const { metadata, ...rest } of objects.filter(({ status }) => status?.phase !== "Succeeded")) {
    for (const name of rest.kind === "Namespace" ? [metadata.name] : [metadata.namespace].filter(Boolean))
      await plane.api.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } }).catch(() => undefined);
    if (rest.kind === "Namespace") continue;
    const ownerReferences = metadata.ownerReferences?.map((it) => ({ ...it, uid: uids.get(it.name) }));
    const labels = rest.kind === "ReplicaSet" ? rest.spec.template.metadata.labels : metadata.labels;
    const made = await plane.api.create({ ...rest, metadata: { ...metadata, labels, ownerReferences } });
    // No provisioner runs here.
    if (rest.kind === "StorageClass") await plane.api.create(volumeOf(metadata.name));
    uids.set(metadata.name, made.metadata.uid);
  }
}

beforeAll(async () => {
  plane = await ControlPlane.start();
  kubelet = new FakeKubelet(plane.api).start();
  await plane.startScheduler();
});

afterEach(async () => {
  await plane.stop("controllers");
  await kubectl(["delete", KINDS, "--all", "--all-namespaces", "--force", "--wait=false"]);
  await kubectl(["delete", "node,storageclass,pv", "--all", "--wait=false"]);
  await kubectl(["delete", "service", "web", "--ignore-not-found"]);
});

afterAll(async () => {
  await kubelet?.stop();
  await plane?.close();
});

test("most rules have a fix among these", () => {
  expect(new Set([...OF_PAGES, ...MORE].map(([rule]) => rule)).size).toBeGreaterThan(PAGE_IDS.length / 2);
});

test.each([...OF_PAGES, ...MORE])("%s", async (rule, words, scene) => {
  const { description, command } = await fixIn(rule, scene);
  expect(description).toMatch(words);
  const [cluster, manifests] = [clusterOf(scene.cluster), objectsIn(scene.manifests)];
  const path = join(plane.folder, "manifests.yaml");
  writeFileSync(path, yamlOf(...manifests));
  await setUp(cluster);
  const controllers = ["deployment", "replicaset", "daemonset", "persistentvolume-binder"];
  await plane.startControllers(scene.steps ? [...controllers, "disruption"] : controllers);
  // A pod that comes before its volume is Available is sent to the provisioner, and waits for it for good.
  await until("the volumes", async () =>
    (await plane.api.list("v1", "PersistentVolume")).every(({ status }) => status.phase !== "Pending"),
  );

  if (command) await kubectl(command.split(" ").slice(1));
  else {
    const { fixed } = await fix({ manifests: [path], snapshots: [{ objects: cluster }], unsafe: true, write: true });
    expect(fixed.map((it) => it.fix.description)).toContain(description);
  }
  if (manifests.length > 0) await kubectl(["apply", "-f", path]);

  const all = [...cluster, ...manifests];
  const wanted = all.findLast(
    ({ metadata, kind }) => metadata.name === "web" && /^(Deployment|DaemonSet|Pod)$/.test(kind),
  );
  if (wanted) {
    const nodes = all.filter(({ kind }) => kind === "Node");
    // A fix's command may have scaled it.
    const { replicas = 1 } = (command?.includes(" scale ") ? await plane.api.get(wanted) : wanted).spec;
    const count = wanted.kind === "DaemonSet" ? nodes.length : replicas;
    const isDone = async () => {
      const pods = (await plane.api.list("v1", "Pod")).filter(({ metadata }) => metadata.name.startsWith("web"));
      const { metadata, status } = await plane.api.get(wanted);
      const isRolledOut =
        wanted.kind !== "Deployment" ||
        (status.observedGeneration === metadata.generation && status.updatedReplicas === count);
      return isRolledOut && pods.length === count && pods.every(({ status }) => status.phase === "Running");
    };
    await until(`${count} running pods`, isDone, 20);
  }
  const live = { kubeconfig: plane.kubeconfig, allNamespaces: true };
  const { findings } = await (scene.steps ? simulate({ ...live, steps: [scene.steps] }) : check(live));
  expect(findings.filter((it) => it.rule === rule && it.severity !== "info")).toEqual([]);
  // The steps are kubectl's own, and must now run to their end.
  for (const line of scene.steps?.trim().split("\n") ?? [])
    await kubectl([...line.split(" ").slice(2), "--timeout=30s"]);
});
