import type { Change } from "../../engine/cluster/cluster.js";
import type { Pod } from "../../engine/cluster/pod.js";
import type { ControlPlaneConfig } from "../../kube/control-plane-config.js";
import type { KubeObject } from "../../kube/meta.js";
import type { WatchStore } from "../../session/watch/cluster-watch.js";
import { changesIn, copyWith, idOfChange, pack, portable, type ClusterCopy, type Packed } from "./cluster-copy.js";

/** More would compress better, but each change to an object unpacks the page that holds it. */
const PAGE_SIZE = 32;

type Put = Extract<Change, { type: "put" | "put-pod" }>;

const byId = (changes: Change[]): Map<string, Put> => new Map(changes.map((it) => [idOfChange(it), it as Put]));

/** A watched cluster for a process that only hands it to others. It is kept compressed, in pages. */
export class PackedCluster implements WatchStore {
  readonly counts = { nodes: 0, pods: 0 };
  private readonly pages = new Set<Packed>();
  private readonly pageOf = new Map<string, Packed>();
  /** What came too recently to have filled a page. */
  private readonly recent = new Map<string, Put>();
  /** Neighbours tend to change together, as the pods of a rollout do. */
  private lastRead: { page: Packed; contents: Map<string, Put> } | undefined;

  constructor(
    public controlPlane: ControlPlaneConfig,
    readonly capturedKinds: ReadonlySet<string>,
  ) {}

  withId(id: string): Pod | KubeObject | undefined {
    const page = this.pageOf.get(id);
    if (page && page !== this.lastRead?.page) this.lastRead = { page, contents: byId(changesIn(page)) };
    const put = (page ? this.lastRead!.contents : this.recent).get(id);
    return put?.type === "put-pod" ? put.pod : put?.object;
  }

  apply(change: Change): Change {
    const id = idOfChange(change);
    if (this.recent.delete(id) || this.dropPacked(id)) this.count(id, -1);
    if (change.type === "put" || change.type === "put-pod") {
      this.keep(id, change);
      this.count(id, 1);
    }
    return change;
  }

  rebuild(controlPlane = this.controlPlane): void {
    this.controlPlane = controlPlane;
  }

  /** Later changes leave it as it is. */
  copy(): ClusterCopy {
    const pages = [...this.pages].map(({ bytes, outdated }) => ({ bytes, outdated: [...outdated] }));
    return copyWith(this.controlPlane, this.capturedKinds, [...pages, portable([...this.recent.values()])]);
  }

  private count(id: string, delta: 1 | -1): void {
    if (id.startsWith("Pod/")) this.counts.pods += delta;
    else if (id.startsWith("Node/")) this.counts.nodes += delta;
  }

  private keep(id: string, put: Put): void {
    if (this.recent.set(id, put).size < PAGE_SIZE) return;
    const page = pack(portable([...this.recent.values()]));
    this.pages.add(page);
    for (const each of this.recent.keys()) this.pageOf.set(each, page);
    this.recent.clear();
  }

  /** A page that is half outdated is broken up, so memory follows the cluster's size and not its age. */
  private dropPacked(id: string): boolean {
    const page = this.pageOf.get(id);
    if (!page) return false;
    this.pageOf.delete(id);
    if (page.outdated.push(id) < PAGE_SIZE / 2) return true;
    this.pages.delete(page);
    for (const [each, put] of byId(changesIn(page))) {
      this.pageOf.delete(each);
      this.keep(each, put);
    }
    return true;
  }
}
