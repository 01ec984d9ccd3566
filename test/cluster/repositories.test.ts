// Repositories that need the real helm and kustomize. Charts are pulled from a server on loopback.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join, relative } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { check, checkEach, fix } from "../../src/api/index.js";
import { checkout } from "../support/checkout.js";
import { folderWith } from "../support/folder-with.js";
import {
  app,
  application,
  countsOf,
  edit,
  fluxKustomization,
  git,
  helmRelease,
  NODES,
  SERVICE_CHART,
  URL,
  yaml,
} from "../support/gitops.js";
import { condaProgram } from "./support/programs.js";

const on = (...objects) => ({ snapshots: [{ objects: [...NODES, ...objects] }] });
const TYPO = { nodeSelector: { pool: "General" } };
const FLUX = { ...SERVICE_CHART, "flux/apps.yaml": yaml(fluxKustomization("apps", "./apps")) };
const withKustomization = (spec) => ({ ...FLUX, "flux/apps.yaml": yaml(fluxKustomization("apps", "./apps", spec)) });
const configMap = (name, namespace, data, kind = "ConfigMap") => ({
  apiVersion: "v1",
  kind,
  metadata: { name, namespace },
  data,
});

let [url, archive, pulls] = ["", Buffer.alloc(0), 0];
const server = createServer((request, response) => {
  const entry = { apiVersion: "v2", name: "service", version: "1.0.0", urls: ["service-1.0.0.tgz"] };
  if (request.url === "/index.yaml") return response.end(yaml({ apiVersion: "v1", entries: { service: [entry] } }));
  pulls++;
  response.end(archive);
});

beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  url = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
});
afterAll(() => void server.close());

beforeEach(() => {
  const programs = [condaProgram("kubernetes-helm", "helm"), condaProgram("kustomize")];
  const home = folderWith(SERVICE_CHART);
  vi.stubEnv("PATH", [...programs.map((it) => dirname(it)), process.env.PATH].join(delimiter));
  for (const name of ["XDG_CACHE_HOME", "XDG_CONFIG_HOME"]) vi.stubEnv(name, home);
  if (archive.length === 0) archive = execFileSync("tar", ["-cz", "-C", join(home, "charts"), "service"]);
  pulls = 0;
  return () => void vi.unstubAllEnvs();
});

const remote = (spec = {}) => [
  {
    apiVersion: "source.toolkit.fluxcd.io/v1",
    kind: "HelmRepository",
    metadata: { name: "vendor", namespace: "shop" },
    spec: { url },
  },
  helmRelease("web", {
    chart: { spec: { chart: "service", version: "1.0.0", sourceRef: { kind: "HelmRepository", name: "vendor" } } },
    ...spec,
  }),
];
const releasePatch = yaml({ ...helmRelease("web"), spec: { values: TYPO } });
const appPatch = yaml({ ...app("web"), spec: { template: { spec: TYPO } } });

