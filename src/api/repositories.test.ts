// None of these needs helm or kustomize. test/cluster/repositories.test.ts has those that do.
import { symlinkSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { checkout } from "../../test/support/checkout.js";
import { fileWith, folderWith } from "../../test/support/folder-with.js";
import {
  app,
  application,
  countsOf,
  edit,
  fluxKustomization,
  git,
  helmRelease,
  NODES,
  podSpec,
  URL,
  yaml,
} from "../../test/support/gitops.js";
import { envsubst } from "../input/sources/flux/envsubst.js";
import { check, checkEach, snapshot } from "./index.js";

const on = (...objects) => ({ snapshots: [{ objects: [...NODES, ...objects] }], fetch: false });
const errorsOf = (report) => report.findings.filter((it) => it.severity === "error").map((it) => it.object);
const running = (deployment, node) => [
  deployment,
  {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "idle", namespace: "other" },
    spec: podSpec("1m", { nodeName: node }),
  },
];

test("a dump that lies among the manifests is the cluster, and is not applied", async () => {
  const folder = folderWith({
    "cluster.yaml": yaml(...NODES, app("old", { replicas: 1 })),
    "k8s/cluster.yaml": yaml(app("web", { replicas: 2 })),
  });
  const dump = join(folder, "cluster.yaml");
  const one = await check({ manifests: [folder], snapshots: [dump] });
  const each = await checkEach({ manifests: [folder], eachSnapshot: [dump] });
  for (const { workloads } of [one, each.clusters[0].report])
    expect(workloads.map((it) => it.workload)).toEqual(["Deployment/default/web"]);
});

test("a dump that the run does not name is passed over, but an exported object is not", async () => {
  const exported = (name) => app(name, { metadata: { uid: name } });
  const list = (...items) => JSON.stringify({ apiVersion: "v1", kind: "List", items });
  const folder = folderWith({
    "staging.yaml": yaml(...NODES, app("old")),
    "dump/nodes.json": list(...NODES),
    "dump/shop/deployments.json": list(exported("live")),
    "web.yaml": yaml(exported("web")),
    "list.json": list(exported("listed")),
  });
  const report = await check({ manifests: [folder], ...on() });
  expect(countsOf(report)).toEqual(["listed 1/1", "web 1/1"]);
  expect(report.input.notes.join()).toMatch(/passed over .*nodes.json.*a dump of a cluster goes to --snapshot/);
  await expect(check({ manifests: [join(folder, "dump")], ...on() })).rejects.toThrow(/goes to --snapshot/);
  expect(countsOf(await check({ manifests: [join(folder, "staging.yaml")], ...on() }))).toEqual(["old 1/1"]);
});

describe("a target that is checked alone", () => {
  const core = (kind, metadata, rest = {}) => ({ apiVersion: "v1", kind, metadata, ...rest });
  const namespace = (name) => core("Namespace", { name });
  const high = { ...core("PriorityClass", { name: "high" }, { value: 9 }), apiVersion: "scheduling.k8s.io/v1" };
  const web = yaml(app("web", { replicas: 2, metadata: { namespace: "shop" }, priorityClassName: "high" }));
  const cluster = on(namespace("default"), { ...high, metadata: { name: "other" } });
  const errorsIn = async (folder, more = {}) => {
    const { clusters } = await checkEach({ manifests: [folder], ...cluster, ...more });
    const rules = ({ findings }) => findings.filter((it) => it.severity === "error").map((it) => it.rule);
    return Object.fromEntries(clusters.map(({ name, report }) => [basename(name), rules(report)]));
  };
  const ENVIRONMENTS = { "apps/prod/web.yaml": web, "apps/staging/web.yaml": web };
  const SHARED = { ...ENVIRONMENTS, "shared/all.yaml": yaml(namespace("shop"), high) };

  test("gets what it needs of a shared folder, and obeys its quota", async () => {
    expect(await errorsIn(checkout(SHARED))).toMatchObject({ prod: [], staging: [] });
    const quota = core("ResourceQuota", { name: "few", namespace: "shop" }, { spec: { hard: { pods: "1" } } });
    const limited = checkout({ ...SHARED, "shared/quota.yaml": yaml(quota) });
    expect(await errorsIn(limited)).toMatchObject({ prod: ["pod-refused"], staging: ["pod-refused"] });
  });

  test("gets nothing of another environment, and a cluster's folder gets nothing at all", async () => {
    const own = checkout({ ...ENVIRONMENTS, "infra/prod/all.yaml": yaml(namespace("shop"), high) });
    expect((await errorsIn(own)).staging).toContain("namespace-missing");
    const clusters = {
      "clusters/a/web.yaml": web,
      "clusters/b/web.yaml": web,
      "shared/all.yaml": SHARED["shared/all.yaml"],
    };
    expect((await errorsIn(checkout(clusters))).a).toContain("namespace-missing");
  });

  test("had the shared folder at the base too", async () => {
    const tooLarge = web.replace("100m", "9");
    const folder = checkout({ ...SHARED, "apps/prod/web.yaml": tooLarge });
    edit(folder, { "apps/staging/web.yaml": tooLarge });
    expect(await errorsIn(folder, { base: "HEAD" })).toMatchObject({ prod: [], staging: ["pod-too-large"] });
  });
});

