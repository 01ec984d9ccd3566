// The one table of workload kinds. Names, live reads, snapshots and controllers all follow from it.
import { writtenKind, groupOf, type KubeObject } from "../meta.js";
import { customResourceOf, traitsOfForm } from "./custom-resources.js";
import { OPERATOR_FORMS } from "./operators/index.js";
import { KUBERNETES_KINDS } from "./kubernetes.js";
import { VENDOR_KINDS } from "./vendors.js";
import type { Traits, WorkloadKind } from "./workload-kind.js";
import { memoized } from "../../util/memo.js";

const OPERATOR_KINDS = OPERATOR_FORMS.map((form): WorkloadKind => {
  const { group, kind, plural, shortNames, versions, unlisted } = form;
  const podSets: WorkloadKind["podSets"] = (object) => customResourceOf(object)?.sets ?? [];
  return { group, kind, plural, shortNames, versions, unlisted, custom: true, traits: traitsOfForm(form), podSets };
});

export const WORKLOAD_KIND_TABLE: readonly WorkloadKind[] = [...KUBERNETES_KINDS, ...VENDOR_KINDS, ...OPERATOR_KINDS];

const RESERVED = new Set(["Service", ...KUBERNETES_KINDS.map(({ kind }) => kind)]);

/** The kind as it stands in ids: `Kind.group` for a custom resource that is named like one of Kubernetes' own. */
export function storedNameOf({ kind, group, custom }: Pick<WorkloadKind, "kind" | "group" | "custom">): string {
  return custom && RESERVED.has(kind) ? `${kind}.${group}` : kind;
}

const byGroupAndKind = new Map(WORKLOAD_KIND_TABLE.map((it) => [`${it.group} ${it.kind}`, it]));

const kindsOf = memoized((apiVersion: string) =>
  memoized((kind: string) => byGroupAndKind.get(`${groupOf(apiVersion)} ${writtenKind(kind)}`)),
);

/** For an object, as written or as stored. */
export function workloadKindOf({
  apiVersion,
  kind,
}: Pick<KubeObject, "apiVersion" | "kind">): WorkloadKind | undefined {
  return kindsOf(apiVersion)(kind);
}

const templated = new Map(WORKLOAD_KIND_TABLE.filter((it) => it.templatePath).map((it) => [storedNameOf(it), it]));

/** A kind with one template and a simulated controller, or Pod. No object of another group is stored by this name. */
export function templatedKind(kind: string | undefined): WorkloadKind | undefined {
  return templated.get(kind!);
}

/** The stored names of those kinds. */
export const WORKLOAD_KINDS: readonly string[] = [...templated.keys()];

const NO_TRAITS: Traits = {};

/** For the kind of a pod's owner. A workload has its own `traits`, which also cover operators' kinds. */
export function traitsOf(kind: string | undefined): Traits {
  return templated.get(kind!)?.traits ?? NO_TRAITS;
}

export function kindsWith(trait: keyof Traits): string[] {
  return WORKLOAD_KINDS.filter((kind) => traitsOf(kind)[trait]);
}

/** Whether a pod with this owner is a DaemonSet's or a static one, which no other node will take over. */
export function belongsToItsNode(owner: { kind: string } | undefined): boolean {
  return owner?.kind === "Node" || traitsOf(owner?.kind).onePerNode === true;
}
