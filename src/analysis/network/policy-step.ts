import type { Cluster } from "../../engine/cluster/cluster.js";
import { idOf } from "../../kube/meta.js";
import { displayId, listOf } from "../wording.js";
import { vendorPolicies } from "./enforcement.js";
import { judge, peersOf, type Direction, type Doubt, type Flow, type Ruling } from "./policy.js";
import { nearestMiss, policyNames, ruleFact } from "./policy-wording.js";
import type { Question } from "./question.js";
import { notCaptured, step, type Hop } from "./step.js";

const COMPONENT = "the NetworkPolicies, and the network plugin that enforces them";
const NOT_JUDGED = "NetworkPolicies were not judged: the input has none, so add them to it and pass --from";

function doubtStep(ruling: Ruling, flow: Flow, direction: Direction): Hop {
  const other = (direction === "ingress" ? flow.from : flow.to) ?? flow.to;
  const onHost = [flow.from, flow.to].find((it) => it?.isNode || it?.shape?.spec.hostNetwork);
  const reasons: Record<Doubt, string> = {
    "host-network": `${onHost?.name} uses its node's network, where the effect of a policy depends on the plugin`,
    namespace: `the labels of namespace ${other.shape?.namespace} would decide, and the input lacks it`,
    address: other.shape
      ? `an ipBlock would decide, and ${other.name} has no IP yet`
      : "an ipBlock would decide, and the node replaces the client's address with its own",
  };
  return step(direction, "unknown", reasons[ruling.doubt!], {
    facts: [ruling.by ? ruleFact(ruling.by, direction) : `isolated by ${policyNames(ruling.isolating)}`],
    missing: ruling.doubt === "namespace" ? ["Namespace"] : undefined,
  });
}

function deniedStep(cluster: Cluster, ruling: Ruling, flow: Flow, direction: Direction, servicePort?: number): Hop {
  const { from, to, port, protocol } = flow;
  const { isolating } = ruling;
  const own = direction === "ingress" ? to : from!;
  const summary =
    direction === "egress"
      ? `no policy lets ${own.name} out to ${to.name} on ${port}/${protocol}`
      : `no policy lets ${from?.name ?? "any client"} in to ${to.name} on ${port}/${protocol}`;
  const isolated = {
    text: `${own.name} is isolated by ${policyNames(isolating)}${ruling.rules.length > 0 ? "" : `, with no ${direction} rule`}`,
    object: idOf(isolating[0]!),
    path: ["spec", "podSelector"],
  };
  const facts = [isolated, ...nearestMiss(cluster, ruling, flow, direction, servicePort)];
  return step(direction, "failed", summary, { facts, component: COMPONENT });
}

/** Judges the ingress or the egress policies of one connection, and notes what makes the verdict uncertain. */
export function policyStep(question: Question, flow: Flow, direction: Direction, servicePort?: number): Hop {
  const { cluster } = question;
  const [own, other] = direction === "ingress" ? [flow.to, flow.from] : [flow.from, flow.to];
  if (!own) return step(direction, "skipped", "no client was named; pass --from");
  if (!own.shape) return step(direction, "skipped", `${own.name} is no pod, so no policy applies to it`);
  const ruling = judge(cluster, flow, direction);
  const { outcome, by } = ruling;
  const { namespace } = own.shape;
  const vendors = vendorPolicies(cluster, namespace).map((it) => displayId(idOf(it), namespace));
  if (vendors.length > 0) {
    const alone = outcome === "denied" ? "deny it" : outcome === "unknown" ? "do not settle it" : "allow it";
    return step(direction, "unknown", `${listOf(vendors)} may decide, and berth reads only NetworkPolicy`, {
      facts: [`the NetworkPolicies alone ${alone}`],
    });
  }
  if (outcome === "unknown") return doubtStep(ruling, flow, direction);
  if (outcome === "denied") return deniedStep(cluster, ruling, flow, direction, servicePort);
  if (outcome === "open") {
    if (question.knows("NetworkPolicy")) return step(direction, "ok", `no policy restricts ${own.name}`);
    // Without a client, the question is only whether the way leads to ready pods.
    return question.client
      ? notCaptured(direction, "NetworkPolicy", `whether one restricts ${own.name}`)
      : step(direction, "skipped", NOT_JUDGED, { missing: ["NetworkPolicy"] });
  }
  const admitting = ruling.rules.filter(({ ports }) => ports);
  if (!other && admitting.every(({ rule }) => peersOf(rule, direction).length > 0)) {
    return step(direction, "ok", "only some clients are let in; pass --from to judge one", {
      facts: admitting.map((match) => ruleFact(match, direction)),
    });
  }
  const match = other ? by! : admitting.find(({ rule }) => peersOf(rule, direction).length === 0)!;
  const peers = peersOf(match.rule, direction);
  const byAddress = other?.shape && peers.length > 0 && peers.every((peer) => peer?.ipBlock);
  return step(direction, "ok", `${policyNames([match.policy])} allows it`, {
    facts: [ruleFact(match, direction), byAddress && "some plugins, such as Cilium, never match a pod by an ipBlock"],
  });
}
