import { canonical, isAddress } from "../../analysis/network/addresses.js";
import { podsByAddress } from "../../analysis/network/endpoints.js";
import type { Client } from "../../analysis/network/question.js";
import { podsOfWorkload } from "../../engine/cluster/ownership.js";
import { isActive } from "../../engine/cluster/pod.js";
import { nextPod } from "../../engine/controllers/create-pod.js";
import { findWorkload } from "../../engine/controllers/workload.js";
import { listTargets } from "../../engine/controllers/list-workloads.js";
import { kindInfo, kindNamed } from "../../kube/kinds.js";
import { compareText, idOf, parseId } from "../../kube/meta.js";
import { UsageError } from "../../util/usage-error.js";
import { makesPods, templatePathOf } from "../../kube/workloads.js";
import type { SessionState } from "../state.js";
import { resolveTarget } from "./targets.js";

/** The kind that `svc/web` or `Service/shop/web` names. */
export function kindOfTarget(target: string): string {
  const word = target.slice(0, target.indexOf("/"));
  return kindNamed(word)?.kind ?? word;
}

/** The id of the object, pod or workload that the user names. A manifest counts even if it was refused. */
export function resolveId({ cluster, submitted = [], scope }: SessionState, target: string, kind?: string): string {
  const manifests = new Set(submitted.map(({ id }) => id));
  if (cluster.objects.withId(target) ?? cluster.pods.get(target)) return target;
  const existing =
    kind && !templatePathOf(kind) && kindInfo(kind)
      ? cluster.objects.list(kind).map(idOf)
      : [...cluster.pods.all(), ...listTargets(cluster)].map(({ id }) => id);
  const known = [...existing, ...(kind ? manifests : [])];
  const named = kind ? kind + target.slice(target.indexOf("/")) : target;
  return resolveTarget(
    named,
    known,
    scope.namespace,
    (id) => scope.all || manifests.has(id) || Boolean(cluster.pods.get(id)?.simulated),
  );
}

/** The id of the workload or pod that a bare name stands for. A Service of that name in the namespace comes first. */
export function workloadNamed({ cluster, submitted = [], scope }: SessionState, name: string): string | undefined {
  if (!/^[a-z\d-]+$/.test(name) || cluster.objects.get("Service", scope.namespace, name)) return undefined;
  const manifests = submitted.filter(({ object }) => makesPods(object)).map(({ id }) => id);
  const isAnywhere = (id: string): boolean => scope.all || manifests.includes(id);
  const known = [...manifests, ...[...listTargets(cluster), ...cluster.pods.all()].map(({ id }) => id)].filter(
    (id) => id.endsWith(`/${name}`) && (isAnywhere(id) || parseId(id).namespace === scope.namespace),
  );
  return known.length > 0 ? resolveTarget(name, known, scope.namespace, isAnywhere) : undefined;
}

/** A workload without pods, such as a CronJob between runs, stands in with the pod that it would make. */
export function resolveClient(state: SessionState, from: string): Client {
  const { cluster } = state;
  if (isAddress(from)) {
    const address = canonical(from);
    const pod = podsByAddress(cluster).get(address);
    if (pod) return { id: pod.id, pods: [pod], address };
    const node = cluster.nodes.find(({ object }) =>
      object.status?.addresses?.some((it) => canonical(it.address) === address),
    );
    return { id: address, pods: [], address, node: node?.name };
  }
  if (/^[\d.]+(\/\d+)?$|:/.test(from))
    throw new UsageError(`--from takes one address, a pod or a workload, and ${from} is none`);
  const id = resolveId(state, from, from.includes("/") ? kindOfTarget(from) : undefined);
  const workload = findWorkload(cluster, id);
  const all = podsOfWorkload(cluster, id).sort((a, b) => compareText(a.name, b.name));
  const placed = all.filter((pod) => isActive(pod) && pod.nodeName !== undefined);
  const standIn = placed.length === 0 && workload ? nextPod(cluster, workload, { quotas: false }).pod : undefined;
  if (placed.length > 0 || standIn) return { id, pods: standIn ? [standIn] : placed };
  throw new UsageError(`${from} makes no pod that could be a client; --from takes a pod, a workload or an address`);
}

/** `web.shop:8080`, or a URL. */
export function parseHost(target: string): { host: string; port: string | undefined } {
  if (isAddress(target)) return { host: canonical(target), port: undefined };
  const [, scheme, bracketed, name, port] =
    /^(?:([a-z][\w+.-]*):\/\/(?:[^/@]*@)?)?(?:\[([\da-f:.]+)\]|([\w-]+(?:\.[\w-]+)*\.?))(?::(\d+))?(?:[/?#].*)?$/i.exec(
      target,
    ) ?? [];
  const host = bracketed ? canonical(bracketed) : name?.toLowerCase();
  if (!host || host.length > 254)
    throw new UsageError(`cannot trace "${target}"; write it like pod/web-0, svc/web, ingress/shop or web.shop:8080`);
  return { host, port: port ?? { http: "80", https: "443" }[scheme?.toLowerCase() ?? ""] };
}

/** `8080`, `http` or `53/UDP`. */
export function parsePort(text: string | number | undefined): {
  port: string | undefined;
  protocol: string | undefined;
} {
  if (text === undefined) return { port: undefined, protocol: undefined };
  const [, port, protocol] = /^([a-z\d][a-z\d-]*)(?:\/(tcp|udp|sctp))?$/i.exec(String(text)) ?? [];
  const number = /^\d+$/.test(port ?? "") ? Number(port) : undefined;
  if (!port || number === 0 || (number ?? 0) > 65_535)
    throw new UsageError(`"${text}" is not a port; write a number from 1 to 65535, a name, or one like 53/UDP`);
  return { port: number?.toString() ?? port, protocol: protocol?.toUpperCase() };
}
