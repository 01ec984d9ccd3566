import type { NodeState } from "../../../engine/cluster/node-state.js";
import { workloadIdOf } from "../../../engine/cluster/ownership.js";
import { valueAt, type Path } from "../../../kube/meta.js";
import { amountOf, formatAmount, milliOf, type Quantity } from "../../../kube/quantity.js";
import { isExtended, resourceIndex } from "../../../kube/resources.js";
import type { CompiledPod } from "../../../engine/scheduler/compiled-pod.js";
import type { Repair } from "../../repair.js";
import { countOf, displayId, listOf, namesOf, namesWith, plural } from "../../wording.js";
import { groupBy } from "../../../util/group-by.js";
import { stoppedOnlyBy, type Blocked, type Cause, type Evidence } from "../cause.js";
import { keyLikeness, trustIn } from "../near-miss.js";
import { requestOrigins, sourceOf, writtenPath } from "./request-origins.js";
import { intendedQuantity } from "./units.js";
import { nodesOfRows } from "../matrix.js";
import { traitsOf } from "../../../kube/workload-kinds/index.js";

interface Shortage {
  name: string;
  amount: number;
  wanted: string;
  path: Path | undefined;
}

type Account = Pick<Cause, "evidence" | "notes" | "repairs">;

/** The workloads that take most of a resource on a node. */
function holdersOf({ cluster, pod }: CompiledPod, node: NodeState, name: string): string[] {
  const shares = [...groupBy(node.pods, (other) => workloadIdOf(cluster, other))].map(([id, pods]) => {
    const requests = pods.flatMap(({ shape }) => shape.requests.filter((request) => request.name === name));
    return { id, amount: name === "pods" ? pods.length : requests.reduce((sum, { amount }) => sum + amount, 0) };
  });
  return shares
    .filter(({ amount }) => amount > 0)
    .sort((a, b) => b.amount - a.amount)
    .map(({ id, amount }) => `${formatAmount(name, amount)} by ${displayId(id, pod.shape.namespace)}`);
}

function absent({ compiled, defaulted }: Blocked, nodes: readonly NodeState[], { name, path }: Shortage): Account {
  const offered = new Set(nodes.flatMap(({ object }) => Object.keys(object.status?.allocatable ?? {})));
  const alike = [...offered].filter(
    (other) => keyLikeness(name, other) ?? (isExtended(name) && other.startsWith(`${name.split("/")[0]}/`)),
  );
  const holdersOfKey = (key: string): NodeState[] =>
    nodes.filter(({ object }) => key in (object.status?.allocatable ?? {}));
  const resources = path?.slice(0, -2) ?? [];
  const fields = ["requests", "limits"].map((side) => [...resources, side, name]);
  const isWritten = (field: Path): boolean =>
    valueAt(compiled.pod.shape, field) !== undefined && !sourceOf(defaulted, field);
  return {
    evidence: [
      { label: "no such node has", text: `any ${name} allocatable` },
      ...alike.slice(0, 3).map((key) => ({ label: namesWith(holdersOfKey(key)), text: key })),
    ],
    notes: isExtended(name) && alike.length === 0 ? ["a node lists it only while its device plugin runs there"] : [],
    repairs: alike.map((key) => ({
      description: `ask for ${key}`,
      ...trustIn({ likeness: keyLikeness(name, key), written: name, actual: key }, alike.length === 1),
      edits: fields.filter(isWritten).map((field) => ({ op: "rename", path: field, key })),
    })),
  };
}

/** Corrects a mistyped unit, or lowers a defaulted request. A request that the author chose is left alone. */
function lowerRequest(blocked: Blocked, { name, path }: Shortage): Repair[] {
  if (!path || (name !== "cpu" && name !== "memory")) return [];
  const written = valueAt(blocked.compiled.pod.shape, path) as Quantity | undefined;
  const from = sourceOf(blocked.defaulted, path);
  const meant = written === undefined || (from && from !== "limit") ? undefined : intendedQuantity(name, written);
  if (meant) {
    const edits: Repair["edits"] = [{ op: "set", path: writtenPath(blocked.defaulted, path), value: meant }];
    return [{ description: `write ${meant}`, safe: false, edits }];
  }
  const own = amountOf(name, milliOf(written));
  // Try a half, a quarter and an eighth. The first that places every replica is offered.
  return (from ? [2, 4, 8] : [])
    .map((divisor) => formatAmount(name, Math.floor(own / divisor)))
    .map((value) => ({ description: `request ${value} ${name}`, safe: false, edits: [{ op: "set", path, value }] }));
}

