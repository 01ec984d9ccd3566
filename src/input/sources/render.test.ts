import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/support/folder-with.js";
import { CHART, OVERLAY } from "../../../test/support/repositories.js";
import { locate } from "../manifest/locate.js";
import { parseManifests, sourceFile } from "../manifest/parse.js";
import { readManifests } from "./manifests.js";
import { renderHelm, renderKustomize } from "./render.js";
import { traceToTemplates } from "./render/helm-output.js";
import { traceToBases } from "./render/kustomize-origin.js";

const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: prod-web
spec:
  template:
    spec:
      nodeSelector:
        pool: edge
`;
const POOL = ["spec", "template", "spec", "nodeSelector", "pool"];

test("a program that is missing is named", async () => {
  const folder = folderWith({ ...CHART, ...OVERLAY });
  const env = { PATH: folder };
  await expect(renderHelm({ chart: join(folder, "shop"), env })).rejects.toThrow(/needs the program helm/);
  await expect(renderKustomize(join(folder, "prod"), { env })).rejects.toThrow(/kustomize or kubectl/);
  await expect(renderKustomize(folder, { env })).rejects.toThrow(/needs a folder with a kustomization.yaml/);
});

test("a chart given as plain manifests is called a chart", async () => {
  await expect(readManifests([folderWith(CHART)])).rejects.toThrow(/unrendered Helm template.*--helm/);
});

test("Helm's output is traced to its template, and to a values file only when the flags are known", async () => {
  const folder = folderWith(CHART);
  const place = async (chart: string, values?: string[]) => {
    const { manifests } = parseManifests(
      sourceFile("<stdin>", `---\n# Source: shop/templates/web.yaml\n${DEPLOYMENT}`),
    );
    await traceToTemplates(manifests, () => [join(folder, chart)], values);
    return locate(manifests[0]!, POOL);
  };
  expect(await place("shop", [join(folder, "prod.yaml")])).toMatchObject({ file: join(folder, "prod.yaml"), line: 2 });
  expect(await place("shop")).toMatchObject({ file: join(folder, "shop/templates/web.yaml"), line: 16 });
  expect(await place("elsewhere")).toMatchObject({ file: "<stdin>", line: 11, template: "shop/templates/web.yaml" });
});

test("Kustomize's output is traced to the patch that set a field", async () => {
  const { manifests } = parseManifests(sourceFile("<built>", DEPLOYMENT));
  await traceToBases(manifests, join(folderWith(OVERLAY), "prod"));
  expect(locate(manifests[0]!, POOL)).toMatchObject({ file: expect.stringMatching(/pool.yaml$/), line: 9 });
  expect(locate(manifests[0]!, [])).toMatchObject({ file: expect.stringMatching(/web.yaml$/), line: 1 });
});
