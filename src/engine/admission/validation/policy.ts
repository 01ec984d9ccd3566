// The kinds that set rules for pods: quotas, limits, disruption budgets, priorities and runtimes.
import { isQualifiedName } from "../../../kube/names.js";
import type { LimitRangeItem } from "../../../kube/objects.js";
import { milliOf } from "../../../kube/quantity.js";
import { isExtended, isHugePages } from "../../../kube/resources.js";
import { withLimitDefaults } from "../limit-range.js";
import { SYSTEM_PRIORITIES } from "../priority.js";
import {
  all,
  atMostOneOf,
  each,
  fail,
  format,
  list,
  map,
  object,
  oneOf,
  refuse,
  required,
  unique,
  using,
  when,
  type Check,
  type Value,
} from "./checks.js";
import { validateResources } from "./containers.js";
import { amount, dnsLabel, labels, labelSelector, quantity, share } from "./formats.js";
import { validateTolerations } from "./placement.js";
import { withoutSide } from "./pod.js";

export const DISRUPTION_BUDGET = object(
  {
    ...each("minAvailable maxUnavailable", share),
    selector: labelSelector,
    unhealthyPodEvictionPolicy: oneOf("IfHealthyBudget AlwaysAllow"),
  },
  atMostOneOf("minAvailable maxUnavailable"),
);

const HIGHEST_USER_PRIORITY = 1_000_000_000;

export const PRIORITY_CLASS = object(
  { preemptionPolicy: oneOf("PreemptLowerPriority Never") },
  when(
    ({ metadata }) => metadata.name.startsWith("system-"),
    refuse("metadata.name", 'names that start with "system-" are reserved', ({ metadata, value, globalDefault }) => {
      return SYSTEM_PRIORITIES.get(metadata.name) !== (value ?? 0) || globalDefault;
    }),
    refuse("value", "a priority of your own is at most 1000000000", ({ value }) => value > HIGHEST_USER_PRIORITY),
  ),
);

export const RUNTIME_CLASS = object({
  handler: required(dnsLabel),
  overhead: object({ podFixed: using((limits, path) => validateResources({ limits }, path).map(withoutSide)) }),
  scheduling: object({
    nodeSelector: labels,
    tolerations: all(
      using((tolerations, path, { release }) => validateTolerations(tolerations, path, release)),
      refuse("", "a toleration is listed twice", (tolerations: Value[]) => {
        return (
          new Set(tolerations.map((it) => [it.key, it.operator, it.value, it.effect].join())).size < tolerations.length
        );
      }),
    ),
  }),
});

const COMPUTE = /^((requests|limits)\.)?(cpu|memory)$/;
const COUNTED =
  /^(pods|services(\.nodeports|\.loadbalancers)?|replicationcontrollers|resourcequotas|secrets|configmaps|persistentvolumeclaims)$/;
const SIZED = /^(((requests|limits)\.)?ephemeral-storage|requests\.storage)$|^(requests\.)?hugepages-/;
const isStandard = (name: string): boolean => COMPUTE.test(name) || COUNTED.test(name) || SIZED.test(name);

const forPods = (name: string): boolean => name === "pods" || COMPUTE.test(name);

/** Each scope, and the standard resources that a quota with it may limit. */
const SCOPES = new Map<string, (name: string) => boolean>([
  ["Terminating", forPods],
  ["NotTerminating", forPods],
  ["NotBestEffort", forPods],
  ["PriorityClass", forPods],
  ["CrossNamespacePodAffinity", forPods],
  ["BestEffort", (name) => name === "pods"],
  ["VolumeAttributesClass", (name) => name === "persistentvolumeclaims" || name === "requests.storage"],
]);

const scopeName = required(oneOf([...SCOPES.keys()].join(" ")));

const SCOPE_REQUIREMENT = object(
  { scopeName, operator: required(oneOf("In NotIn Exists DoesNotExist")) },
  refuse("operator", "this scope only takes the operator Exists", (it) => {
    return !["PriorityClass", "VolumeAttributesClass"].includes(it.scopeName) && it.operator !== "Exists";
  }),
  refuse("values", "In and NotIn need values, and the other operators take none", (it) => {
    return ["In", "NotIn"].includes(it.operator) !== it.values?.length > 0;
  }),
);

