// A dump of a cluster is often committed beside the manifests, and nobody applies it.
import { dirname } from "node:path";
import type { PlainObject } from "../manifest/manifest.js";
import { listAt, textAt } from "./fields.js";
import { optional } from "./render-error.js";
import { isWithin, type Found } from "./repository.js";

/** Only a kubelet reports on a node, and only a controller makes a pod that has an owner. */
function isRunning(object: PlainObject): boolean {
  if (object.kind === "Node") return listAt(object, "status", "conditions").length > 0;
  const isOwned = listAt(object, "metadata", "ownerReferences").length > 0;
  return object.kind === "Pod" && isOwned && textAt(object, "status", "phase") !== undefined;
}

const MAY_BE_RUNNING = /\b(conditions|ownerReferences)"?:/;
const MAY_BE_NODE_OR_POD = /\bkind"?: *"?(Node|Pod)(List)?\b/;
const MAY_BE_LIST = /\bkind"?: *"?\w*List\b/;

function objectsIn({ it, repository }: Found<string>, ...signs: RegExp[]): PlainObject[] {
  const read = (): PlainObject[] => {
    const { text } = repository.file(it);
    return signs.every((sign) => sign.test(text)) ? repository.parse(it).manifests.map(({ object }) => object) : [];
  };
  return optional(read) ?? [];
}

/**
 * The files that hold running nodes or pods. Where such a file has one kind, the dump goes on in the lists that the
 * server gave at or below its folder. Any other export stays a manifest, since people do apply those.
 */
export function dumpsAmong(files: readonly Found<string>[]): Found<string>[] {
  const sure = files.filter((file) => objectsIn(file, MAY_BE_NODE_OR_POD, MAY_BE_RUNNING).some(isRunning));
  const split = sure.filter((file) => new Set(objectsIn(file).map(({ kind }) => kind)).size === 1);
  const isPart = (file: Found<string>): boolean => {
    const objects = split.some(({ it }) => isWithin(dirname(it), file.it)) ? objectsIn(file, MAY_BE_LIST) : [];
    return objects.length > 0 && objects.every((it) => textAt(it, "metadata", "uid"));
  };
  return files.filter((file) => sure.includes(file) || isPart(file));
}
