import { InputError } from "../../util/input-error.js";
import { someOf } from "./files.js";
import { Renderers, type RendererOptions } from "./renderers.js";
import { renderRoots } from "./roots.js";
import { nothingFound, type Scan } from "./scan.js";
import type { ClusterView } from "./source.js";
import { setOfTarget, type TargetSet } from "./target-set.js";
import { deployedOf, targetsOf } from "./targets.js";

export interface ReadOptions extends RendererOptions {
  cluster?: ClusterView;
  namespace?: string | undefined;
  /** A git ref. Each target then also has what the merge base gives. */
  base?: string | undefined;
  /** Keeps what was rendered, for a caller that reads the same files again. */
  renderers?: Renderers;
}

const NO_CLUSTER: ClusterView = { version: undefined, apiVersions: [], objects: undefined };

/** Renders all that a scan deploys, and sorts it into targets. */
export async function readTargets(scan: Scan, options: ReadOptions = {}): Promise<TargetSet[]> {
  const { cluster = NO_CLUSTER, namespace = "default", renderers = new Renderers(options), base } = options;
  const shared = { cluster, namespace, renderers };
  try {
    const rendering = renderRoots(scan, shared);
    const compared =
      base === undefined ? undefined : await (await import("./change.js")).compareWith(base, scan, rendering, shared);
    const { roots, notes } = await rendering;
    if (!compared) await Promise.all(roots.map(({ expansion }) => expansion.finish()));
    const { targets, others } = targetsOf(roots, scan, cluster, namespace);
    if (others.length > 0)
      notes.push(`left out ${someOf(others)}: the cluster's own objects show that it runs another folder`);

    const results = targets.map((target): TargetSet => {
      const set = setOfTarget(target, cluster, namespace);
      // An Application and what it deploys may be in different targets.
      const rendered = deployedOf(target.roots).map(({ id }) => id);
      const plain = {
        name: target.name,
        destination: target.destination,
        set: { ...set, rendered, notes: [...notes, ...set.notes] },
      };
      return compared ? compared(plain, target) : plain;
    });
    const isEmpty = ({ set, change }: TargetSet): boolean =>
      set.manifests.length === 0 && !set.unchecked?.length && !change?.before.manifests.length && !change?.units;
    if (!results.every(isEmpty)) return results;
    if (scan.requested.length > 0)
      throw new InputError("it gives no Kubernetes objects", { file: scan.requested[0]!.it.given! });
    const all = deployedOf(roots);
    throw nothingFound(
      scan,
      all.reduce((sum, { set }) => sum + (set?.skipped ?? 0), 0),
    );
  } finally {
    renderers.close();
  }
}