describe("a finding points to the line that a person edits, and fix edits it", () => {
  test.each<[string, string, () => object]>([
    [
      "a HelmRelease's values",
      "apps/a.yaml",
      () => ({ ...FLUX, "apps/a.yaml": yaml(helmRelease("web", { values: TYPO })) }),
    ],
    ["the values of a remote chart", "apps/a.yaml", () => ({ "apps/a.yaml": yaml(...remote({ values: TYPO })) })],
    [
      "an overlay's patch of a HelmRelease",
      "apps/patch.yaml",
      () => ({
        ...FLUX,
        "base/a.yaml": yaml(helmRelease("web")),
        "apps/kustomization.yaml": "resources: [../base/a.yaml]\npatches: [{path: patch.yaml}]",
        "apps/patch.yaml": releasePatch,
      }),
    ],
    [
      "a Kustomization's inline patch",
      "flux/apps.yaml",
      () => ({ ...withKustomization({ patches: [{ patch: releasePatch }] }), "apps/a.yaml": yaml(helmRelease("web")) }),
    ],
    [
      "a variable from a ConfigMap that another Kustomization applies",
      "settings/a.yaml",
      () => ({
        ...withKustomization({ postBuild: { substituteFrom: [{ kind: "ConfigMap", name: "my-vars" }] } }),
        "flux/settings.yaml": yaml(fluxKustomization("settings", "./settings", { namePrefix: "my-" })),
        "settings/a.yaml": yaml(configMap("vars", "flux-system", { POOL: "General" })),
        "apps/a.yaml": yaml(helmRelease("web", { values: { nodeSelector: { pool: "${POOL}" } } })),
      }),
    ],
    [
      "valuesFrom",
      "apps/values.yaml",
      () => ({
        ...FLUX,
        "apps/a.yaml": yaml(helmRelease("web", { valuesFrom: [{ kind: "ConfigMap", name: "values" }] })),
        "apps/values.yaml": yaml(configMap("values", "shop", { "values.yaml": yaml(TYPO) })),
      }),
    ],
    [
      "a generated ConfigMap of values",
      "apps/values.yaml",
      () => ({
        ...FLUX,
        "apps/a.yaml": yaml(helmRelease("web", { valuesFrom: [{ kind: "ConfigMap", name: "values" }] })),
        "apps/kustomization.yaml": yaml({
          namespace: "shop",
          resources: ["a.yaml"],
          configMapGenerator: [{ name: "values", files: ["values.yaml"], options: { disableNameSuffixHash: true } }],
        }),
        "apps/values.yaml": yaml(TYPO),
      }),
    ],
    [
      "a post-render patch",
      "apps/a.yaml",
      () => ({
        ...FLUX,
        "apps/a.yaml": yaml(helmRelease("web", { postRenderers: [{ kustomize: { patches: [{ patch: appPatch }] } }] })),
      }),
    ],
    [
      "an Application's second source",
      "values/web.yaml",
      () => ({
        "argo/a.yaml": yaml(
          application("web", undefined, {
            sources: [
              {
                repoURL: url,
                chart: "service",
                targetRevision: "1.0.0",
                helm: { valueFiles: ["$own/values/web.yaml"] },
              },
              { repoURL: URL, ref: "own" },
            ],
          }),
        ),
        "values/web.yaml": yaml(TYPO),
      }),
    ],
    [
      "an ApplicationSet's list",
      "argo/a.yaml",
      () => {
        const helm = { parameters: [{ name: "nodeSelector.pool", value: "{{ .pool }}" }] };
        const { metadata, spec } = application("{{ .name | normalize }}", { path: "charts/service", helm });
        const generators = [{ list: { elements: [{ name: "Web", pool: "General" }] } }];
        return {
          ...SERVICE_CHART,
          "argo/a.yaml": yaml({
            ...application("all", undefined),
            kind: "ApplicationSet",
            spec: { goTemplate: true, generators, template: { metadata, spec } },
          }),
        };
      },
    ],
    [
      "an overlay's helmCharts",
      "prod/kustomization.yaml",
      () => ({
        "prod/kustomization.yaml": yaml({
          namespace: "shop",
          helmCharts: [{ name: "service", repo: url, version: "1.0.0", releaseName: "web", valuesInline: TYPO }],
        }),
      }),
    ],
    [
      "a chart's values for its dependency",
      "web/values.yaml",
      () => ({
        "web/Chart.yaml": yaml({
          apiVersion: "v2",
          name: "web",
          version: "1.0.0",
          dependencies: [{ name: "service", version: "1.x", repository: url }],
        }),
        "web/values.yaml": yaml({ service: TYPO }),
      }),
    ],
  ])("%s", async (_, file, files) => {
    const folder = checkout(files());
    const options = { manifests: [folder], ...on() };
    const { findings, unchecked } = await check(options);
    expect([
      unchecked,
      findings.map(({ location, excerpt }) => [relative(folder, location!.file), excerpt!.text]),
    ]).toEqual([[], [[file, expect.stringMatching(/pool: General$/i)]]]);
    expect(git(folder, "status", "--porcelain")).toBe("");

    const before = readFileSync(join(folder, file), "utf8");
    await fix({ ...options, write: true, unsafe: true });
    expect(readFileSync(join(folder, file), "utf8")).toBe(before.replace("General", "general"));
    expect(countsOf(await check(options))).toEqual(["web 1/1"]);
  });
});

test("fix leaves a value alone if the template makes something else of it", async () => {
  const template = SERVICE_CHART["charts/service/templates/app.yaml"].replace(
    "toYaml .",
    'toYaml . | replace "gen" "Gen"',
  );
  const folder = checkout({
    ...FLUX,
    "charts/service/templates/app.yaml": template,
    "apps/a.yaml": yaml(helmRelease("web", { values: TYPO })),
  });
  const { patches, remaining } = await fix({ manifests: [folder], ...on(), write: true, unsafe: true });
  expect([patches, remaining[0]!.fix!.manual, git(folder, "status", "--porcelain")]).toEqual([
    [],
    expect.stringContaining("renders something else"),
    "",
  ]);
});

