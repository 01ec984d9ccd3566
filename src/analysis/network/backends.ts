import type { Cluster } from "../../engine/cluster/cluster.js";
import { workloadIdOf } from "../../engine/cluster/ownership.js";
import { isFinished } from "../../engine/cluster/pod.js";
import { isSketch } from "../../engine/controllers/operators/stand-in.js";
import { workloadOf } from "../../engine/controllers/workload.js";
import { idOf, parseId, type KubeObject, type Labels } from "../../kube/meta.js";
import { selects, type Selector } from "../../kube/selector.js";
import { WORKLOAD_KINDS } from "../../kube/workload-kinds/index.js";
import { groupBy } from "../../util/group-by.js";
import { likelyBackend, type Backend } from "./likely-backend.js";

// Comparing every selector with every workload is quadratic. Past this many, only workloads of the same name are tried.
const MOST_COMPARISONS = 100_000;

/** A quick test of whether `Backends` would find a match. */
export function hasPods({ pods }: Cluster, namespace: string, selector: Selector): boolean {
  return pods
    .shapesMatching(namespace, selector)
    .some((shape) => pods.groupOf(shape)!.active > 0 || pods.firstOf(shape, (pod) => !isFinished(pod)));
}

/** What makes pods in a namespace. Templates count beside pods, since a workload may be scaled to zero or refused. */
export class Backends {
  readonly all: Backend[];
  private readonly byLabel: Map<string, { backend: Backend }[]>;

  /** Those whose real pods have more labels than berth knows. */
  private readonly sketches: Backend[];
  private byName: Map<string, Backend[]> | undefined;
  private comparisons = 0;

  /** @param refused Workloads that were meant to be in the cluster, and are not. */
  constructor(cluster: Cluster, namespace: string, refused: readonly KubeObject[] = []) {
    const templates = [...WORKLOAD_KINDS.flatMap((kind) => cluster.objects.list(kind, namespace)), ...refused]
      .filter(({ kind }) => WORKLOAD_KINDS.includes(kind))
      .filter(({ metadata }) => !metadata.ownerReferences?.some?.((it) => WORKLOAD_KINDS.includes(it.kind)))
      .map((object) => ({ id: idOf(object), labels: workloadOf(object).template?.metadata?.labels ?? {} }));
    const pods = cluster.pods.shapesMatching(namespace, []).flatMap((shape) => {
      const pod = cluster.pods.ofShape(shape).find((it) => !isFinished(it));
      return pod ? [{ id: workloadIdOf(cluster, pod), labels: shape.labels, isSketch: isSketch(cluster, shape) }] : [];
    });
    this.sketches = pods.filter((it) => it.isSketch);
    this.all = [...templates, ...pods];
    const entries = this.all.flatMap((backend) =>
      Object.entries(backend.labels).map(([key, value]) => ({ label: `${key}=${value}`, backend })),
    );
    this.byLabel = groupBy(entries, ({ label }) => label);
  }

  matching(selector: Selector): Backend[] {
    const [narrowest] = (selector ?? [])
      .filter(({ operator, values }) => operator === "In" && values?.length === 1)
      .map(({ key, values }) => this.byLabel.get(`${key}=${values![0]}`) ?? [])
      .sort((a, b) => a.length - b.length);
    const sure = (narrowest?.map(({ backend }) => backend) ?? this.all).filter(({ labels }) =>
      selects(selector, labels),
    );
    const mayMatch = ({ labels }: Backend): boolean => {
      const known = (selector ?? []).filter(({ key }) => Object.hasOwn(labels, key));
      return known.length > 0 && selects(known, labels);
    };
    return sure.length > 0 ? sure : this.sketches.filter(mayMatch);
  }

  /** The workload that an object of this name was probably meant for, when its selector matches nothing. */
  likely(name: string, selector: Labels): ReturnType<typeof likelyBackend> {
    const affordable = this.comparisons < MOST_COMPARISONS;
    this.comparisons += this.all.length;
    if (affordable) return likelyBackend(name, selector, this.all);
    this.byName ??= groupBy(this.all, ({ id }) => parseId(id).name);
    const found = likelyBackend(name, selector, this.byName.get(name) ?? []);
    return found && { ...found, repair: found.repair && { ...found.repair, safe: false } };
  }
}
