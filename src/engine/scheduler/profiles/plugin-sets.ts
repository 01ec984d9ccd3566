import { COSCHEDULING_PLUGIN } from "../../../kube/gangs.js";
import { EXTENSION_POINTS, type ExtensionPoint, type Foreign, type Profile } from "../../../kube/profile.js";
import { defaultPlugins } from "../plugins/index.js";
import type { Release } from "../../../kube/release.js";
import { refuseRepeats, type Field } from "./field.js";

interface PluginSet {
  /** Name to weight, in order. Zero is a weight left out. */
  enabled: Map<string, number>;
  disabled: Set<string>;
}

/** The engine models these as its Permit stage. */
const GANG_PLUGINS = [COSCHEDULING_PLUGIN, "GangScheduling"];

const DECIDING: ExtensionPoint[] = ["preEnqueue", "preFilter", "filter", "postFilter", "reserve", "permit", "preBind"];

/** Plugins whose second step reads what the first wrote, and returns an error without it. */
const PAIRED_STEPS: [first: ExtensionPoint, second: ExtensionPoint, plugins: string[]][] = [
  [
    "preFilter",
    "filter",
    [
      "NodePorts",
      "NodeResourcesFit",
      "VolumeRestrictions",
      "VolumeBinding",
      "PodTopologySpread",
      "InterPodAffinity",
      "DynamicResources",
      "NodeDeclaredFeatures",
    ],
  ],
  ["preScore", "score", ["TaintToleration", "PodTopologySpread", "InterPodAffinity"]],
];

function nameOf(entry: Field): string {
  return entry.only("name", "weight").get("name").text();
}

function readSet(field: Field): PluginSet {
  const enabled = field.only("enabled", "disabled").get("enabled").items();
  refuseRepeats(enabled, nameOf);
  return {
    enabled: new Map(enabled.map((entry) => [nameOf(entry), entry.get("weight").integer(0, Infinity, 0)])),
    disabled: new Set(field.get("disabled").items().map(nameOf)),
  };
}

/** Plugins that are named at the point and in `multiPoint` run first, then the rest of `multiPoint`, then the point's. */
function expand(own: PluginSet, everywhere: string[]): string[] {
  const named = [...own.enabled.keys()];
  if (own.disabled.has("*")) return named;
  const inherited = everywhere.filter((name) => !own.disabled.has(name));
  return [...new Set([...named.filter((name) => inherited.includes(name)), ...inherited, ...named])];
}

type PluginSettings = Pick<
  Profile,
  "filters" | "preFilters" | "scorers" | "postFilters" | "honoursGates" | "coscheduling" | "foreign" | "faults"
>;

/** Merges a profile's `plugins` into the default ones, as the scheduler does at start. */
export function pluginsOf(plugins: Field, release: Release): PluginSettings {
  plugins.only("multiPoint", "placementGenerate", "placementScore", ...EXTENSION_POINTS);
  const builtIn = new Map(defaultPlugins(release).map((plugin) => [plugin.name, plugin]));
  // Nothing says which points another author's plugin has, so it may have any.
  const extendsPoint = (name: string, point: ExtensionPoint): boolean =>
    builtIn.get(name)?.points.includes(point) ?? true;

  const custom = readSet(plugins.get("multiPoint"));
  const kept = [...builtIn.values()].filter(
    ({ name, dormant }) => !dormant && !custom.disabled.has("*") && !custom.disabled.has(name),
  );
  // A default plugin that is named again keeps its place and loses its weight.
  const everywhere = new Map([...kept.map(({ name, weight = 0 }) => [name, weight] as const), ...custom.enabled]);

  const running = new Map<ExtensionPoint, string[]>();
  for (const point of EXTENSION_POINTS) {
    for (const entry of plugins.get(point).get("enabled").items())
      if (!extendsPoint(nameOf(entry), point)) entry.fail(`names ${nameOf(entry)}, which has no ${point} step`);
    const able = [...everywhere.keys()].filter((name) => extendsPoint(name, point));
    running.set(point, expand(readSet(plugins.get(point)), able));
  }
  for (const point of ["queueSort", "bind"] as const)
    if (running.get(point)!.length === 0) plugins.fail(`leaves no ${point} plugin, and the scheduler needs one`);

  const builtInAt = (point: ExtensionPoint): string[] =>
    running.get(point)!.filter((name) => builtIn.has(name) && !builtIn.get(name)!.dormant);
  const foreignAt = (points: ExtensionPoint[]): string[] =>
    points.flatMap((point) => running.get(point)!.filter((name) => !builtIn.has(name) && !GANG_PLUGINS.includes(name)));
  const deciding = foreignAt(DECIDING);
  const scoreWeights = readSet(plugins.get("score")).enabled;
  return {
    filters: builtInAt("filter"),
    preFilters: builtInAt("preFilter"),
    scorers: builtInAt("score").map((name) => ({
      name,
      weight: (scoreWeights.get(name) ?? everywhere.get(name)) || 1,
    })),
    postFilters: builtInAt("postFilter"),
    honoursGates: builtInAt("preEnqueue").includes("SchedulingGates"),
    coscheduling: running.get("permit")!.includes(COSCHEDULING_PLUGIN),
    foreign: [...new Set([...deciding, ...foreignAt(["score"])])].map((name): Foreign => ({
      name: `the plugin ${name}`,
      affects: deciding.includes(name) ? "feasibility" : "scores",
      plugin: { name, weight: scoreWeights.get(name) ?? everywhere.get(name) ?? 0 },
    })),
    faults: PAIRED_STEPS.flatMap(([first, second, names]) =>
      builtInAt(second)
        .filter((name) => names.includes(name) && !builtInAt(first).includes(name))
        .map((name) => `the profile runs ${name} at ${second} but not at ${first}, so the scheduler fails with errors`),
    ),
  };
}
