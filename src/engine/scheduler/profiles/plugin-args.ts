import { isQualifiedName } from "../../../kube/names.js";
import { isParseable, type NodeSelectorTerm } from "../../../kube/node-selector.js";
import { PREFERRED, REQUIRED, type SpreadConstraint } from "../../../kube/pod-spec.js";
import type { Profile, ScoringStrategy, Weighted } from "../../../kube/profile.js";
import { refuseRepeats, type Field } from "./field.js";
import type { Requirement } from "../../../kube/selector.js";

const TYPE_FIELDS = ["apiVersion", "kind"];
const DEFAULT_RESOURCES: Weighted[] = ["cpu", "memory"].map((name) => ({ name, weight: 1 }));

function qualifiedName(field: Field): string {
  return isQualifiedName(field.text()) ? field.text() : field.fail("is not a valid name");
}

function resourcesOf(list: Field, maxWeight: number): Weighted[] {
  const resources = list.items().map((item) => ({
    name: item.only("name", "weight").get("name").text(),
    weight: item.get("weight").integer(0, maxWeight, 1) || 1,
  }));
  return resources.length > 0 ? resources : DEFAULT_RESOURCES;
}

function shapeOf(list: Field): ScoringStrategy["shape"] {
  let least = 0;
  const shape = list.items().map((point) => {
    const utilization = point.only("utilization", "score").get("utilization").integer(0, 100, 0);
    if (utilization < least) point.get("utilization").fail("must be higher than in the point before");
    least = utilization + 1;
    return { utilization, score: point.get("score").integer(0, 10, 0) };
  });
  return shape.length > 0 ? shape : list.fail("needs at least one point");
}

