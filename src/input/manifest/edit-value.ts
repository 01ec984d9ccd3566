import type { Path } from "./manifest.js";
import { childOf, isMapping, setKey, startsWith, valueAt } from "./values.js";

export type Edit =
  | { op: "set"; path: Path; value: unknown }
  | { op: "remove"; path: Path }
  | { op: "rename"; path: Path; key: string }
  | { op: "append"; path: Path; value: unknown }
  /** `to` is the field's whole new path, as the object is before the move. */
  | { op: "move"; path: Path; to: Path };

/** What an edit means, as a changed copy of the value. Undefined if it has no meaning there. */
export function editValue(original: unknown, edit: Edit): unknown {
  const root = structuredClone(original);
  return apply(root, edit) ? root : undefined;
}

function apply(root: unknown, edit: Edit): boolean {
  const { path } = edit;
  const current = valueAt(root, path);
  switch (edit.op) {
    case "set":
      return put(root, path, edit.value);
    case "append":
      return put(root, [...path, Array.isArray(current) ? current.length : 0], edit.value);
    case "remove":
      return current === undefined || take(root, path);
    case "rename":
      if (typeof path.at(-1) !== "string" || valueAt(root, path.with(-1, edit.key)) !== undefined) return false;
      return apply(root, { op: "move", path, to: path.with(-1, edit.key) });
    case "move":
      if (current === undefined || valueAt(root, edit.to) != null || startsWith(edit.to, path)) return false;
      return put(root, edit.to, current) && take(root, path);
  }
}

function put(root: unknown, path: Path, value: unknown): boolean {
  let parent = root;
  for (const [depth, step] of path.entries()) {
    const next = path[depth + 1];
    const child = next === undefined ? value : (childOf(parent, step) ?? (typeof next === "number" ? [] : {}));
    if (typeof step === "string" && isMapping(parent)) setKey(parent, step, child);
    else if (typeof step === "number" && Array.isArray(parent) && step <= parent.length) parent[step] = child;
    else return false;
    parent = child;
  }
  return path.length > 0;
}

function take(root: unknown, path: Path): boolean {
  const parent = valueAt(root, path.slice(0, -1));
  const step = path.at(-1);
  if (step === undefined) return false;
  if (Array.isArray(parent)) parent.splice(step as number, 1);
  else if (isMapping(parent)) delete parent[step];
  return true;
}