test("a chart is pulled once, and never with --no-fetch", async () => {
  const options = { manifests: [checkout({ "a.yaml": yaml(...remote()) })], ...on() };
  expect([(await check({ ...options, fetch: false })).unchecked[0]!.reason, pulls]).toEqual([
    expect.stringContaining("not in the cache"),
    0,
  ]);
  for (const fetch of [true, true, false]) expect(countsOf(await check({ ...options, fetch }))).toEqual(["web 1/1"]);
  expect(pulls).toBe(1);
  expect(readdirSync(options.manifests[0]!).sort()).toEqual([".git", "a.yaml"]);
});

test("a value from a Secret matters only where it reaches placement", async () => {
  const secret = {
    ...configMap("vars", "flux-system", { WORD: "ENC[AES256_GCM,data:AA]" }, "Secret"),
    sops: { version: "3.9.0" },
  };
  const port = app("port");
  Object.assign(port.spec.template.spec.containers[0]!, { ports: [{ containerPort: "${WORD}" }] });
  const folder = checkout({
    ...withKustomization({ postBuild: { substituteFrom: [{ kind: "Secret", name: "vars" }] } }),
    "flux/secret.yaml": yaml(secret),
    "apps/a.yaml": yaml(
      helmRelease("web", { values: { password: "${WORD}", replicas: "${COUNT:=2}" } }),
      helmRelease("pool", { values: { nodeSelector: { pool: "${WORD}" } } }),
      helmRelease("cpu", { values: { cpu: "${WORD}" } }),
      port,
    ),
  });
  const report = await check({ manifests: [folder], ...on() });
  expect([countsOf(report), report.findings, report.unchecked.map((it) => it.object).sort()]).toEqual([
    ["port 1/1", "web 2/2"],
    [],
    ["Deployment/shop/cpu", "HelmRelease/shop/pool"],
  ]);
});

describe("a whole values file in a Secret", () => {
  const from = (name, more = {}, spec = {}) =>
    helmRelease(name, { valuesFrom: [{ kind: "Secret", name, ...more }], ...spec });
  const external = (name, text) => ({
    apiVersion: "external-secrets.io/v1",
    kind: "ExternalSecret",
    metadata: { name, namespace: "shop" },
    spec: { target: { template: { data: { "values.yaml": text } } } },
  });
  const encrypted = (name, data) =>
    configMap(name, "shop", { "values.yaml": `ENC[AES256_GCM,data:${data}]` }, "Secret");
  const uncheckedOf = ({ unchecked }) => unchecked.map((it) => it.object.split("/").at(-1)).sort();

  test("leaves its release unchecked, unless its keys can be read or the chart places nothing", async () => {
    const settings = { chart: { spec: { ...helmRelease("").spec.chart.spec, chart: "./charts/settings" } } };
    const folder = checkout({
      ...FLUX,
      "charts/settings/Chart.yaml": "apiVersion: v2\nname: settings\nversion: 1.0.0\n",
      "charts/settings/templates/a.yaml": yaml(configMap("settings", "shop", {})),
      "apps/a.yaml": yaml(
        ...["unseen", "sops", "password", "pool", "block"].map((name) => from(name)),
        from("optional", { optional: true }),
        from("one-value", { targetPath: "password" }),
        from("settings", {}, settings),
        encrypted("sops", "AA"),
        external("password", 'replicas: 2\npassword: "{{ .word }}"\n'),
        external("pool", "nodeSelector:\n  pool: {{ .pool }}\n"),
        external("block", "replicas: 2\n{{ .more }}\n"),
      ),
    });
    const report = await check({ manifests: [folder], ...on() });
    expect(uncheckedOf(report)).toEqual(["block", "optional", "pool", "sops", "unseen"]);
    expect(countsOf(report)).toEqual(expect.arrayContaining(["password 2/2", "sops 1/1"]));
  });

  test("holds up a pull request only if that changes the release or the Secret", async () => {
    const files = (data, replicas) => ({
      "apps/a.yaml": yaml(from("a"), encrypted("a", data), from("b", {}, { values: { replicas } }), from("c")),
    });
    const folder = checkout({ ...FLUX, ...files("AA", 1) });
    edit(folder, files("BB", 2));
    expect(uncheckedOf(await check({ manifests: [folder], base: "HEAD", ...on() }))).toEqual(["a", "b"]);
  });
});

