// Targets are checked apart, but a cluster that gets an overlay also gets the folders that all overlays share.
import type { Manifest } from "../manifest/manifest.js";
import type { Deployed } from "./expansion.js";
import { manifestId, nameOf, namespaceOf, nodesOf } from "./fields.js";

/** The kinds that a pod needs, by the field that names one. */
const NAMED_BY: Readonly<Record<string, string>> = {
  priorityClassName: "PriorityClass",
  runtimeClassName: "RuntimeClass",
  storageClassName: "StorageClass",
  serviceAccountName: "ServiceAccount",
  claimName: "PersistentVolumeClaim",
  volumeName: "PersistentVolume",
};

/** These hold for every pod of their namespace. */
const OF_NAMESPACE = ["ResourceQuota", "LimitRange"];

const KINDS = new Set(["Namespace", ...OF_NAMESPACE, ...Object.values(NAMED_BY)]);

const manifestsOf = (deployed: readonly Deployed[]): Manifest[] => deployed.flatMap(({ set }) => set?.manifests ?? []);

/** The objects of `others` that the pods of `own` need or must obey, and that `own` does not define. */
export function prerequisitesOf(own: readonly Deployed[], others: readonly Deployed[], namespace: string): Manifest[] {
  const offered = new Map(
    manifestsOf(others)
      .filter(({ object }) => KINDS.has(object.kind))
      .map((it) => [manifestId(it, namespace), it]),
  );
  if (offered.size === 0) return [];
  const needing = manifestsOf(own);
  const count = needing.length;
  for (const manifest of needing) offered.delete(manifestId(manifest, namespace));
  const take = (id: string): void => {
    if (offered.has(id)) needing.push(offered.get(id)!);
    offered.delete(id);
  };
  // The list grows on the way, since a claim needs its class in turn.
  for (const manifest of needing) {
    const home = manifest.object.kind === "Namespace" ? nameOf(manifest) : namespaceOf(manifest, namespace);
    take(`Namespace/${home}`);
    for (const id of offered.keys()) if (OF_NAMESPACE.some((kind) => id.startsWith(`${kind}/${home}/`))) take(id);
    for (const [path, name] of nodesOf(manifest.object.spec)) {
      const field = String(path.at(-1));
      if (typeof name === "string" && Object.hasOwn(NAMED_BY, field))
        for (const scope of ["", `${home}/`]) take(`${NAMED_BY[field]}/${scope}${name}`);
    }
  }
  return needing.slice(count);
}
