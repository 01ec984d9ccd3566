import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Manifest } from "../../manifest/manifest.js";
import { parseLocatedDocuments } from "../../manifest/parse.js";
import { valueAt } from "../../manifest/values.js";
import { listAt, mappingAt, nameOf, namespaceOf, textAt, textsAt } from "../fields.js";
import { localChart, opaqueChart, remoteChart, type Chart } from "../helm/chart.js";
import { renderRelease } from "../helm/release.js";
import { layersOf, type ValuesLayer } from "../helm/values.js";
import { postRender } from "../kustomize/build.js";
import type { ManifestSet } from "../manifests.js";
import { RenderError } from "../render-error.js";
import { digestOf } from "../renderers.js";
import type { ManifestSource, SourceContext } from "../source.js";
import { destinationOf } from "./kustomization.js";
import { folderInSource, required, wantedBy } from "./source-ref.js";
import { valuesOf } from "./release-values.js";

const LONGEST_RELEASE_NAME = 53;

/** Flux's HelmRelease. */
export const fluxHelmRelease: ManifestSource = {
  kinds: ["HelmRelease.helm.toolkit.fluxcd.io"],

  async render(declaration, context) {
    const spec = mappingAt(declaration.object, "spec");
    const { chart, values: chartValues } = await chartOf(declaration, context);
    const { layers, unseen, digest } = await valuesOf(declaration, context);
    const namespace = textAt(spec, "targetNamespace") ?? namespaceOf(declaration, context.namespace);
    const rendering = renderRelease(
      {
        chart,
        name: releaseNameOf(declaration),
        namespace,
        title: nameOf(declaration),
        values: [...chartValues, ...layers],
        unseenValues: unseen,
        flags: [spec.install, spec.upgrade].every((it) => valueAt(it, ["disableHooks"])) ? ["--no-hooks"] : [],
        declaredAt: { source: declaration, path: ["metadata", "name"] },
      },
      context,
    );
    const renderers = listAt(spec, "postRenderers");
    const creates = valueAt(spec, ["install", "createNamespace"]) === true;

    async function load(): Promise<ManifestSet> {
      let set = await rendering.load();
      for (const [at, renderer] of renderers.entries()) {
        const { patches, images } = mappingAt(renderer, "kustomize");
        const path = ["spec", "postRenderers", at, "kustomize"];
        set = await postRender(set, { source: declaration, path, fields: { patches, images } }, context);
      }
      return { ...set, createsNamespaces: creates ? [namespace] : [] };
    }
    const key = rendering.key && digestOf(rendering.key, renderers, creates, digest);
    return { ...rendering, load, key, destination: destinationOf(declaration.object) };
  },
};

/** As GetReleaseName and ShortenName in helm-controller. */
function releaseNameOf(declaration: Manifest): string {
  const target = textAt(declaration.object, "spec", "targetNamespace");
  const name =
    textAt(declaration.object, "spec", "releaseName") ?? `${target ? `${target}-` : ""}${nameOf(declaration)}`;
  if (name.length <= LONGEST_RELEASE_NAME) return name;
  return `${name.slice(0, 40)}-${createHash("sha256").update(name).digest("hex").slice(0, 12)}`;
}

/** The chart, and the values of the `valuesFiles` that come with it. */
async function chartOf(
  declaration: Manifest,
  context: SourceContext,
): Promise<{ chart: Chart; values: ValuesLayer[] }> {
  const reference = valueAt(declaration.object, ["spec", "chartRef"]);
  let [owner, spec] = [declaration, mappingAt(declaration.object, "spec", "chart", "spec")];
  if (textAt(reference, "kind") === "ExternalArtifact") spec = { chart: ".", sourceRef: reference };
  else if (reference) {
    owner = await required(wantedBy(reference, declaration, context), context);
    spec = mappingAt(owner.object, "spec");
    if (owner.object.kind === "OCIRepository") {
      const version = ["digest", "semver", "tag"].map((field) => textAt(spec, "ref", field)).find(Boolean);
      const url = textAt(spec, "url") ?? "";
      return {
        chart: remoteChart({ url, version: version?.replaceAll("_", "+"), plainHttp: spec.insecure === true }),
        values: [],
      };
    }
  }
  const name = textAt(spec, "chart");
  if (!name) throw new RenderError("it names no chart", "set spec.chart or spec.chartRef");
  const wanted = wantedBy(spec.sourceRef, owner, context);
  const files = textsAt(spec, "valuesFiles");
  if (wanted.kind === "HelmRepository") {
    const { url = "", insecure } = mappingAt((await required(wanted, context)).object, "spec");
    const chart = remoteChart({
      url: String(url),
      name,
      version: textAt(spec, "version"),
      plainHttp: insecure === true,
    });
    const opened = files.length > 0 ? await chart.open(context.renderers) : undefined;
    const documents = files.flatMap((path) => opened?.file(path) ?? []).flatMap(parseLocatedDocuments);
    return { chart, values: layersOf(documents) };
  }
  const { folder, context: own } = await folderInSource(wanted, name, context);
  const { repository } = own;
  const paths = files.map((path) => join(repository.root, path));
  const present = paths.filter((path) => !spec.ignoreMissingValuesFiles || repository.kindOf(path));
  const kind = repository.kindOf(folder);
  if (!kind) throw new RenderError(`its chart ${name} is not in the repository`, "correct the chart's path");
  return {
    chart: kind === "file" ? opaqueChart(name, repository.bytes(folder)) : localChart(folder, repository),
    values: layersOf(present.flatMap((path) => repository.documents(path))),
  };
}