test("a targetPath overrides the inline values that are nested, as in Flux", async () => {
  const valuesFrom = [
    { kind: "ConfigMap", name: "values", valuesKey: "pool", targetPath: "nodeSelector.pool" },
    { kind: "ConfigMap", name: "values", valuesKey: "count", targetPath: "replicas" },
  ];
  const release = helmRelease("web", { valuesFrom, values: { ...TYPO, replicas: 2 } });
  const values = configMap("values", "shop", { pool: "general", count: "3" });
  const folder = checkout({ ...FLUX, "apps/a.yaml": yaml(release, values) });
  expect(countsOf(await check({ manifests: [folder], ...on() }))).toEqual(["web 2/2"]);
});

test("sibling overlays are alternatives, even in different namespaces", async () => {
  const overlay = (namespace) => yaml({ namespace, namePrefix: `${namespace}-`, resources: ["../../base"] });
  const folder = checkout({
    "base/kustomization.yaml": "resources: [a.yaml]",
    "base/a.yaml": yaml(app("web", { replicas: 2, cpu: "1500m" })),
    "overlays/blue/kustomization.yaml": overlay("blue"),
    "overlays/green/kustomization.yaml": overlay("green"),
  });
  const { clusters } = await checkEach({ manifests: [folder], ...on() });
  expect(clusters.map(({ report }) => countsOf(report))).toEqual([["blue-web 2/2"], ["green-web 2/2"]]);
});

test("a placement value that the chart does not read is a warning at its line", async () => {
  const values = { app: { nodeSelector: { pool: "data" } }, off: { enabled: false, tolerations: [{ key: "gpu" }] } };
  const folder = checkout({ ...FLUX, "apps/a.yaml": yaml(helmRelease("web", { values })) });
  expect((await check({ manifests: [folder], ...on() })).findings).toMatchObject([
    {
      rule: "value-reaches-no-pod",
      message: expect.stringContaining("app.nodeSelector"),
      excerpt: { text: expect.stringMatching(/nodeSelector:$/) },
    },
  ]);
});

test("a release that runs is rendered as an upgrade", async () => {
  const template = SERVICE_CHART["charts/service/templates/app.yaml"].replace(
    ".Values.replicas",
    ".Release.IsUpgrade | ternary 3 1",
  );
  const folder = checkout({
    ...FLUX,
    "charts/service/templates/app.yaml": template,
    "apps/a.yaml": yaml(helmRelease("web"), helmRelease("new")),
  });
  const live = app("web", { metadata: { namespace: "shop", annotations: { "meta.helm.sh/release-name": "web" } } });
  expect(countsOf(await check({ manifests: [folder], ...on(live) }))).toEqual(["new 1/1", "web 3/3"]);
});

test("--base renders only the releases that a change reaches", async () => {
  const release = (name, spec = {}) => ({ [`apps/${name}.yaml`]: yaml(helmRelease(name, spec)) });
  const folder = checkout({ ...FLUX, ...release("a"), ...release("b"), "apps/far.yaml": yaml(...remote()) });
  const since = () => check({ manifests: [folder], base: "main", ...on() });
  expect(await since()).toMatchObject({ workloads: [], findings: [], unchecked: [], base: { reached: 0 } });
  edit(folder, release("a", { values: { replicas: 2 } }));
  expect([countsOf(await since()), pulls]).toEqual([["a 2/2"], 0]);
  edit(folder, { "charts/service/values.yaml": yaml({ replicas: 1, cpu: "100m", password: "x", ...TYPO }) });
  expect([countsOf(await since()), pulls]).toEqual([["a 0/2", "b 0/1"], 0]);

  git(folder, "checkout", ".");
  const quota = {
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { name: "q", namespace: "shop" },
    spec: { hard: { pods: "2" } },
  };
  edit(folder, { "apps/quota.yaml": yaml(quota) });
  const report = await since();
  expect([countsOf(report), report.findings[0]?.severity]).toEqual([["a 1/1", "b 1/1", "web 0/1"], "error"]);
});
