import { makesNoPods } from "../../../kube/custom-kinds.js";
import type { HelmAction } from "../../../kube/hooks.js";
import { isModelled } from "../../../kube/kinds.js";
import { builtInKinds } from "../../manifest/fields.js";
import type { Origin, PlainObject } from "../../manifest/manifest.js";
import { annotationOf, textAt } from "../fields.js";
import { withoutIdleHooks } from "../hooks.js";
import { renderedSet, type ManifestSet, type UncheckedSource } from "../manifests.js";
import { RenderError } from "../render-error.js";
import { complaintOf, digestOf } from "../renderers.js";
import type { ProgramResult } from "../run-program.js";
import type { ClusterView, Rendering, SourceContext } from "../source.js";
import { UNKNOWN, UNKNOWN_REMEDY, unknownPlacement, unknownReason } from "../unknown-values.js";
import type { Chart, OpenChart } from "./chart.js";
import { traceToValues } from "./origin.js";
import { markUnreadValues } from "./unread-values.js";
import { mergedValues, type ValuesLayer } from "./values.js";

export interface Release {
  chart: Chart;
  name: string;
  namespace: string;
  /** What the output is called in messages. */
  title: string;
  /** The weakest first, without the chart's own. */
  values: ValuesLayer[];
  /** Further values that berth cannot read. They are unchecked if the chart has anything to place. */
  unseenValues?: UncheckedSource[];
  /** The user's own flags, such as `--set`. */
  flags?: string[];
  /** What asks for the release. It is blamed for what cannot be traced to a value or a local template. */
  declaredAt?: Origin;
  /** Argo CD and Kustomize only render a chart. They keep no release, so nothing is an upgrade. */
  templateOnly?: boolean;
  /** The values are also meant for another chart. */
  sharesValues?: boolean;
}

function isOfRelease(live: PlainObject, { name, namespace }: Release): boolean {
  const home = annotationOf(live, "meta.helm.sh/release-namespace") ?? textAt(live, "metadata", "namespace");
  return annotationOf(live, "meta.helm.sh/release-name") === name && home === namespace;
}

function actionOf(release: Release, { objects }: ClusterView): HelmAction | undefined {
  if (release.templateOnly || !objects) return undefined;
  return objects.some((live) => isOfRelease(live, release)) ? "upgrade" : "install";
}

const BUILT_IN = builtInKinds()
  .filter(({ apiVersion }) => !/alpha|beta/.test(apiVersion))
  .map(({ apiVersion, kind }) => `${apiVersion}/${kind}`);

/** The system limits the length of one argument, and a cluster may have thousands of kinds. */
const VERSIONS_PER_FLAG = 500;

/** An install fills `.Capabilities` from the cluster. `helm template` alone knows groups but no kinds. */
function capabilityFlags({ version, apiVersions }: ClusterView): string[] {
  const all = [...BUILT_IN, ...apiVersions];
  // Helm reads a cloud's suffix, as in v1.33.4-eks-1, as a pre-release, which a chart's version range then refuses.
  const flags = version ? [`--kube-version=${/\d+\.\d+(\.\d+)?/.exec(version)?.[0] ?? version}`] : [];
  while (all.length > 0) flags.push(`--api-versions=${all.splice(0, VERSIONS_PER_FLAG).join(",")}`);
  return flags;
}

/** Other values may switch on a workload that these leave out. */
function mayPlace({ manifests }: ManifestSet, chart: OpenChart): boolean {
  return manifests.some(({ object }) => isModelled(object) || !makesNoPods(object)) || chart.mayMention("containers");
}

/** What installing or upgrading the release applies. */
export function renderRelease(release: Release, { cluster, renderers }: SourceContext): Rendering {
  const values = mergedValues(release.values);
  const unseen = release.unseenValues ?? [];
  const text = JSON.stringify(values);
  const action = actionOf(release, cluster);
  const flags = [`--namespace=${release.namespace}`, ...(release.flags ?? [])];
  // One `Renderers` serves one cluster, so the key need not hold its capabilities.
  const key = digestOf(release.chart.key, release.name, text, flags, action, unseen.length > 0);

  async function template(chart: OpenChart): Promise<Buffer> {
    const path = chart.path({ withSchema: unseen.length === 0 && !text.includes(UNKNOWN) && !text.includes("ENC[") });
    const run = (...more: string[]): Promise<ProgramResult> =>
      renderers.helm(
        ["template", "--values=-", ...capabilityFlags(cluster), ...flags, ...more, "--", release.name, path],
        { input: text },
      );
    let result = await (action === "upgrade" ? run("--is-upgrade") : run());
    // Such a chart looks up its passwords on an upgrade, and fails when it finds none.
    if (!result.ok && action === "upgrade" && /password|secret/i.test(result.stderr) && chart.mayMention("lookup "))
      result = await run();
    if (result.ok) return result.stdout;
    const complaint = complaintOf(result).replaceAll(path, release.title);
    if (unseen[0]) throw new RenderError(`${unseen[0].reason}; without them, ${complaint}`, unseen[0].remedy);
    throw new RenderError(`helm template failed: ${complaint}`, "correct the chart or its values");
  }

  async function load(): Promise<ManifestSet> {
    // A template may turn such a value into a number, which would hide it.
    const unknown = unknownPlacement(values);
    if (unknown) throw new RenderError(unknownReason(["values", ...unknown]), UNKNOWN_REMEDY);
    const chart = await release.chart.open(renderers);
    const output = await renderers.once(key, () => template(chart));
    const set = withoutIdleHooks(renderedSet(`<helm template ${release.title}>`, output), action);
    for (const manifest of set.manifests) manifest.namespace = release.namespace;
    traceToValues(set.manifests, chart, release.values, release.declaredAt);
    if (!release.sharesValues) markUnreadValues(set, chart, release.values, release.flags);
    return unseen.length > 0 && mayPlace(set, chart) ? { ...set, unchecked: unseen } : set;
  }

  return {
    load,
    // What declares further sources must be rendered, or a change to those would go unseen.
    key: release.chart.mayDeploy || /"(repoURL|sourceRef)"/.test(text) ? undefined : key,
    owns: release.templateOnly ? undefined : (live) => isOfRelease(live, release),
  };
}