const quotaAsAWhole: Check = ({ hard = {}, scopes = [], scopeSelector }, site) => {
  const selected = scopeSelector?.matchExpressions?.map((it: Value) => it.scopeName) ?? [];
  for (const [field, names] of Object.entries<string[]>({ scopes, scopeSelector: selected })) {
    for (const scope of names) {
      const other = Object.keys(hard).find((name) => isStandard(name) && SCOPES.get(scope)?.(name) === false);
      if (other) fail(site, `a quota with the scope ${scope} cannot limit ${other}`, field);
      if (names.includes(`Not${scope}`)) fail(site, `${scope} and Not${scope} rule each other out`, field);
    }
  }
  for (const [name, value] of Object.entries<string>(hard)) {
    if ((COUNTED.test(name) || (isExtended(name) && !name.startsWith("requests."))) && milliOf(value) % 1000n !== 0n)
      fail(site, `${name} must be a whole number`, "hard", name);
  }
};

export const RESOURCE_QUOTA = object(
  {
    hard: map(
      format(
        "something that a quota can limit, such as requests.cpu, count/jobs.batch or requests.nvidia.com/gpu",
        (name) => isQualifiedName(name) && (name.includes("/") || isStandard(name)),
      ),
      amount,
    ),
    scopes: list(scopeName),
    scopeSelector: object({ matchExpressions: list(SCOPE_REQUIREMENT) }),
  },
  quotaAsAWhole,
);

const BOUNDS = ["min", "defaultRequest", "default", "max"] as const;
const AMOUNTS = [...BOUNDS, "maxLimitRequestRatio"].join(" ");

export const containerResource = format(
  "a container's resource",
  (name) =>
    isQualifiedName(name) &&
    (name.includes("/") ? !name.startsWith("requests.") : /^(cpu|memory|ephemeral-storage)$|^hugepages-/.test(name)),
);
const anyResource = format(
  "a resource",
  (name) => isQualifiedName(name) && (name.includes("/") || name === "storage" || isStandard(name)),
);

const limitsAreOrdered: Check = (written: LimitRangeItem, site) => {
  const item = withLimitDefaults(written);
  for (const name of new Set(BOUNDS.flatMap((field) => Object.keys(item[field] ?? {})))) {
    const given = BOUNDS.filter((field) => item[field]?.[name] !== undefined);
    const at = (field: (typeof BOUNDS)[number]): bigint => milliOf(item[field]![name]);
    const above = given.findIndex((field, index) => index > 0 && at(given[index - 1]!) > at(field));
    if (above > 0) fail(site, `the ${given[above - 1]} of ${name} is above its ${given[above]}`);
    const isExact = isExtended(name) || isHugePages(name);
    if (
      isExact &&
      given.includes("default") &&
      given.includes("defaultRequest") &&
      at("default") !== at("defaultRequest")
    )
      fail(site, `${name} cannot be overcommitted, so its default and defaultRequest must be equal`);
  }
  for (const [name, value] of Object.entries(item.maxLimitRequestRatio ?? {})) {
    const [ratio, min, max] = [value, item.min?.[name], item.max?.[name]];
    const isUnreachable =
      min !== undefined &&
      max !== undefined &&
      Number(milliOf(ratio)) / 1000 > Number(milliOf(max)) / Number(milliOf(min));
    if (milliOf(ratio) < 1000n || isUnreachable)
      fail(site, "a ratio is from 1 to max divided by min", "maxLimitRequestRatio", name);
  }
};

const LIMIT = object(
  {
    type: required(
      format("one of Container, Pod, PersistentVolumeClaim", (type) =>
        type.includes("/") ? isQualifiedName(type) : /^(Container|Pod|PersistentVolumeClaim)$/.test(type),
      ),
    ),
  },
  when(
    ({ type }) => type === "Pod" || type === "Container",
    object(each(AMOUNTS, map(containerResource, quantity))),
    object(each(AMOUNTS, map(anyResource, quantity))),
  ),
  refuse("", "a limit of type Pod has no defaults", (it) => {
    return it.type === "Pod" && Object.keys({ ...it.default, ...it.defaultRequest }).length > 0;
  }),
  refuse("", "a limit on claims needs a min or max for storage", (it) => {
    return it.type === "PersistentVolumeClaim" && (it.min?.storage ?? it.max?.storage) === undefined;
  }),
  limitsAreOrdered,
);

export const LIMIT_RANGE = object({ limits: list(LIMIT, unique("type")) });