describe("discovery", () => {
  const CLUSTERS = {
    "clusters/a/apps.yaml": yaml(fluxKustomization("apps", "./apps/a", { targetNamespace: "shop" })),
    "clusters/b/apps.yaml": yaml(fluxKustomization("apps", "./apps/b", { targetNamespace: "shop" })),
    "apps/a/web.yaml": yaml(app("web", { replicas: 2 })),
    "apps/a/more.yaml": yaml(fluxKustomization("more", "./more")),
    "apps/b/web.yaml": yaml(app("web")),
    "more/kustomization.yaml": "resources: [cache.yaml]",
    "more/cache.yaml": yaml(app("cache")),
    "more/disabled.yaml": yaml(app("disabled")),
    ".tool.yaml": "apiVersion: tool.example.com/v1\nkind: Settings\n",
  };
  const targetsOf = async (options) =>
    (await checkEach(options)).clusters.map(({ name, report }) => [basename(name), ...countsOf(report)]);

  test("follows Kustomizations, and checks each cluster alone", async () => {
    const folder = checkout(CLUSTERS);
    expect(await targetsOf({ manifests: [folder], ...on() })).toEqual([
      ["a", "cache 1/1", "web 2/2"],
      ["b", "web 1/1"],
    ]);
    await expect(check({ manifests: [folder], ...on() })).rejects.toThrow(/name one of .*clusters.a, /);
  });

  test("picks the folder that the cluster's own Kustomization names", async () => {
    const report = await check({ manifests: [checkout(CLUSTERS)], ...on(fluxKustomization("apps", "./apps/b")) });
    expect([countsOf(report), report.unchecked]).toEqual([["web 1/1"], []]);
  });

  test("a snapshot keeps the folders that a cluster runs, and none of their variables", async () => {
    const live = fluxKustomization("apps", "./apps/b", { postBuild: { substitute: { WORD: "hunter2" } } });
    const text = JSON.stringify(await snapshot(on(live)));
    expect(text).not.toContain("hunter2");
    const report = await check({ manifests: [checkout(CLUSTERS)], snapshots: [fileWith("s.json", text)] });
    expect(countsOf(report)).toEqual(["web 1/1"]);
    expect(
      JSON.stringify(await snapshot({ ...on(fluxKustomization("apps", "./acme")), anonymize: true })),
    ).not.toContain("acme");
  });

  test("gives each target of berth.yaml its own cluster", async () => {
    const targets = ["a", "b"].map((name) => ({ path: `clusters/${name}`, snapshots: [`${name}.dump`] }));
    const small = { ...NODES[0], status: { ...NODES[0]!.status, allocatable: { cpu: "10m", pods: "9" } } };
    const folder = checkout({
      ...CLUSTERS,
      "berth.yaml": yaml({ apiVersion: "berth/v1", targets }),
      "a.dump": yaml(...NODES),
      "b.dump": yaml(small),
    });
    const config = join(folder, "berth.yaml");
    expect((await targetsOf({ config })).map((it) => it.slice(1))).toEqual([["cache 1/1", "web 2/2"], ["web 0/1"]]);
    expect(countsOf(await check({ config, manifests: [join(folder, "clusters/b")] }))).toEqual(["web 0/1"]);
  });

  test("keeps to .gitignore, --exclude and the repository", async () => {
    const folder = checkout({
      ".gitignore": "out/",
      "web.yaml": yaml(app("web")),
      "out/a.yaml": yaml(app("a")),
      "old/b.yaml": yaml(app("b")),
    });
    symlinkSync(fileWith("c.yaml", yaml(app("c"))), join(folder, "link.yaml"));
    const report = await check({ manifests: [folder], exclude: ["old"], ...on() });
    expect([countsOf(report), report.unchecked.map((it) => it.object)]).toEqual([["web 1/1"], ["File/link.yaml"]]);
    expect(countsOf(await check({ manifests: [join(folder, "out")], ...on() }))).toEqual(["a 1/1"]);
  });

  test("names each source that it cannot render, and judges the rest", async () => {
    const outside = fileWith("c.yaml", yaml(app("c")));
    const folder = checkout({
      "web.yaml": yaml(
        app("web"),
        helmRelease("gone"),
        application("far", { repoURL: "https://git.example.com/other", path: "x" }),
      ),
      "remote/kustomization.yaml": "resources: [https://git.example.com/base]",
      "escape/kustomization.yaml": yaml({ resources: [outside] }),
      "secrets/kustomization.yaml": "generators: [ksops.yaml]\ntransformers: [ksops.yaml]",
      "secrets/ksops.yaml": yaml({ apiVersion: "viaduct.ai/v1", kind: "ksops", metadata: { name: "s" } }),
      "helmfile.yaml": "releases: []",
      "broken/a.yaml": "apiVersion: v1\nkind: [",
    });
    const report = await check({ manifests: [folder], ...on() });
    expect([countsOf(report), errorsOf(report)]).toEqual([["web 1/1"], []]);
    expect(Object.fromEntries(report.unchecked.map((it) => [it.object, `${it.reason}; ${it.remedy}`]))).toEqual({
      "HelmRelease/shop/gone": expect.any(String),
      "Application/argocd/far": expect.stringContaining("another repository"),
      "Kustomization/remote": expect.stringContaining("--no-fetch"),
      "Kustomization/escape": expect.stringContaining("outside the repository"),
      "Kustomization/secrets": expect.stringMatching(/plugin.*\| berth check -f -/),
      "Helmfile/helmfile.yaml": expect.stringContaining("helmfile template"),
      "File/broken:a.yaml": expect.any(String),
    });
  });

  test("makes an ApplicationSet's Applications, and sorts them by destination", async () => {
    const generators = [
      { list: { elements: [{ cluster: "east" }, { cluster: "west" }] } },
      { git: { repoURL: URL, directories: [{ path: "apps/*" }, { path: "apps/old", exclude: true }] } },
    ];
    const { metadata, spec } = application(
      "{{.cluster}}-{{.path.basename}}",
      { path: "{{.path.path}}" },
      { destination: { name: "{{.cluster}}", namespace: "shop" } },
    );
    const set = {
      ...application("all", undefined),
      kind: "ApplicationSet",
      spec: { goTemplate: true, generators: [{ matrix: { generators } }], template: { metadata, spec } },
    };
    const folder = checkout({
      "argo/set.yaml": yaml(set),
      "apps/web/a.yaml": yaml(app("web")),
      "apps/old/a.yaml": yaml(app("old")),
    });
    expect(await targetsOf({ manifests: [join(folder, "argo")], ...on() })).toEqual([
      ["argo to east", "web 1/1"],
      ["argo to west", "web 1/1"],
    ]);
  });

  test("leaves Applications out of the other cluster that they deploy to", async () => {
    const spoke = application("web", { path: "web" }, { destination: { name: "spoke", namespace: "shop" } });
    const folder = checkout({ "argo/a.yaml": yaml(spoke), "web/a.yaml": yaml(app("web")) });
    const shop = { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } };
    const report = await check({ manifests: [folder], ...on(shop) });
    expect([countsOf(report), report.findings, report.unchecked]).toEqual([["web 1/1"], [], []]);
  });

  test("reads an Application that is pinned to a tag from git", async () => {
    const folder = checkout({
      "argo/a.yaml": yaml(application("web", { path: "web", targetRevision: "v1.0" })),
      "web/a.yaml": yaml(app("web")),
    });
    git(folder, "tag", "v1.0");
    edit(folder, { "web/a.yaml": yaml(app("web", { replicas: 3 })) });
    expect(countsOf(await check({ manifests: [join(folder, "argo")], ...on() }))).toEqual(["web 1/1"]);
  });

  test.each([
    [true, "new 2/2"],
    [false, "new 1/2"],
  ])("with prune: %s, a Kustomization's dropped Deployment leaves room for %s", async (prune, counts) => {
    const labels = {
      "kustomize.toolkit.fluxcd.io/name": "apps",
      "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
    };
    const old = app("old", { cpu: "1500m", metadata: { namespace: "default", labels } });
    const folder = checkout({
      "flux/a.yaml": yaml(fluxKustomization("apps", "./apps", { prune })),
      "apps/a.yaml": yaml(app("new", { replicas: 2, cpu: "1500m" })),
    });
    expect(countsOf(await check({ manifests: [folder], ...on(...running(old, "a")) }))).toContain(counts);
  });
});

