import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { labelOf, ZONE_LABEL } from "../../src/kube/meta.js";
import type { ClusterMap } from "../../src/documents/overview.js";
import { quoted } from "../format.js";
import { Select } from "../parts/common.js";
import { APPLY_GIVEN, applyStep, manifestsOf } from "./steps.js";

type Field = "nodes" | "change" | "zone" | "machine" | "manifests" | "line";
type Values = Record<Field, string>;

interface Action {
  title: string;
  /** Each field with its label and an example. */
  fields: [name: Field, label: string, example?: string][];
  step(values: Values): string;
}

const words = (text: string): string => text.trim().split(/\s+/).map(quoted).join(" ");
const nodesOf = ({ nodes }: Values): string => (nodes.includes("=") ? `-l ${quoted(nodes.trim())}` : words(nodes));
const NODES: Action["fields"][number] = ["nodes", "Nodes", "names, or label=value"];

const ACTIONS: Record<string, Action> = {
  drain: { title: "drain nodes", fields: [NODES], step: (it) => `drain ${nodesOf(it)}` },
  label: {
    title: "relabel nodes",
    fields: [NODES, ["change", "Labels", "key=value to set, key- to remove"]],
    step: (it) => `label nodes ${nodesOf(it)} ${words(it.change)} --overwrite`,
  },
  taint: {
    title: "taint nodes",
    fields: [NODES, ["change", "Taints", "key=value:NoExecute, or key- to remove"]],
    step: (it) => `taint nodes ${nodesOf(it)} ${words(it.change)} --overwrite`,
  },
  zone: {
    title: "lose a zone",
    fields: [["zone", "Zone"]],
    step: ({ zone }) => `fail nodes -l ${quoted(`${ZONE_LABEL}=${zone.trim()}`)}`,
  },
  upgrade: {
    title: "upgrade a node pool",
    fields: [NODES, ["machine", "New type", "optional, such as m6i.xlarge"]],
    step: (it) => `replace nodes ${nodesOf(it)}${it.machine.trim() && ` --with ${quoted(it.machine.trim())}`}`,
  },
  paste: {
    title: "apply a manifest",
    fields: [["manifests", "Manifest", "Paste YAML or JSON"]],
    step: (it) => applyStep(it.manifests),
  },
  given: { title: "apply the server's manifests", fields: [], step: () => APPLY_GIVEN },
  line: {
    title: "run a kubectl command",
    fields: [["line", "Command", "scale deploy/web --replicas=20 -n shop"]],
    step: ({ line }) => line.trim().replace(/^(kubectl |berth simulate )/, ""),
  },
};

const MOST_SUGGESTIONS = 1000;

export interface StepDraft {
  action: string;
  values: Values;
  /** The step that the form would replace. It is given by its text, since the steps around it can change. */
  replaces?: string;
  /** That step is as the form has it. The form is emptied once the step has run. */
  isSent?: boolean;
  /** The server refused that step. It stays open to mending while the page asks again. */
  wasRefused?: boolean;
}

export const BLANK: StepDraft = {
  action: "drain",
  values: { nodes: "", change: "", zone: "", machine: "", manifests: "", line: "" },
};

export function draftOf(step: string): StepDraft {
  const manifests = manifestsOf(step);
  const [action, own] = manifests === undefined ? ["line", { line: step }] : ["paste", { manifests }];
  return { action, values: { ...BLANK.values, ...own }, replaces: step };
}

interface StepFormProps {
  map: ClusterMap;
  draft: StepDraft;
  /** The number of the step that is being edited. */
  editing: number | undefined;
  onDraft(draft: StepDraft): void;
  onStep(step: string): void;
}

export function StepForm({ map, draft, editing, onDraft, onStep }: StepFormProps): VNode {
  const action = ACTIONS[draft.action]!;
  // A step that is only waiting for its answer is not one that the user means to change.
  const change = (changes: Partial<StepDraft>): void =>
    onDraft({ ...draft, replaces: editing ? draft.replaces : undefined, isSent: false, ...changes });
  const field = (name: Field): object => ({
    name,
    value: draft.values[name],
    onInput: ({ target }: Event) => change({ values: { ...draft.values, [name]: (target as HTMLInputElement).value } }),
    required: name !== "machine",
    spellcheck: false,
  });
  const suggestions = useMemo(() => {
    const zones = new Set(map.nodes.flatMap(({ labels }) => labelOf(labels, ZONE_LABEL) ?? []));
    const lists = { nodes: map.nodes.map(({ name }) => name), zone: [...zones].sort() };
    return Object.entries(lists).map(([name, values]) => (
      <datalist id={`all-${name}`}>
        {values.slice(0, MOST_SUGGESTIONS).map((value) => (
          <option value={value} />
        ))}
      </datalist>
    ));
  }, [map]);
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    onStep(action.step(draft.values));
  };
  const offered = Object.entries(ACTIONS).filter(([name]) => name !== "given" || map.input.manifests > 0);
  return (
    <form class="form" onSubmit={submit}>
      <Select
        label="What if I"
        value={draft.action}
        options={offered.map(([name, { title }]) => [name, title])}
        onChange={(name) => change({ action: name })}
      />
      {action.fields.map(([name, label, example]) =>
        name === "manifests" ? (
          <textarea key={name} {...field(name)} aria-label={label} placeholder={example} rows={10} />
        ) : (
          <label class="field grow" key={name}>
            <span>{label}</span>
            <input {...field(name)} list={`all-${name}`} placeholder={example} autocomplete="off" />
          </label>
        ),
      )}
      <button class="primary">{editing ? `Save step ${editing}` : "Add step"}</button>
      {editing && (
        <button type="button" onClick={() => onDraft(BLANK)}>
          Cancel
        </button>
      )}
      {suggestions}
    </form>
  );
}
