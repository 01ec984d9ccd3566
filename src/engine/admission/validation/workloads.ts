// The specs of the kinds that keep pods running, apart from their pod templates.
import { formatSelector, requirementsOfLabels, selects, toSelector, type Selector } from "../../../kube/selector.js";
import {
  all,
  each,
  fail,
  gated,
  list,
  object,
  oneOf,
  refuse,
  required,
  struct,
  unlessZero,
  when,
  type Check,
  type Value,
} from "./checks.js";
import { count, dnsLabel, labels, labelSelector, share, surge } from "./formats.js";
import { CLAIM_SPEC } from "./volumes.js";

const DEFAULT_PROGRESS_DEADLINE = 600;

export const selectsTemplate =
  (selectorOf: (spec: Value) => Selector | undefined): Check =>
  (spec, site) => {
    const selector = selectorOf(spec);
    if (!selector?.length) fail(site, "a selector is required", "selector");
    else if (!selects(selector, spec.template?.metadata?.labels))
      fail(site, `the selector ${formatSelector(selector)} does not match the template's labels`, "selector");
  };

const controller = (fields: Record<string, Check>, ...whole: Check[]): Check =>
  struct(
    { ...each("replicas minReadySeconds", count), selector: labelSelector, ...fields },
    selectsTemplate(({ selector }) => toSelector(selector)),
    ...whole,
  );

const isNone = (value: number | string): boolean => Number.parseInt(String(value), 10) === 0;
const rolls = (strategy: Value): boolean => (strategy?.type || "RollingUpdate") === "RollingUpdate";
const noRollingUpdate = (type: string): Check =>
  refuse("rollingUpdate", `the ${type} strategy takes no rollingUpdate`, (it) => it.type === type && it.rollingUpdate);

const bothZero = (defaultSurge: number): Check =>
  refuse("maxUnavailable", "maxUnavailable and maxSurge cannot both be 0", (it) => {
    return isNone(it.maxSurge ?? defaultSurge) && isNone(it.maxUnavailable ?? 1);
  });

export const DEPLOYMENT = controller(
  {
    revisionHistoryLimit: count,
    strategy: object(
      { type: unlessZero(oneOf("RollingUpdate Recreate")) },
      noRollingUpdate("Recreate"),
      when(rolls, object({ rollingUpdate: object({ maxSurge: surge, maxUnavailable: share }, bothZero(1)) })),
    ),
  },
  refuse("progressDeadlineSeconds", "progressDeadlineSeconds, 600 by default, must be above minReadySeconds", (it) => {
    return (it.progressDeadlineSeconds ?? DEFAULT_PROGRESS_DEADLINE) <= (it.minReadySeconds ?? 0);
  }),
);

const DAEMON_PACE = object(
  each("maxSurge maxUnavailable", share),
  bothZero(0),
  refuse("maxSurge", "maxSurge needs maxUnavailable: 0", ({ maxSurge = 0, maxUnavailable = 1 }) => {
    return !isNone(maxSurge) && !isNone(maxUnavailable);
  }),
);

const updateType = unlessZero(oneOf("RollingUpdate OnDelete"));

export const DAEMON_SET = controller({
  revisionHistoryLimit: count,
  updateStrategy: object({ type: updateType }, when(rolls, object({ rollingUpdate: DAEMON_PACE }))),
});

export const STATEFUL_SET = controller({
  podManagementPolicy: unlessZero(oneOf("OrderedReady Parallel")),
  ordinals: object({ start: count }),
  persistentVolumeClaimRetentionPolicy: object(each("whenDeleted whenScaled", unlessZero(oneOf("Retain Delete")))),
  updateStrategy: object(
    {
      type: updateType,
      rollingUpdate: object({
        partition: count,
        maxUnavailable: gated(
          "MaxUnavailableStatefulSet",
          all(share, refuse("", "maxUnavailable cannot be 0", isNone)),
        ),
      }),
    },
    noRollingUpdate("OnDelete"),
  ),
  // Neither can change, so an update is not held to rules that came later.
  serviceName: when((_, { release, live }) => release.serviceNameValidated && !live, unlessZero(dnsLabel)),
  volumeClaimTemplates: when(
    (_, { release, live }) => release.statefulSetTemplatesValidated && !live,
    list(object({ spec: CLAIM_SPEC })),
  ),
});

export const REPLICA_SET = controller({});

export const REPLICATION_CONTROLLER = struct(
  { ...each("replicas minReadySeconds", count), selector: labels, template: required() },
  selectsTemplate(({ selector = {}, template }) =>
    requirementsOfLabels(Object.keys(selector).length > 0 ? selector : template?.metadata?.labels),
  ),
);
