// Jobs and CronJobs, apart from their pod templates.
import { isDnsLabel, isDnsSubdomain, isLabelValue } from "../../../kube/names.js";
import { containersOf } from "../../../kube/pod-spec.js";
import { selects, toSelector } from "../../../kube/selector.js";
import {
  atMost,
  between,
  each,
  fail,
  forbidden,
  format,
  list,
  object,
  oneOf,
  refuse,
  required,
  struct,
  unique,
  unlessZero,
  when,
  type Check,
  type Site,
  type Value,
} from "./checks.js";
import { count, labelSelector, qualifiedName } from "./formats.js";
import { schedule, timeZone } from "./schedule.js";

const MAX_INDEXES = 100_000;
const MAX_CRON_JOB_NAME = 52;

const FAILURE_RULE = object(
  {
    action: required(oneOf("FailJob FailIndex Ignore Count")),
    onExitCodes: object(
      {
        operator: required(oneOf("In NotIn")),
        values: required(
          atMost(255),
          unique(),
          refuse("", "exit codes must be in rising order", (codes: number[]) =>
            codes.some((code, at) => at > 0 && code <= codes[at - 1]!),
          ),
        ),
      },
      refuse("values", "exit code 0 cannot be used with In", (it) => it.operator === "In" && it.values?.includes(0)),
    ),
    onPodConditions: list(
      object({ type: required(qualifiedName), status: unlessZero(oneOf("True False Unknown")) }),
      atMost(20),
    ),
  },
  refuse("", "a rule needs either onExitCodes or onPodConditions", (it) => {
    return !it.onExitCodes === !it.onPodConditions?.length;
  }),
);

const failurePolicy: Check = (spec, site) => {
  if (!spec.podFailurePolicy) return;
  if (spec.template?.spec?.restartPolicy === "OnFailure")
    fail(site, "podFailurePolicy needs restartPolicy Never", "template", "spec", "restartPolicy");
  if ((spec.podReplacementPolicy ?? "Failed") !== "Failed")
    fail(site, "podFailurePolicy needs podReplacementPolicy Failed", "podReplacementPolicy");
  const names = containersOf({ containers: [], ...spec.template?.spec }).map(({ container }) => container.name);
  spec.podFailurePolicy.rules?.forEach(({ action, onExitCodes }: Value, index: number) => {
    const at = ["podFailurePolicy", "rules", index];
    if (action === "FailIndex" && spec.backoffLimitPerIndex === undefined)
      fail(site, "FailIndex needs backoffLimitPerIndex", ...at, "action");
    const name = onExitCodes?.containerName;
    if (name !== undefined && !names.includes(name))
      fail(site, `the pod has no container named ${name}`, ...at, "onExitCodes", "containerName");
  });
};

/** How many indexes a list such as `0,2-4` names. NaN unless they rise and stay below `completions`. */
function countIndexes(text: string, completions: number): number {
  let [total, previous] = [0, -1];
  for (const part of text ? text.split(",") : []) {
    const [, first, last] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
    const [from, to] = [Number(first), Number(last ?? first)];
    if (!(from > previous && to < completions && (last === undefined || to > from))) return NaN;
    [total, previous] = [total + to - from + 1, to];
  }
  return total;
}

const successPolicy: Check = ({ successPolicy: policy, completions = 1 }, site) =>
  policy?.rules?.forEach(({ succeededCount, succeededIndexes }: Value, index: number) => {
    const report = (message: string): void => fail(site, message, "successPolicy", "rules", index);
    const most = succeededIndexes === undefined ? completions : countIndexes(succeededIndexes, completions);
    if (succeededCount === undefined && succeededIndexes === undefined)
      report("a rule needs succeededCount or succeededIndexes");
    else if (Number.isNaN(most)) report(`succeededIndexes must rise and stay below ${completions}, as in 0,2-4`);
    else if (succeededCount < 0 || succeededCount > most) report(`succeededCount must be from 0 to ${most}`);
  });

const isIndexed = (spec: Value): boolean => spec?.completionMode === "Indexed";