test.each([
  ["pre-upgrade", ["hook 2/2", "web 2/2"]],
  ["post-upgrade", ["hook 0/2", "web 2/2"]],
  ["pre-delete", ["web 2/2"]],
])("a %s hook runs in its phase", async (hook, counts) => {
  const job = {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: "hook", annotations: { "helm.sh/hook": hook } },
    spec: { parallelism: 2, template: { spec: podSpec("1500m", { restartPolicy: "Never" }) } },
  };
  const manifests = [{ objects: [job, app("web", { replicas: 2, cpu: "1500m" })] }];
  expect(countsOf(await check({ manifests, ...on() }))).toEqual(counts);
});

test.each([
  [false, ["immutable-field"]],
  [true, []],
])("with force: %s, a Kustomization that changes a selector gives %j", async (force, rules) => {
  const live = { ...app("old"), metadata: { name: "web", namespace: "default" } };
  const folder = checkout({
    "flux/a.yaml": yaml(fluxKustomization("apps", "./apps", { force })),
    "apps/a.yaml": yaml(app("web")),
  });
  expect((await check({ manifests: [folder], ...on(live) })).findings.map((it) => it.rule)).toEqual(rules);
});

test.each([
  ["${A} $A $${A} ${B}", "one-two $A ${A} "],
  ["${B:=x} ${B:-${A}} ${A:=x}", "x one-two one-two"],
  ["${A^^} ${A^} ${#A} ${A:4} ${A:0:3}", "ONE-TWO One-two 7 two one"],
  ["${A#*-} ${A%-*} ${A/-/_} ${A//o/0}", "two one one_two 0ne-tw0"],
])("Flux expands %s", (text, expanded) => {
  expect(envsubst(text, (name) => (name === "A" ? "one-two" : undefined))).toBe(expanded);
});

