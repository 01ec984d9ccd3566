import { MAX_ALIAS_VALUES, MAX_DEPTH, TOO_DEEP } from "./limits.js";
import type { Path } from "./manifest.js";
import { mergeSources, resolveAlias, SyntaxFault, type MapNode, type TreeNode } from "./tree.js";
import { setKey, type Mapping } from "./values.js";

export interface Duplicate {
  path: Path;
  /** The offset of the key that loses. */
  earlier: number;
}

/** Shared by the documents of one file, so that many small expansions cannot add up to a huge one. */
export interface AliasBudget {
  used: number;
}

/** The value that kubectl would send. Aliases become copies, so no two places share an object. */
export function treeValue(root: TreeNode, duplicates: Duplicate[] = [], budget: AliasBudget = { used: 0 }): unknown {
  const path: (string | number)[] = [];
  let alias: TreeNode | undefined;

  function child(step: string | number, node: TreeNode): unknown {
    if (path.push(step) > MAX_DEPTH) throw new SyntaxFault(TOO_DEEP, node.start);
    const result = value(node);
    path.pop();
    return result;
  }

  function value(node: TreeNode): unknown {
    // A long text costs as much as many short values do.
    if (alias) budget.used += node.type === "scalar" ? 1 + ((node.end - node.start) >> 7) : 1;
    if (alias && budget.used > MAX_ALIAS_VALUES) {
      throw new SyntaxFault(`aliases expand past the limit of ${MAX_ALIAS_VALUES} values`, alias.start);
    }
    if (node.type === "map") return mapping(node);
    if (node.type === "list") return node.entries.map((entry, index) => child(index, entry.value));
    if (node.type === "alias") {
      const outer = alias;
      alias ??= node;
      const result = value(node.target);
      alias = outer;
      return result;
    }
    if (typeof node.value === "number" && !Number.isFinite(node.value)) {
      throw new SyntaxFault("Kubernetes has no infinite or undefined numbers: quote this value", node.start);
    }
    return node.value;
  }

  function mapping(node: MapNode): Mapping {
    const result: Mapping = {};
    const seen = new Map<string, number>();
    for (const pair of node.entries) {
      if (!pair.merge) {
        const earlier = seen.get(pair.key);
        if (earlier !== undefined && !alias) duplicates.push({ path: [...path, pair.key], earlier });
        seen.set(pair.key, pair.start);
        setKey(result, pair.key, child(pair.key, pair.value));
        continue;
      }
      // Unlike the YAML standard, kubectl lets a merge overwrite the keys above it.
      for (const source of mergeSources(pair).reverse()) {
        if (resolveAlias(source).type !== "map") {
          throw new SyntaxFault('"<<" merges a mapping or a list of mappings, and this is neither', source.start);
        }
        for (const [key, merged] of Object.entries(value(source) as Mapping)) setKey(result, key, merged);
      }
    }
    return result;
  }

  return value(root);
}