/** @param isJob A Job's `completions` defaults to 1 if `parallelism` is left out too; a CronJob's never. */
const jobSpec = (isJob: boolean, ...whole: Check[]): Check =>
  struct(
    {
      ...each(
        `parallelism completions activeDeadlineSeconds backoffLimit ttlSecondsAfterFinished backoffLimitPerIndex
        maxFailedIndexes`,
        count,
      ),
      completionMode: oneOf("NonIndexed Indexed"),
      podReplacementPolicy: oneOf("TerminatingOrFailed Failed"),
      podFailurePolicy: object({ rules: list(FAILURE_RULE, atMost(20)) }),
      // Only from a Job is it dropped while its gate is off.
      managedBy: when(
        (_, { release }) => release.gates.JobManagedBy || !isJob,
        format("a name with a prefix, such as example.com/controller", (text) => {
          const [, domain = ""] = /^([^/]+)\/[\w/.~%!$&'()*+,;=:-]+$/.exec(text) ?? [];
          return text.length <= 63 && isDnsSubdomain(domain);
        }),
      ),
    },
    failurePolicy,
    when(
      isIndexed,
      object(
        {
          ...each("parallelism maxFailedIndexes", between(-Infinity, MAX_INDEXES)),
          successPolicy: object({ rules: required(atMost(20)) }),
        },
        successPolicy,
        refuse("completions", "an Indexed Job needs completions", ({ completions, parallelism }) => {
          return completions === undefined && !(isJob && parallelism === undefined);
        }),
        refuse(
          "maxFailedIndexes",
          "maxFailedIndexes needs backoffLimitPerIndex, and cannot exceed completions",
          (it) => {
            const { maxFailedIndexes: most } = it;
            return most !== undefined && (it.backoffLimitPerIndex === undefined || most > (it.completions ?? 1));
          },
        ),
        refuse(
          "completions",
          "with backoffLimitPerIndex, over 100,000 completions need maxFailedIndexes and parallelism of at most 10,000",
          (it) =>
            it.completions > MAX_INDEXES &&
            it.backoffLimitPerIndex !== undefined &&
            !(it.maxFailedIndexes <= 10_000 && (it.parallelism ?? 1) <= 10_000),
        ),
      ),
      object(
        each("backoffLimitPerIndex maxFailedIndexes successPolicy", forbidden("this needs completionMode Indexed")),
      ),
    ),
    ...whole,
  );

const NAME_LABELS = ["job-name", "batch.kubernetes.io/job-name"];
const UID_LABELS = ["controller-uid", "batch.kubernetes.io/controller-uid"];

/** The API server gives a new Job a selector, and labels that carry its name and uid. */
function checkGeneratedSelector({ metadata: { name }, spec = {} }: Value, site: Site): void {
  const labels = spec.template?.metadata?.labels ?? {};
  const generated = Object.fromEntries(NAME_LABELS.map((key) => [key, name]));
  if (!isLabelValue(name))
    fail(site, "a Job's name becomes a label, so it has at most 63 characters", "metadata", "name");
  for (const key of [...NAME_LABELS, ...UID_LABELS]) {
    if (labels[key] !== undefined && labels[key] !== generated[key])
      fail(site, `the API server sets ${key} itself`, "spec", "template", "metadata", "labels", key);
  }
  if (!selects(toSelector(spec.selector) ?? [], generated))
    fail(site, "a Job's selector is generated; leave it out, or set manualSelector: true", "spec", "selector");
}

/** An update that takes the template's labels away takes the generated ones too. */
function dropsOwnLabel({ spec }: Value, { live }: Site): boolean {
  const [before, after] = [(live as Value)?.spec, spec].map((it) => it?.template?.metadata?.labels ?? {});
  const isLost = (key: string): boolean => key in before && after[key] !== before[key];
  return !spec?.manualSelector && [...NAME_LABELS, ...UID_LABELS].some(isLost);
}

export const JOB = object(
  {
    spec: jobSpec(
      true,
      object({ selector: labelSelector }),
      refuse("selector", "manualSelector needs a selector that matches the template's labels", (spec) => {
        const selector = toSelector(spec.selector);
        return spec.manualSelector && !(selector && selects(selector, spec.template?.metadata?.labels));
      }),
    ),
  },
  when(({ spec }, { live }) => !live && !spec?.manualSelector, checkGeneratedSelector),
  refuse(
    "spec.template.metadata.labels",
    "the labels that the API server gave the Job cannot be removed",
    dropsOwnLabel,
  ),
  refuse(
    "metadata.name",
    "an Indexed Job's name and index make a host name, which has at most 63 characters and no dots",
    ({ metadata, spec }) =>
      isIndexed(spec) && spec.completions > 0 && !isDnsLabel(`${metadata.name}-${spec.completions - 1}`),
  ),
);

const WITH_STATUS = object({ rules: list(object({ onPodConditions: list(object({ status: required() })) })) });

export const CRON_JOB = object(
  {
    spec: struct(
      {
        schedule: required(schedule),
        timeZone: when((zone, { live }) => zone !== (live as Value)?.spec?.timeZone, timeZone),
        concurrencyPolicy: unlessZero(oneOf("Allow Forbid Replace")),
        ...each("startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit", count),
        jobTemplate: struct({
          spec: jobSpec(
            false,
            object({
              podFailurePolicy: when((_, { release }) => !release.cronJobConditionsDefaulted, WITH_STATUS),
              selector: forbidden("the selector of a CronJob's Jobs is generated"),
              manualSelector: unlessZero(forbidden("the selector of a CronJob's Jobs is generated")),
            }),
          ),
        }),
      },
      refuse("schedule", "a schedule cannot name a time zone beside timeZone", (it, { live }) => {
        return live && it.schedule?.includes("TZ") && it.timeZone !== undefined;
      }),
    ),
  },
  refuse("metadata.name", `a CronJob's name has at most ${MAX_CRON_JOB_NAME} characters`, ({ metadata }, { live }) => {
    return !live && metadata.name.length > MAX_CRON_JOB_NAME;
  }),
);