describe("--base", () => {
  const BROKEN = app("broken", { nodeSelector: { pool: "none" } });
  const since = (folder, ...objects) => check({ manifests: [folder], base: "main", ...on(...objects) });

  test("blames the changed workload alone, and leaves the checkout as it was", async () => {
    const folder = checkout({
      "a.yaml": yaml(app("a")),
      "b.yaml": yaml(BROKEN, app("z", { cpu: "1500m" })),
      "helmfile.yaml": "",
    });
    expect(await since(folder)).toMatchObject({ findings: [], unchecked: [], base: { preexisting: 1 } });
    edit(folder, {
      "a.yaml": yaml(app("a", { replicas: 2, cpu: "1500m" })),
      "new/c.yaml": yaml({ ...BROKEN, metadata: { name: "c" } }),
    });
    const status = git(folder, "status", "--porcelain");
    expect(errorsOf(await since(folder)).sort()).toEqual(["Deployment/default/a", "Deployment/default/c"]);
    expect(git(folder, "status", "--porcelain")).toBe(status);
  });

  test("reports what got worse, and a source that it cannot render once that is touched", async () => {
    const folder = checkout({ "a.yaml": yaml(app("a", { replicas: 3, cpu: "1500m" })), "helmfile.yaml": "" });
    edit(folder, { "a.yaml": yaml(app("a", { replicas: 5, cpu: "1500m" })), "helmfile.yaml": "releases: []" });
    const report = await since(folder);
    expect([errorsOf(report), report.unchecked.length]).toEqual([["Deployment/default/a"], 1]);
  });

  test("takes a deleted file for a prune", async () => {
    const old = app("old", { cpu: "1500m", metadata: { namespace: "default" } });
    const folder = checkout({ "old/a.yaml": yaml(old) });
    edit(folder, { "old/a.yaml": null, "new.yaml": yaml(app("new", { replicas: 2, cpu: "1500m" })) });
    const report = await since(folder, ...running(old, "a"));
    expect([errorsOf(report), countsOf(report)]).toEqual([[], ["new 2/2"]]);
  });

  test("sees an unchanged workload break through a changed object", async () => {
    const priority = {
      apiVersion: "scheduling.k8s.io/v1",
      kind: "PriorityClass",
      metadata: { name: "high" },
      value: 1,
    };
    const folder = checkout({ "a.yaml": yaml(app("a", { priorityClassName: "high" })), "b.yaml": yaml(priority) });
    edit(folder, { "b.yaml": null });
    expect(errorsOf(await since(folder, priority))).toEqual(["Deployment/default/a"]);
  });

  test("says what to do in a shallow clone, and outside git", async () => {
    const [origin, clone] = [checkout({ "a.yaml": yaml(app("a")) }), folderWith()];
    git(origin, "commit", "--allow-empty", "-m", "change");
    git(clone, "clone", "--depth=1", `file://${origin}`, ".");
    await expect(since(clone)).rejects.toThrow(/shallow clone: run `git fetch --unshallow origin (\S+)`/);
    git(clone, "fetch", "--unshallow", "origin", "+refs/heads/main:refs/remotes/origin/main");
    expect((await since(relative(".", clone))).findings).toEqual([]);
    await expect(since(folderWith({ "a.yaml": yaml(app("a")) }))).rejects.toThrow(/git checkout/);
  });
});

