// Why `kubectl apply` fails to patch an object, however valid the result would be. See strategicpatch in apimachinery.
import { hasDeployer, isServerSide, lastAppliedOf, mergeKeysOf } from "../../kube/apply-merge.js";
import { valueAt, type KubeObject, type Path } from "../../kube/meta.js";
import { isFields } from "../../kube/redaction/allow-list.js";
import { isComplete } from "../../kube/redaction/withheld.js";
import type { Problem } from "./problem.js";

/** A patch to an item of these lists names the fields that stay, in `$retainKeys`. */
const RETAINS_KEYS = ["volumes", "resourceClaims"];

const HAS_KEYED_LISTS = /^(apps\/|batch\/)?v1$/;

const itemsOf = (list: unknown): unknown[] => (Array.isArray(list) ? list : []);
const twinOf = (item: unknown, list: unknown, key: string): unknown =>
  itemsOf(list).find((other) => valueAt(other, [key]) === valueAt(item, [key]));
const specOf = (object: KubeObject): unknown => valueAt(object, ["spec"]);
const fault = (path: Path, message: string): Problem[] => [{ by: "kubectl", path, message }];

class Patch {
  constructor(private readonly root: KubeObject) {}

  /** The field by which kubectl matches the items of a list. Undefined if it replaces the list whole. */
  private keyOf(field: string, value: unknown): string | undefined {
    const keys = Array.isArray(value) ? mergeKeysOf(field, this.root) : undefined;
    return keys && field === "ports" && this.root.kind === "Service" ? "port" : keys?.[0];
  }

  /** Whether the patch removes something: anything at all, or with `fromList` something within a list that merges. */
  private removes(before: unknown, wanted: unknown, fromList: boolean): boolean {
    if (!isFields(before) || !isFields(wanted)) return false;
    return Object.entries(before).some(([field, old]) => {
      const now = wanted[field];
      if (now === undefined) return !fromList;
      const key = this.keyOf(field, now);
      if (!key) return this.removes(old, now, fromList);
      return itemsOf(old).some((it) => !twinOf(it, now, key) || this.removes(it, twinOf(it, now, key), false));
    });
  }

  faults(before: unknown, wanted: unknown, live: unknown, above: Path): Problem[] {
    if (!isFields(wanted) || (!isFields(before) && !isFields(live))) return [];
    return Object.entries(wanted).flatMap(([field, now]) => {
      const [old, stored, path] = [valueAt(before, [field]), valueAt(live, [field]), [...above, field]];
      const key = this.keyOf(field, now);
      if (!key) return this.faults(old, now, stored, path);
      const [items, earlier] = [itemsOf(now), [...itemsOf(old), ...itemsOf(stored)]];
      const lacksKey = (item: unknown): boolean => valueAt(item, [key]) === undefined;
      if (earlier.some(lacksKey))
        return fault(path, `kubectl cannot patch ${field}, since an item that was applied earlier has no ${key}`);
      return items.flatMap((item, index) => {
        const at = [...path, index];
        if (lacksKey(item))
          return earlier.length > 0 ? fault(at, `kubectl cannot patch ${field}, since this item has no ${key}`) : [];
        const [oldItem, storedItem] = [twinOf(item, old, key), twinOf(item, stored, key)];
        // The server adds an item that it lacks as it stands in the patch, and takes the directives for unknown fields.
        if (!storedItem && this.removes(oldItem, item, !RETAINS_KEYS.includes(field)))
          return fault(at, `kubectl cannot remove a field from an item of ${field} that the live object lacks`);
        return this.faults(oldItem, item, storedItem, at);
      });
    });
  }
}

/** Only a whole live object with kubectl's own record shows what the patch will be. */
export function patchFaults(live: KubeObject, manifest: KubeObject): Problem[] {
  if (!HAS_KEYED_LISTS.test(live.apiVersion) || !isComplete(live) || isServerSide(live) || hasDeployer(live)) return [];
  const before = lastAppliedOf(live);
  return before ? new Patch(live).faults(specOf(before), specOf(manifest), specOf(live), ["spec"]) : [];
}
