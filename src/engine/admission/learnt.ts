// berth runs no webhooks. It learns what they add by comparing live pods with their templates.
import { annotatedSize, injectorSwitches, turnsInjectorOff } from "../../kube/injectors.js";
import { compareText, labelOf, type KubeObject, type Labels } from "../../kube/meta.js";
import { containersOf, type Container, type PodSpec, type PodTemplate } from "../../kube/pod-spec.js";
import type { Toleration } from "../../kube/taints.js";
import { sameValue } from "../../kube/template-identity.js";
import { groupBy } from "../../util/group-by.js";
import type { ObservedNamespace } from "../cluster/observation.js";
import { observedTemplateOf, observedWorkloadOf, workloadOfOwner } from "../cluster/observed-origin.js";
import type { PodShape } from "../cluster/pod-shape.js";
import { isFinished, type Pod } from "../cluster/pod.js";
import type { Draft } from "./draft.js";
import { HARMLESS } from "./sidecars.js";

/** A live pod, and what it has that its template lacks. */
interface Witness {
  pod: Pod;
  workload: string;
  template: PodTemplate;
  containers: { container: Container; list: "containers" | "initContainers" }[];
  nodeSelector: Labels;
  tolerations: Toleration[];
}

/** Pods that an injector has no reason to tell apart, the newest first. */
interface Peers {
  all: Witness[];
  byWorkload: Map<string, Witness[]>;
  /** What every one of them got. */
  shared: Witness;
}

function witnessOf(seen: ObservedNamespace, pod: Pod, template: PodTemplate): Witness {
  const { spec, ownerId, labels } = pod.shape;
  const written = new Set(containersOf(template.spec).map(({ container }) => container.name));
  const isRequested = (key: string): boolean => pod.shape.requests.some(({ name }) => name === key);
  const isAdded = (it: Toleration): boolean =>
    !it.key?.startsWith("node.kubernetes.io/") &&
    !isRequested(it.key ?? "") &&
    !template.spec.tolerations?.some(({ key }) => key === it.key);
  // berth models a RuntimeClass itself, and a queue chooses nodes afresh for each pod.
  const isSteered = spec.runtimeClassName || Object.keys(labels).some((key) => key.startsWith("kueue.x-k8s.io/"));
  const selector = isSteered ? [] : Object.entries(spec.nodeSelector ?? {});
  return {
    pod,
    workload: observedWorkloadOf(seen, ownerId!),
    template,
    containers: containersOf(spec).flatMap(({ container, path: [, list] }) =>
      written.has(container.name) ? [] : { container, list },
    ),
    nodeSelector: Object.fromEntries(
      selector.filter(([key]) => labelOf(template.spec.nodeSelector, key) === undefined),
    ),
    tolerations: isSteered ? [] : (spec.tolerations ?? []).filter(isAdded),
  };
}

/** What all of them got, in the size that the newest without a size of its own got it. */
function sharedBy(witnesses: readonly Witness[]): Witness {
  const isPlain = ({ containers, template }: Witness): boolean =>
    containers.every(({ container }) => !annotatedSize(container.name, template.metadata?.annotations));
  const first = witnesses.find(isPlain) ?? witnesses[0]!;
  return {
    ...first,
    containers: first.containers.filter(({ container: { name } }) =>
      witnesses.every(({ containers }) => containers.some((it) => it.container.name === name)),
    ),
    nodeSelector: Object.fromEntries(
      Object.entries(first.nodeSelector).filter(([key, value]) =>
        witnesses.every(({ pod }) => labelOf(pod.shape.spec.nodeSelector, key) === value),
      ),
    ),
    tolerations: first.tolerations.filter(({ key }) =>
      witnesses.every(({ pod }) => pod.shape.spec.tolerations?.some((it) => it.key === key)),
    ),
  };
}

/** Meshes pass over pods on the host's network. */
function switchesOf(metadata: PodTemplate["metadata"], spec: PodSpec): string[] {
  return [...injectorSwitches(metadata), ...(spec.hostNetwork ? ["podNetwork=off"] : [])];
}

const gotSomething = (it: Witness): boolean =>
  it.containers.length + it.tolerations.length + Object.keys(it.nodeSelector).length > 0;