describe("a snapshot", () => {
  const list = (kind, items) => JSON.stringify({ kind, apiVersion: "v1", items }, null, 4);
  const bare = ({ kind: _, apiVersion: __, ...rest }) => rest;
  const pod = { metadata: { name: "p", namespace: "default" }, spec: podSpec("1", { nodeName: "a" }) };
  const clusterOf = async (path) => (await check({ snapshots: [path] })).input;

  test("may be what cluster-info dump prints, logs and all", async () => {
    const log = (text) =>
      `==== START logs for container app of pod default/p ====\n${text}==== END logs for container app of pod default/p ====\n`;
    const logs = log('{"kind": "Node"\n'.repeat(9000)) + log("no newline") + log("");
    const text = `${list("NodeList", NODES.map(bare))}\n${logs}${list("PodList", [pod])}\n${logs}`;
    expect((await clusterOf(fileWith("dump", text))).cluster).toMatchObject({ nodes: 2, pods: 1 });
  });

  test("may be a support bundle's folder", async () => {
    const folder = folderWith({
      "b/version.yaml": "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\n",
      "b/cluster-info/cluster_version.json": '{"info": {"gitVersion": "v1.32.4"}}',
      "b/cluster-resources/nodes.json": list("NodeList", NODES),
      "b/cluster-resources/pods/default.json": list("PodList", [pod]),
      "b/cluster-resources/pods-errors.json": "null",
      "b/cluster-resources/resources.json": '[{"kind": "APIResourceList", "apiVersion": "v1"}]',
    });
    expect(await clusterOf(folder)).toMatchObject({ kubeVersion: "1.32.4", cluster: { nodes: 2, pods: 1 } });
  });
});
