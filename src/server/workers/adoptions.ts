import type { Change, Cluster } from "../../engine/cluster/cluster.js";
import { ADOPTING_KINDS, adoption } from "../../engine/controllers/revisions.js";
import { parseId } from "../../kube/meta.js";
import { idOfChange } from "./cluster-copy.js";

/**
 * Ties a watched cluster's workloads to their pods, as loading a snapshot does. The ties hold only for the pods of one
 * moment, so they are applied for one job, and worked out again in each namespace where something has changed.
 */
export class Adoptions {
  private readonly byNamespace = new Map<string, Change[]>();
  private readonly changed = new Set<string>();

  note(change: Change): void {
    const { namespace } = parseId(idOfChange(change));
    if (namespace !== undefined) this.changed.add(namespace);
  }

  /** Call it within a trial. */
  applyTo(cluster: Cluster): void {
    for (const namespace of this.changed) this.byNamespace.delete(namespace);
    for (const changes of this.byNamespace.values()) for (const change of changes) cluster.apply(change);
    for (const namespace of this.changed) {
      const applied: Change[] = [];
      for (const workload of ADOPTING_KINDS.flatMap((kind) => cluster.objects.list(kind, namespace)))
        for (const change of adoption(cluster, workload, "snapshot")) {
          cluster.apply(change);
          applied.push(change);
        }
      if (applied.length > 0) this.byNamespace.set(namespace, applied);
    }
    this.changed.clear();
  }
}
