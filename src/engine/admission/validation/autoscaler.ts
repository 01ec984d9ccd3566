// HorizontalPodAutoscalers, in autoscaling/v1 and v2.
import {
  all,
  between,
  each,
  gated,
  list,
  object,
  oneOf,
  refuse,
  required,
  struct,
  when,
  type Check,
  type Value,
} from "./checks.js";
import { dnsLabel, pathSegment, positiveAmount, quantity } from "./formats.js";
import { containerResource } from "./policy.js";

const REFERENCE = struct(
  each("kind name", required(pathSegment)),
  refuse("apiVersion", "an apiVersion is written like apps/v1", ({ apiVersion = "" }, { release }) => {
    return release.scaleTargetVersionValidated && apiVersion.split("/").length > 2;
  }),
);

/** @param fields The target has one of these; with `several`, at least one. */
function target(fields: string, { several = false } = {}): Check {
  const names = fields.split(" ");
  return struct(
    {
      type: required(oneOf("Utilization Value AverageValue")),
      ...each("value averageValue", positiveAmount),
      averageUtilization: between(1),
    },
    refuse("", `the target needs ${names.length > 1 ? "either " : ""}${names.join(" or ")}`, (it) => {
      const { length } = names.filter((name) => it[name] !== undefined);
      return length === 0 || (length > 1 && !several);
    }),
  );
}

const metric = struct({ name: required(pathSegment) });

const SOURCES = {
  resource: object({ name: required(), target: target("averageUtilization averageValue") }),
  containerResource: object({
    name: required(containerResource),
    container: required(dnsLabel),
    target: target("averageUtilization averageValue"),
  }),
  pods: object({ metric, target: target("averageValue") }),
  object: object({ describedObject: REFERENCE, metric, target: target("value averageValue", { several: true }) }),
  external: object({ metric, target: target("value averageValue") }),
};

const METRIC = object(
  { type: required(oneOf("Resource ContainerResource Pods Object External")), ...SOURCES },
  refuse("type", "a metric has the one source that its type names", (it) => {
    const given = Object.keys(SOURCES).filter((name) => it[name]);
    return it.type && given.join().toLowerCase() !== it.type.toLowerCase();
  }),
);

const SCALING_RULES = object({
  stabilizationWindowSeconds: between(0, 3600),
  tolerance: quantity,
  selectPolicy: oneOf("Max Min Disabled"),
  policies: list(
    object({
      type: required(oneOf("Pods Percent")),
      value: required(between(1)),
      periodSeconds: required(between(1, 1800)),
    }),
    refuse("", "policies cannot be empty; leave it out", (policies) => policies.length === 0),
  ),
});

function lacksGroup({ kind, apiVersion = "" }: Value, before: Value): boolean {
  const isUnchanged = before && before.kind === kind && (before.apiVersion ?? "") === apiVersion;
  return !isUnchanged && kind !== "ReplicationController" && !/^[^/]+\//.test(apiVersion);
}

export const AUTOSCALER = struct(
  {
    scaleTargetRef: all(
      REFERENCE,
      refuse("apiVersion", "the target's apiVersion needs its group, as in apps/v1", (reference, { release, live }) => {
        return release.scaleTargetVersionValidated && lacksGroup(reference, (live as Value)?.spec?.scaleTargetRef);
      }),
    ),
    minReplicas: when(
      (_, { live }) => (live as Value)?.spec?.minReplicas === 0,
      between(0),
      gated("HPAScaleToZero", between(0), between(1)),
    ),
    maxReplicas: required(between(1)),
    targetCPUUtilizationPercentage: between(1),
    metrics: list(METRIC),
    behavior: object(each("scaleUp scaleDown", SCALING_RULES)),
  },
  refuse("maxReplicas", "maxReplicas is below minReplicas", (it) => it.maxReplicas < it.minReplicas),
  gated(
    "HPAScaleToZero",
    refuse("minReplicas", "scaling to 0 needs an Object or External metric", ({ minReplicas, metrics = [] }) => {
      return minReplicas === 0 && !metrics.some((it: Value) => it.object ?? it.external);
    }),
  ),
);