function strategyOf(field: Field): ScoringStrategy {
  if (!field.present) return { type: "LeastAllocated", resources: DEFAULT_RESOURCES, shape: [] };
  field.only("type", "resources", "requestedToCapacityRatio");
  const type = field.get("type").oneOf(["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]);
  const ratio = field.get("requestedToCapacityRatio").only("shape");
  const shape = ratio.present || type === "RequestedToCapacityRatio" ? shapeOf(ratio.get("shape")) : [];
  return { type, resources: resourcesOf(field.get("resources"), 100), shape };
}

function requirementOf(field: Field): Requirement {
  field.only("key", "operator", "values");
  const operator = field.get("operator").oneOf(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]);
  const list = field.get("values");
  const values = list.items().map((value) => value.text(""));
  const bare = operator === "Exists" || operator === "DoesNotExist";
  if (bare !== (values.length === 0)) list.fail(`must ${bare ? "be empty" : "have a value"} with ${operator}`);
  const requirement = { key: qualifiedName(field.get("key")), operator, values };
  return isParseable(requirement) ? requirement : list.fail(`has a value that ${operator} cannot take`);
}

function termOf(field: Field): NodeSelectorTerm {
  field.only("matchExpressions", "matchFields");
  const read = (key: string): Requirement[] => field.get(key).items().map(requirementOf);
  return { matchExpressions: read("matchExpressions"), matchFields: read("matchFields") };
}

function spreadOf(field: Field): SpreadConstraint {
  if (field.get("labelSelector").present) field.get("labelSelector").fail("must be left out: it comes from each pod");
  const policies = ["nodeAffinityPolicy", "nodeTaintsPolicy"] as const;
  field.only("maxSkew", "topologyKey", "whenUnsatisfiable", "minDomains", "matchLabelKeys", ...policies);
  const constraint: SpreadConstraint = {
    maxSkew: field.get("maxSkew").integer(1, Infinity),
    topologyKey: qualifiedName(field.get("topologyKey")),
    whenUnsatisfiable: field.get("whenUnsatisfiable").oneOf(["DoNotSchedule", "ScheduleAnyway"]),
  };
  if (field.get("minDomains").present) constraint.minDomains = field.get("minDomains").integer(0, Infinity);
  for (const key of policies) if (field.get(key).present) constraint[key] = field.get(key).text();
  return constraint;
}

type ArgsReader = (args: Field) => Partial<Profile>;

const READERS: Record<string, ArgsReader> = {
  NodeResourcesFit(args) {
    args.only("scoringStrategy", "ignoredResources", "ignoredResourceGroups", ...TYPE_FIELDS);
    const group = (field: Field): string =>
      field.text().includes("/") ? field.fail("must be a group, without a slash") : qualifiedName(field);
    return {
      fit: {
        strategy: strategyOf(args.get("scoringStrategy")),
        ignoredResources: args.get("ignoredResources").items().map(qualifiedName),
        ignoredResourceGroups: args.get("ignoredResourceGroups").items().map(group),
      },
    };
  },
  NodeResourcesBalancedAllocation(args) {
    const list = args.only("resources", ...TYPE_FIELDS).get("resources");
    refuseRepeats(list.items(), (item) => item.get("name").text());
    return { balancedResources: resourcesOf(list, 1).map(({ name }) => name) };
  },
  NodeAffinity(args) {
    const added = args.only("addedAffinity", ...TYPE_FIELDS).get("addedAffinity");
    if (!added.only(REQUIRED, PREFERRED).present) return {};
    const terms = added.get(REQUIRED).only("nodeSelectorTerms").get("nodeSelectorTerms");
    const preferences = added.get(PREFERRED).items();
    return {
      addedAffinity: {
        [REQUIRED]: added.get(REQUIRED).present ? { nodeSelectorTerms: terms.items().map(termOf) } : undefined,
        [PREFERRED]: preferences.map((item) => ({
          weight: item.only("weight", "preference").get("weight").integer(0, Infinity, 0),
          preference: termOf(item.get("preference")),
        })),
      },
    };
  },
  PodTopologySpread(args) {
    args.only("defaultingType", "defaultConstraints", ...TYPE_FIELDS);
    const items = args.get("defaultConstraints").items();
    if (args.get("defaultingType").oneOf(["System", "List"], "System") === "System")
      return items.length === 0 ? {} : args.get("defaultConstraints").fail("needs defaultingType: List");
    refuseRepeats(items, (item) => `${item.get("topologyKey").text()} with ${item.get("whenUnsatisfiable").text()}`);
    return { spread: { systemDefaults: false, defaults: items.map(spreadOf) } };
  },
  InterPodAffinity(args) {
    args.only("hardPodAffinityWeight", "ignorePreferredTermsOfExistingPods", ...TYPE_FIELDS);
    return {
      podAffinity: {
        hardWeight: args.get("hardPodAffinityWeight").integer(0, 100, 1),
        ignorePreferredOfExisting: args.get("ignorePreferredTermsOfExistingPods").flag(),
      },
    };
  },
  // The rest set how long and how widely the scheduler searches, not what it would find.
  DefaultPreemption(args) {
    args.only("minCandidateNodesPercentage", "minCandidateNodesAbsolute", ...TYPE_FIELDS);
    const share = args.get("minCandidateNodesPercentage").integer(0, 100, 10);
    const count = args.get("minCandidateNodesAbsolute").integer(0, Infinity, 100);
    return share + count > 0 ? {} : args.fail("cannot set both candidate minimums to 0");
  },
  VolumeBinding(args) {
    args.only("bindTimeoutSeconds", "shape", ...TYPE_FIELDS);
    args.get("bindTimeoutSeconds").integer(0, Infinity, 600);
    if (!args.get("shape").present) return {};
    shapeOf(args.get("shape"));
    return { foreign: [{ name: "scoring by storage capacity", affects: "scores" }] };
  },
  DynamicResources(args) {
    args.only("filterTimeout", "bindingTimeout", ...TYPE_FIELDS);
    return {};
  },
};

/** What a profile's `pluginConfig` changes. Other people's plugins may take any arguments. */
export function settingsOf(pluginConfig: Field): Partial<Profile> {
  const entries = pluginConfig.items();
  refuseRepeats(entries, (entry) => entry.only("name", "args").get("name").text());
  const settings: Partial<Profile> = {};
  for (const entry of entries) {
    const name = entry.get("name").text();
    if (Object.hasOwn(READERS, name)) Object.assign(settings, READERS[name]!(entry.get("args")));
  }
  return settings;
}
