import { DEFAULT_SCHEDULER, type Foreign, type Profile } from "../../../kube/profile.js";
import { defaultProfile } from "./default-profile.js";
import type { Release } from "../../../kube/release.js";
import { settingsOf } from "./plugin-args.js";
import { Field, refuseRepeats } from "./field.js";
import { pluginsOf } from "./plugin-sets.js";

export { ConfigError } from "./field.js";

const ROOT_FIELDS = [
  "apiVersion",
  "kind",
  "profiles",
  "extenders",
  "percentageOfNodesToScore",
  "parallelism",
  "leaderElection",
  "clientConnection",
  "enableProfiling",
  "enableContentionProfiling",
  "podInitialBackoffSeconds",
  "podMaxBackoffSeconds",
  "delayCacheUntilActive",
];

const EXTENDER_FIELDS = [
  "urlPrefix",
  "filterVerb",
  "preemptVerb",
  "prioritizeVerb",
  "bindVerb",
  "weight",
  "managedResources",
  "ignorable",
  "nodeCacheCapable",
  "enableHTTPS",
  "tlsConfig",
  "httpTimeout",
];

function managedBy(extender: Field): Field[] {
  const resources = extender.get("managedResources").items();
  return resources.map((resource) => resource.only("name", "ignoredByScheduler"));
}

/** Nothing for an extender that only binds. */
function foreignOf(extender: Field): Foreign[] {
  const has = (verb: string): boolean => extender.get(verb).text("") !== "";
  if (has("prioritizeVerb")) extender.get("weight").integer(1, Infinity);
  const decides = has("filterVerb") || has("preemptVerb");
  if (!decides && !has("prioritizeVerb")) return [];
  const resources = managedBy(extender).map((resource) => resource.get("name").text());
  // The name ends up in reports, and a URL can carry a password.
  const url = extender
    .get("urlPrefix")
    .text("")
    .replace(/\/\/[^/]*@/, "//");
  return [
    {
      name: `the extender ${url}`.trim(),
      affects: decides ? "feasibility" : "scores",
      resources: resources.length > 0 ? resources : undefined,
    },
  ];
}

/** The profiles of a parsed KubeSchedulerConfiguration, with every default filled in. Throws `ConfigError`. */
export function profilesOf(config: unknown, release: Release): Profile[] {
  const root = new Field(config);
  root.get("kind").oneOf(["KubeSchedulerConfiguration"]);
  root.get("apiVersion").oneOf(["kubescheduler.config.k8s.io/v1"]);
  root.only(...ROOT_FIELDS);
  root.get("percentageOfNodesToScore").integer(0, 100, 0);
  const builtIn = defaultProfile(release).backoffSeconds;
  const first = root.get("podInitialBackoffSeconds").integer(1, Infinity, builtIn.first);
  const longest = root.get("podMaxBackoffSeconds").integer(first, Infinity, Math.max(first, builtIn.longest));

  const extenders = root.get("extenders").items();
  const foreign = extenders.flatMap((extender) => foreignOf(extender.only(...EXTENDER_FIELDS)));
  const leftToExtenders = extenders
    .flatMap(managedBy)
    .filter((resource) => resource.get("ignoredByScheduler").flag())
    .map((resource) => resource.get("name").text());

  const listed = root.get("profiles").items();
  const fields = listed.length > 0 ? listed : [new Field({}, ["profiles", 0])];
  const nameOf = (field: Field): string =>
    field.get("schedulerName").text(fields.length === 1 ? DEFAULT_SCHEDULER : undefined);
  refuseRepeats(fields, nameOf);
  return fields.map((field) => {
    field.only("schedulerName", "plugins", "pluginConfig", "percentageOfNodesToScore");
    field.get("percentageOfNodesToScore").integer(0, 100, 0);
    const settings = { ...defaultProfile(release, nameOf(field)), ...settingsOf(field.get("pluginConfig")) };
    const plugins = pluginsOf(field.get("plugins"), release);
    return {
      ...settings,
      ...plugins,
      coscheduling: plugins.coscheduling || settings.coscheduling,
      backoffSeconds: { first, longest },
      foreign: [...plugins.foreign, ...settings.foreign, ...foreign],
      // The extenders' list replaces the profile's own; it does not add to it.
      fit: leftToExtenders.length > 0 ? { ...settings.fit, ignoredResources: leftToExtenders } : settings.fit,
    };
  });
}
