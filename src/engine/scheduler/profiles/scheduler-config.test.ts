import { describe, expect, test } from "vitest";
import { claim, claimSpec, configOf, mounting, world } from "../../../../test/support/claim-fixtures.js";
import { formatPath } from "../../../kube/meta.js";
import { defaultProfile } from "./default-profile.js";
import { releaseOf } from "../../../kube/release.js";
import { ConfigError, profilesOf } from "./scheduler-config.js";

const release = releaseOf();
const named = (...names) => names.map((name) => (typeof name === "string" ? { name } : name));
const withPlugins = (plugins) => ({ profiles: [{ plugins }] });
const withArgs = (name, args) => ({ profiles: [{ pluginConfig: [{ name, args }] }] });
const profileOf = (fields) => profilesOf(configOf(fields), release)[0];

test.each(["1.31.4", "1.34.3", "1.36.0"])("an empty configuration of %s is the default profile", (version) => {
  expect(profilesOf(configOf({}), releaseOf(version))).toEqual([defaultProfile(releaseOf(version))]);
});

describe("merging plugins", () => {
  test.each([
    [
      "a weight at score overrides the default one",
      { score: { enabled: [{ name: "TaintToleration", weight: 9 }] } },
      9,
    ],
    ["a plugin named again without a weight gets 1", { multiPoint: { enabled: named("TaintToleration") } }, 1],
    [
      "score beats multiPoint",
      {
        multiPoint: { enabled: [{ name: "TaintToleration", weight: 5 }] },
        score: { enabled: named("TaintToleration") },
      },
      1,
    ],
    ["a star at score turns every scorer off", { score: { disabled: named("*") } }, undefined],
    ["a plugin that is off at filter still scores", { filter: { disabled: named("TaintToleration") } }, 3],
  ])("%s", (_, plugins, weight) => {
    expect(profileOf(withPlugins(plugins)).scorers.find(({ name }) => name === "TaintToleration")?.weight).toBe(weight);
  });

  test("a default plugin that is named at filter runs first, and last if it is disabled there too", () => {
    const { filters } = profileOf(
      withPlugins({ filter: { enabled: named("NodeName", "NodePorts"), disabled: named("NodeName") } }),
    );
    expect([filters[0], filters.at(-1)]).toEqual(["NodePorts", "NodeName"]);
  });

  test("a star at multiPoint leaves only what is named", () => {
    const multiPoint = { disabled: named("*"), enabled: named("PrioritySort", "NodePorts", "DefaultBinder") };
    expect(profileOf(withPlugins({ multiPoint }))).toMatchObject({
      filters: ["NodePorts"],
      scorers: [],
      postFilters: [],
      honoursGates: false,
    });
  });
});

test.each([
  [
    "NodeResourcesFit",
    { scoringStrategy: { type: "MostAllocated", resources: [{ name: "cpu" }] } },
    { fit: { strategy: { type: "MostAllocated", resources: [{ name: "cpu", weight: 1 }] } } },
  ],
  [
    "NodeResourcesBalancedAllocation",
    { resources: named("cpu", "a.io/gpu") },
    { balancedResources: ["cpu", "a.io/gpu"] },
  ],
  ["PodTopologySpread", { defaultingType: "List" }, { spread: { systemDefaults: false, defaults: [] } }],
  [
    "InterPodAffinity",
    { hardPodAffinityWeight: 0 },
    { podAffinity: { hardWeight: 0, ignorePreferredOfExisting: false } },
  ],
])("the arguments of %s reach the profile", (name, args, expected) => {
  expect(profileOf(withArgs(name, args))).toMatchObject(expected);
});

describe("verdicts under a profile", () => {
  const gpuExtender = {
    extenders: [
      {
        urlPrefix: "http://u:secret@gpus",
        filterVerb: "filter",
        managedResources: [{ name: "a.io/gpu", ignoredByScheduler: true }],
      },
    ],
  };
  const gpuPod = { containers: [{ name: "main", resources: { requests: { "a.io/gpu": "1" } } }] };

  test.each([
    [
      "a foreign filter is unknown",
      withPlugins({ multiPoint: { enabled: named("CapacityScheduling") } }),
      {},
      "unknown",
    ],
    ["a foreign scorer leaves the fit known", withPlugins({ score: { enabled: named("LoadAware") } }), {}, "fits"],
    ["an extender concerns a pod that asks for its resource", gpuExtender, gpuPod, "unknown"],
    ["an extender leaves other pods known", gpuExtender, {}, "fits"],
    [
      "a filter without its preFilter is unknown",
      withPlugins({ preFilter: { disabled: named("NodePorts") } }),
      {},
      "unknown",
    ],
    [
      "a preFilter without its filter still refuses",
      withPlugins({ filter: { disabled: named("*") } }),
      mounting("data"),
      "unschedulable",
    ],
    [
      "a pod is judged by the profile that it names",
      {
        profiles: [
          { schedulerName: "x" },
          { schedulerName: "loose", plugins: { multiPoint: { disabled: named("NodeResourcesFit") } } },
        ],
      },
      { ...gpuPod, schedulerName: "loose" },
      "fits",
    ],
  ])("%s", (_, config, spec, verdict) => {
    expect(world([claim("data", claimSpec("gone"))], { config }).ask(spec).verdict).toBe(verdict);
  });

  test("a foreign scorer casts doubt on the winner", () => {
    const { compiled } = world([], { config: withPlugins({ score: { enabled: named("LoadAware") } }) }).ask({});
    expect(compiled.scoreDoubts).toEqual([expect.stringContaining("LoadAware")]);
  });

  test("an extender's name leaves out its password", () => {
    expect(profileOf(gpuExtender).foreign[0].name).toBe("the extender http://gpus");
  });
});

test.each([
  ["an old version", { apiVersion: "kubescheduler.config.k8s.io/v1beta3" }, "apiVersion"],
  ["a misspelt field", { profile: [] }, "profile"],
  ["a second profile without a name", { profiles: [{ schedulerName: "a" }, {}] }, "profiles[1].schedulerName"],
  ["two profiles of one name", { profiles: [{ schedulerName: "a" }, { schedulerName: "a" }] }, "profiles[1]"],
  [
    "a plugin at a point that it lacks",
    withPlugins({ filter: { enabled: named("ImageLocality") } }),
    "profiles[0].plugins.filter.enabled[0]",
  ],
  [
    "a bare name in place of a plugin",
    withPlugins({ score: { disabled: ["ImageLocality"] } }),
    "profiles[0].plugins.score.disabled[0]",
  ],
  ["no binder", withPlugins({ bind: { disabled: named("*") } }), "profiles[0].plugins"],
  [
    "an unknown strategy",
    withArgs("NodeResourcesFit", { scoringStrategy: { type: "Most" } }),
    "profiles[0].pluginConfig[0].args.scoringStrategy.type",
  ],
  [
    "default constraints without List",
    withArgs("PodTopologySpread", { defaultConstraints: [{}] }),
    "profiles[0].pluginConfig[0].args.defaultConstraints",
  ],
])("%s is refused with its path", (_, fields, path) => {
  const attempt = () => {
    try {
      return profileOf(fields);
    } catch (error) {
      return error instanceof ConfigError ? formatPath(error.path) : error;
    }
  };
  expect(attempt()).toBe(path);
});
