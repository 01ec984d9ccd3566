import { listOf } from "../wording.js";
import { enforcementCaveat, networkStack, proxyCaveat, unreadVendorKinds } from "./enforcement.js";
import { dnsCutOff } from "./name-path.js";
import type { Question, TracedPath } from "./question.js";
import type { Stage } from "./step.js";

const KUBECTL_NAMES: Readonly<Record<string, string>> = {
  NetworkPolicy: "networkpolicies",
  Ingress: "ingresses",
};

/** The kubectl line that dumps these kinds. Names in lower case are kubectl's own already. */
export function captureCommand(kinds: readonly string[]): string {
  const names = kinds.map((kind) => KUBECTL_NAMES[kind] ?? (/^[a-z]/.test(kind) ? kind : `${kind.toLowerCase()}s`));
  return `kubectl get ${[...new Set(names)].join(",")} -A -o json`;
}

/** Caveats that do not change the verdict, and the kinds whose absence from the dump causes them. */
export function caveatsOf(
  question: Question,
  paths: readonly TracedPath[],
  hasDump: boolean,
): { caveats: string[]; missing: string[] } {
  const { cluster } = question;
  const steps = paths.flatMap((path) => path.steps);
  const reached = (...stages: Stage[]): boolean =>
    steps.some(({ stage, status }) => status !== "skipped" && stages.includes(stage));
  const missing = steps.flatMap((it) => it.missing ?? []);
  const judged = reached("egress", "ingress");
  const cut = reached("service") && !reached("dns", "route") ? dnsCutOff(question) : undefined;
  const caveats = [cut && `${cut.summary}, so it cannot look up the Service's name`];
  if (!hasDump) caveats.push("there is no cluster, so the manifests count as all there is, and every pod as placed");
  else {
    const stack = networkStack(cluster);
    const hasPolicies = judged && cluster.objects.list("NetworkPolicy").length > 0;
    const unread = judged ? unreadVendorKinds(cluster, stack) : [];
    const onlyManifests = hasPolicies && !cluster.captured("NetworkPolicy");
    const seesSystem = cluster.pods.shapesMatching("kube-system", []).length > 0;
    missing.push(...(onlyManifests ? ["NetworkPolicy"] : []), ...unread);
    caveats.push(
      onlyManifests ? "only the manifests' NetworkPolicies were judged, since the dump has none" : undefined,
      hasPolicies ? enforcementCaveat(stack) : undefined,
      unread.length > 0
        ? `the network plugin has policy kinds of its own, which the input lacks: ${listOf(unread)}`
        : undefined,
      reached("proxy") && seesSystem ? proxyCaveat(stack) : undefined,
    );
  }
  return { caveats: caveats.filter((it) => it !== undefined), missing: hasDump ? [...new Set(missing)] : [] };
}