function tooSmall(blocked: Blocked, nodes: readonly NodeState[], shortage: Shortage): Account {
  const { name, amount } = shortage;
  const sizeOf = (node: NodeState): number => node.allocatable[resourceIndex(name)] ?? 0;
  const most = nodes.reduce((max, node) => Math.max(max, sizeOf(node)), 0);
  if (most === 0) return absent(blocked, nodes, shortage);
  const largest = nodes.filter((node) => sizeOf(node) === most);
  const capacity = amountOf(name, milliOf(largest[0]!.object.status?.capacity?.[name]));
  return {
    evidence: [
      { label: "the largest has", text: `${formatAmount(name, most)} ${name} allocatable, on ${namesOf(largest, 2)}` },
    ],
    notes:
      capacity >= amount && most < amount
        ? [`its capacity is ${formatAmount(name, capacity)}, but the rest is reserved for the system`]
        : [],
    repairs: lowerRequest(blocked, shortage),
  };
}

function tooFull(blocked: Blocked, nodes: readonly NodeState[], shortage: Shortage): Account {
  const { name, amount } = shortage;
  const index = resourceIndex(name);
  const room = nodes.map((node) => Math.max(0, node.free(index) - (name === "pods" ? node.podCount : 0)));
  const most = room.reduce((a, b) => Math.max(a, b), 0);
  const total = room.reduce((a, b) => a + b, 0);
  const node = nodes[room.indexOf(most)]!;
  // The sentence states one size, so it names only the nodes of that size.
  const roomiest = nodes.filter((it, at) => room[at] === most && it.allocatable[index] === node.allocatable[index]);
  const size = formatAmount(name, node.allocatable[index] ?? 0);
  const evidence: Evidence =
    name === "pods"
      ? {
          label: "too many pods:",
          text: `${namesWith(roomiest, "is", "are")} at the limit of ${size} allocatable pods`,
        }
      : {
          label: "the most free is",
          text: `${formatAmount(name, most)} ${name} of ${size}, on ${namesOf(roomiest, 2)}`,
        };
  const holders = holdersOf(blocked.compiled, node, name);
  const spread = plural(room.filter(Boolean).length, "node");
  return {
    evidence: [evidence],
    notes: [
      ...(most < amount && total >= amount
        ? [`fragmentation: ${formatAmount(name, total)} ${name} is free in all, but spread over ${spread}`]
        : []),
      ...(holders.length > 0 ? [`requested on ${node.name}: ${listOf(holders)}`] : []),
    ],
    repairs: lowerRequest(blocked, shortage),
  };
}

/** Explains a resource shortage: either no node is large enough, or none has enough free today. */
export function resourceCause(blocked: Blocked, lasting: boolean): Cause | undefined {
  const { compiled, conflict, defaulted } = blocked;
  const { spec, priority, owner } = compiled.pod.shape;
  const parts = conflict.filter(({ subject }) => subject?.type === "resource");
  const short = parts.flatMap(({ subject, wanted, path }): Shortage[] =>
    subject?.type === "resource" ? [{ ...subject, wanted, path }] : [],
  );
  if (short.length === 0) return undefined;
  const rows = stoppedOnlyBy(blocked, parts);
  // What is free on a cordoned or unreachable node is no room.
  const open = lasting ? [] : rows.filter(({ blockers }) => blockers.every((it) => it.constraint.scope !== "node"));
  const nodes = nodesOfRows(open.length > 0 ? open : rows);
  const accounts = short.map((shortage) => (lasting ? tooSmall : tooFull)(blocked, nodes, shortage));
  const wanted = listOf(short.map((shortage) => shortage.wanted));
  const lacking = listOf(short.map(({ name }) => (name === "pods" ? "pod capacity" : name)));
  const subject = countOf(rows) < compiled.cluster.nodes.length ? "no node that the pod could use" : "no node";
  const path = short.find((shortage) => shortage.path)?.path;
  const mayPreempt = !lasting && traitsOf(owner?.kind).onePerNode && priority <= 0;
  return {
    kind: lasting ? "pod-too-large" : "no-room",
    summary: lasting ? `${subject} has ${wanted}, even when empty` : `${subject} has ${wanted}${path ? " free" : ""}`,
    general: lasting ? undefined : `the nodes that the pods could use have too little ${lacking} free`,
    lasting,
    path: path && writtenPath(defaulted, path),
    part: "value",
    evidence: accounts.flatMap(({ evidence }) => evidence),
    notes: [
      ...short.flatMap(({ name }) => requestOrigins(spec, defaulted, name)),
      ...accounts.flatMap(({ notes }) => notes),
      ...(mayPreempt ? ["a DaemonSet's pod displaces others only with a higher priorityClassName"] : []),
      ...(!lasting && priority > 0 && spec.preemptionPolicy === "Never"
        ? [`${spec.priorityClassName} has preemptionPolicy Never, so the pod displaces nobody`]
        : []),
    ],
    repairs: accounts.flatMap(({ repairs }) => repairs),
  };
}