function peersBySwitches(seen: ObservedNamespace): { namespace: KubeObject | undefined; peers: Map<string, Peers> } {
  const peers = new Map<string, Peers>();
  const mayShow = (pod: Pod): boolean => {
    const template = observedTemplateOf(seen, pod.shape);
    return template !== undefined && gotSomething(witnessOf(seen, pod, template));
  };
  if (!seen.samples.some(mayShow)) return { namespace: seen.namespace, peers };
  const newest = new Map<PodShape, Pod>();
  for (const pod of seen.pods)
    if (!isFinished(pod) && pod.createdAt > (newest.get(pod.shape)?.createdAt ?? -1)) newest.set(pod.shape, pod);
  const witnesses = [...newest.values()].flatMap((pod) => {
    // A controller names its pods after itself. Any other was adopted, and never came from the template.
    const isAdopted = !pod.name.startsWith(pod.shape.owner?.name.slice(0, 40) ?? "");
    const template = isAdopted ? undefined : observedTemplateOf(seen, pod.shape);
    return template ? witnessOf(seen, pod, template) : [];
  });
  if (!witnesses.some(gotSomething)) return { namespace: seen.namespace, peers };
  witnesses.sort((a, b) => b.pod.createdAt - a.pod.createdAt || compareText(a.pod.id, b.pod.id));
  for (const [key, all] of groupBy(witnesses, ({ template }) => switchesOf(template.metadata, template.spec).join()))
    peers.set(key, { all, byWorkload: groupBy(all, ({ workload }) => workload), shared: sharedBy(all) });
  return { namespace: seen.namespace, peers };
}

function addContainers(draft: Draft, { containers, pod }: Witness): void {
  const { spec, annotations, cluster } = draft;
  const taken = [
    ...containersOf(spec).map((it) => it.container),
    ...(cluster.controlPlane.declarations?.sidecars ?? []),
  ];
  for (const { container, list } of containers) {
    const { name, image = name, restartPolicy } = container;
    if (taken.some((it) => it.name === name)) continue;
    const resources = structuredClone(annotatedSize(name, annotations, container.resources) ?? container.resources);
    const ports = container.ports?.map((port) => ({ ...port }));
    spec[list] = [...(spec[list] ?? []), { name, image, restartPolicy, ports, resources, securityContext: HARMLESS }];
    draft.defaulted.push({ path: ["spec", list, spec[list].length - 1], from: pod.id, injected: name });
  }
}

function addPlacement({ spec, defaulted }: Draft, { nodeSelector, tolerations, pod }: Witness): void {
  for (const [key, value] of Object.entries(nodeSelector)) {
    if (labelOf(spec.nodeSelector, key) !== undefined) continue;
    spec.nodeSelector = { ...spec.nodeSelector, [key]: value };
    defaulted.push({ path: ["spec", "nodeSelector", key], from: pod.id });
  }
  for (const toleration of tolerations) {
    if (spec.tolerations?.some((it) => sameValue(it, toleration))) continue;
    spec.tolerations = [...(spec.tolerations ?? []), toleration];
    defaulted.push({ path: ["spec", "tolerations", spec.tolerations.length - 1], from: pod.id });
  }
}

function selectorAnnotations(namespace: KubeObject | undefined): string {
  const entries = Object.entries(namespace?.metadata.annotations ?? {});
  return String(entries.filter(([key]) => /node-selector$|Tolerations$/.test(key)).sort());
}

/**
 * Gives a new pod what its workload's live pods got, or else what all like pods in its namespace got. A change to the
 * namespace's or the template's injection switches ends that.
 */
export function addLearnt(draft: Draft): void {
  const { cluster, namespace, owner, spec } = draft;
  const { namespace: before, peers } = cluster.observed().about(namespace, peersBySwitches);
  if (peers.size === 0) return;
  const switches = switchesOf(draft, spec);
  const exact = peers.get(switches.join());
  const like = exact ?? peers.get("");
  if (!like) return;
  const own = owner && like.byWorkload.get(workloadOfOwner(cluster, namespace, owner));
  const lesson = own ? sharedBy(own) : like.shared;

  const now = cluster.objects.get("Namespace", undefined, namespace);
  const [wasOn, isOn] = [before, now].map((it) => injectorSwitches(it?.metadata)) as [string[], string[]];
  const isTurnedOff = (before && wasOn.some((it) => !isOn.includes(it))) || (!exact && switches.some(turnsInjectorOff));
  if (!isTurnedOff) {
    addContainers(draft, own?.[0] ?? lesson);
    // Pods from before the namespace was labelled lack the mesh's proxy, so later pods outweigh them.
    if (isOn.some((it) => !turnsInjectorOff(it))) addContainers(draft, sinceInjection(like));
  }
  if (!before || selectorAnnotations(before) === selectorAnnotations(now)) addPlacement(draft, lesson);
}

const recent = new WeakMap<Peers, Witness>();

/** What the pods share that were made since the last one that got no container. */
function sinceInjection(peers: Peers): Witness {
  if (!recent.has(peers)) {
    const end = peers.all.findIndex(({ containers }) => containers.length === 0);
    recent.set(peers, sharedBy(end < 0 ? peers.all : peers.all.slice(0, Math.max(1, end))));
  }
  return recent.get(peers)!;
}
