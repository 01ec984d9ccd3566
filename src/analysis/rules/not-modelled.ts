import type { Cluster } from "../../engine/cluster/cluster.js";
import { DEPLOYER_KINDS, deploysManifests, isKnownToMakePods, makesNoPods } from "../../kube/custom-kinds.js";
import { builtInFormOf, customResourceOf, type CustomResource } from "../../kube/workload-kinds/custom-resources.js";
import { isModelled } from "../../kube/kinds.js";
import { writtenKind, formatPath, groupOf, type KubeObject, type Path } from "../../kube/meta.js";
import { parseFieldPath } from "../../kube/workload-kinds/field-reader.js";
import { templatePathOf } from "../../kube/workloads.js";
import { isMapping } from "../../input/manifest/values.js";
import { withArticle } from "../../util/with-article.js";
import { wordLikeness } from "../explain/near-miss.js";
import type { Unchecked } from "../unchecked.js";
import type { Rule } from "./shared/rule.js";

/** Fields that operators use to size or place their pods. */
const POD_SIGNS: [name: RegExp, holds: (value: unknown) => boolean][] = [
  [
    /^(replicas?(count)?|.+replicas|(numberof)?instances|members|(cluster)?size|nodecount)$/i,
    (value) => /^\d+$/.test(String(value)),
  ],
  [/resources$/i, (value) => isMapping(value) && ["requests", "limits", "cpu", "memory"].some((key) => key in value)],
  [/(nodeselector|(?<!session)affinity|tolerations|topologyspreadconstraints)$/i, (value) => typeof value === "object"],
  [/^(containers|pod(template|spec).*|volumeclaimtemplates?)$/i, (value) => typeof value === "object"],
  [/^(docker)?image(name)?$/i, Boolean],
];

function podSignIn(value: unknown, path: Path): Path | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, inner] of Object.entries(value)) {
    const here = [...path, Array.isArray(value) ? Number(key) : key];
    const found = POD_SIGNS.some(([name, holds]) => name.test(key) && holds(inner)) ? here : podSignIn(inner, here);
    if (found) return found;
  }
  return undefined;
}

/** A mistyped HelmRelease or Application has no field that shows the pods it stands for. */
function misspellingOf({ apiVersion, kind }: KubeObject): Omit<Unchecked, "object"> | undefined {
  const plain = (text: string): string => text.normalize("NFKC").toLowerCase();
  const [ownGroup, ownKind] = [plain(groupOf(apiVersion)), plain(writtenKind(kind))];
  const meant = DEPLOYER_KINDS.find(({ group, kind }) =>
    ownGroup === group
      ? ownKind === plain(kind) || wordLikeness(ownKind, plain(kind)) === "typo"
      : ownKind === plain(kind) && wordLikeness(ownGroup, group) === "typo",
  );
  return (
    meant && {
      reason: `it looks like a mistyped ${meant.kind} of ${meant.group}, so berth rendered nothing for it`,
      remedy: "correct its apiVersion and kind, or ignore this rule with a reason",
    }
  );
}

const DESCRIBE = "describe the kind under workloadKinds in berth.yaml, or ignore this rule with a reason";

/** What berth cannot work out of a custom resource that it has a form for. */
function gapsOf(object: KubeObject, { form, sets, gaps }: CustomResource): Omit<Unchecked, "object">[] {
  if (form.guessed) {
    const reason = `berth judged its pod alone, and does not know how many pods ${withArticle(object.kind)} makes`;
    return [{ reason, remedy: DESCRIBE, path: sets[0]?.path }];
  }
  const isComplete = builtInFormOf(object) && sets.length > 0;
  const missing = form.podSets.flatMap(({ template, each, when, unless, container }) => {
    const isRequired = template && !isComplete && !(each ?? when ?? unless ?? container);
    return isRequired && !sets.some(({ templatePath }) => templatePath?.join() === parseFieldPath(template).join())
      ? template
      : [];
  });
  const isLost = sets.length + gaps.length === 0 && !builtInFormOf(object);
  const remedy = builtInFormOf(object)
    ? "add the template, or ignore this rule with a reason"
    : "correct that under workloadKinds in berth.yaml";
  return [
    ...gaps.map((gap) => ({ ...gap, remedy: "check these pods another way, and ignore this rule with a reason" })),
    ...(missing.length > 0 ? [{ reason: `it has no pod template with containers at ${missing[0]}`, remedy }] : []),
    ...(missing.length === 0 && isLost
      ? [{ reason: "none of its kind's pod sets gives a pod with containers", remedy }]
      : []),
  ];
}

/** What berth cannot tell of the pods that an object may make. */
export function modelGapsOf(object: KubeObject, objects?: Cluster["objects"]): Omit<Unchecked, "object">[] {
  if (templatePathOf(object) || deploysManifests(object)) return [];
  const resource = customResourceOf(object, objects);
  if (resource) return gapsOf(object, resource);
  if (isModelled(object)) return [];
  const misspelling = misspellingOf(object);
  if (misspelling) return [misspelling];
  if (makesNoPods(object)) return [];
  const { metadata: _metadata, status: _status, ...body } = object as typeof object & { status?: unknown };
  const path = podSignIn(body, []);
  if (!path && !isKnownToMakePods(object)) return [];
  const reason = `${path ? `it has ${formatPath(path)}, and ` : ""}berth does not know which pods ${withArticle(object.kind)} makes`;
  return [{ reason, remedy: DESCRIBE, path }];
}

export default {
  id: "not-modelled",
  offline: true,
  check: () => [],
  unchecked: ({ submitted = [], cluster }) =>
    submitted.flatMap(({ id, object }) => modelGapsOf(object, cluster.objects).map((gap) => ({ object: id, ...gap }))),
} satisfies Rule;
