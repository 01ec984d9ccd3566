import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Simulation } from "../../src/documents/simulation.js";
import { IS_SAVED, useDocument } from "../data.js";
import { useDraft } from "../draft.js";
import { Await, Command, Empty, Heading } from "../parts/common.js";
import { Icon } from "../parts/icon.js";
import type { ViewProps } from "../parts/workload-list.js";
import { linkTo } from "../route.js";
import { Outcome } from "./outcome.js";
import { BLANK, draftOf, StepForm } from "./step-form.js";
import { commandOf, splitSteps, titleOf } from "./steps.js";

function show(steps: readonly string[]): void {
  location.hash = linkTo("what-if", { steps: steps.join("\n") });
}

export function WhatIfView({ map, params, status }: ViewProps): VNode {
  const steps = splitSteps(params.steps);
  const asked = steps.length > 0 && !IS_SAVED;
  const simulation = useDocument<Simulation>(asked ? { path: "simulate", body: { steps } } : undefined);
  const [draft, setDraft] = useDraft("step", BLANK);
  const at = draft.replaces === undefined ? -1 : steps.lastIndexOf(draft.replaces);
  // A step that is refused stays in the form, to be mended.
  const isRefused = draft.isSent && at >= 0 && Boolean(simulation.error);
  useLayoutEffect(() => void (isRefused && setDraft({ ...draft, wasRefused: true })), [isRefused]);
  const editing = at >= 0 && (!draft.isSent || isRefused || draft.wasRefused) ? at + 1 : undefined;
  const hasRun = draft.isSent && at >= 0 && simulation.value !== undefined;
  useLayoutEffect(() => void (hasRun && setDraft({ ...BLANK, action: draft.action })), [hasRun]);
  const save = (step: string): void => {
    setDraft({ ...draft, replaces: step, isSent: true, wasRefused: false });
    show(at >= 0 ? steps.with(at, step) : [...steps, step]);
  };
  const edit = (step: string): void => {
    setDraft(draftOf(step));
    requestAnimationFrame(() => document.querySelector<HTMLElement>("form :is(input, textarea)")?.focus());
  };
  const start = map.input.manifests > 0 ? "the cluster as it is, without the manifests" : "the cluster";
  return (
    <main class="narrow" tabIndex={-1}>
      <Heading title="What if" lead={`Steps are simulated on a copy of ${start}. Nothing is changed.`} />
      {IS_SAVED ? (
        <Empty>A saved report cannot simulate new steps. Use `berth simulate` or `berth serve`.</Empty>
      ) : (
        <StepForm map={map} draft={draft} editing={editing} onDraft={setDraft} onStep={save} />
      )}
      {asked && (
        <>
          <ol class="plan" aria-label="Steps">
            {steps.map((step, index) => (
              <li>
                <code>{titleOf(step)}</code>
                <button class="plain" aria-label={`Edit step ${index + 1}`} onClick={() => edit(step)}>
                  <Icon name="edit" />
                </button>
                <button
                  class="plain"
                  aria-label={`Remove step ${index + 1}`}
                  onClick={() => show(steps.toSpliced(index, 1))}
                >
                  <Icon name="bad" />
                </button>
              </li>
            ))}
          </ol>
          <Command text={commandOf(steps, status)} />
          <Await loaded={simulation}>{(it) => <Outcome simulation={it} texts={steps} />}</Await>
        </>
      )}
    </main>
  );
}
