import type { Json, KubeObject } from "../support/client.js";
import type { Random } from "./random.js";
import { namesOf, NODE_LABELS, requirement, someLabels, type Trait, type World } from "./world.js";

function nodeRequirement(random: Random): Json {
  if (!random.chance(0.2)) return requirement(random, NODE_LABELS);
  return { key: "generation", operator: random.pick(["Gt", "Lt"]), values: [random.pick(["0", "1", "2", "3", "08"])] };
}

export const labelTerm = (random: Random): Json => ({
  matchExpressions: random.times(1, random.pick([1, 1, 2, 3]), () => nodeRequirement(random)),
});

function nodeTerm({ random, nodes }: World): Json {
  if (random.chance(0.04)) return {};
  if (random.chance(0.8)) return labelTerm(random);
  const matchFields = random.times(1, random.pick([1, 1, 2]), () => ({
    key: "metadata.name",
    operator: random.pick(["In", "In", "NotIn"]),
    values: [random.pick([...namesOf(nodes), "absent"])],
  }));
  return { matchFields, ...random.maybe(0.3, labelTerm(random)) };
}

export const nodeAffinity: Trait = {
  probe({ spec }, world) {
    const { random } = world;
    if (random.chance(0.3)) spec.nodeSelector = someLabels(random, NODE_LABELS, 0.2);
    const nodeSelectorTerms = random.times(1, 3, () => nodeTerm(world));
    // The API server accepts this, and the term then matches no node.
    if (random.chance(0.03))
      nodeSelectorTerms.push({ matchExpressions: [{ key: "generation", operator: "Gt", values: ["new"] }] });
    const preferred = random.times(1, 4, () => ({ weight: random.int(1, 100), preference: nodeTerm(world) }));
    (spec.affinity ??= {}).nodeAffinity = {
      requiredDuringSchedulingIgnoredDuringExecution: random.maybe(0.6, { nodeSelectorTerms }),
      preferredDuringSchedulingIgnoredDuringExecution: random.maybe(0.6, preferred),
    };
  },
};

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "PreferNoSchedule", "NoExecute"];
const CONDITION_TAINTS = ["not-ready", "unreachable", "disk-pressure", "network-unavailable", "unschedulable"];
const taintKey = (random: Random): string =>
  random.chance(0.75) ? random.pick(["env", "team", "spot"]) : `node.kubernetes.io/${random.pick(CONDITION_TAINTS)}`;
const taintValue = (random: Random): string | undefined => random.pick(["prod", "prod", "test", undefined]);

export const taints: Trait = {
  cluster({ random, nodes }) {
    for (const { spec } of nodes) {
      const all = random.times(0, random.pick([0, 1, 2, 4]), () => ({
        key: taintKey(random),
        value: taintValue(random),
        effect: random.pick(EFFECTS),
      }));
      spec.taints = [...new Map(all.map((taint) => [taint.key + taint.effect, taint])).values()];
      spec.unschedulable = random.maybe(0.1, true);
    }
  },
  probe({ spec }, { random }) {
    spec.tolerations = random.times(0, 5, () => {
      const effect = random.maybe(0.5, random.pick(EFFECTS));
      const tolerationSeconds = effect === "NoExecute" ? random.maybe(0.3, random.pick([0, 60])) : undefined;
      const match = random.chance(0.5)
        ? { key: random.maybe(0.9, taintKey(random)), operator: "Exists" }
        : { key: taintKey(random), operator: random.maybe(0.5, "Equal"), value: taintValue(random) };
      return { ...match, effect, tolerationSeconds };
    });
  },
};

const portsOf = ({ spec }: KubeObject): number[] =>
  [...spec.containers, ...(spec.initContainers ?? [])].flatMap(({ ports = [] }) =>
    ports.map((port: Json) => port.containerPort),
  );

function addPorts({ spec }: KubeObject, { random, residents }: World): void {
  // No kubelet runs two pods on one port, and the scheduler's books go wrong if it does.
  const taken = residents.filter((pod) => spec.nodeName && pod.spec.nodeName === spec.nodeName).flatMap(portsOf);
  const free = [53, 80, 443, 9100].filter((port) => !taken.includes(port));
  const hostNetwork = random.chance(0.2);
  const ports = random.some(free, 1, 2).map((port) => ({
    containerPort: port,
    hostPort: random.maybe(hostNetwork ? 0.3 : 0.85, port),
    protocol: random.pick([undefined, undefined, "TCP", "UDP", "SCTP"]),
    hostIP: random.maybe(0.35, random.pick(["0.0.0.0", "127.0.0.1", "127.0.0.2", "::"])),
  }));
  if (hostNetwork) spec.hostNetwork = true;
  if (random.chance(0.75)) spec.containers[0].ports = ports;
  else {
    const restartPolicy = random.maybe(0.6, "Always");
    (spec.initContainers ??= []).push({ name: "proxy", image: "example.com/proxy:1", restartPolicy, ports });
  }
}

export const hostPorts: Trait = { resident: addPorts, probe: addPorts };

const MEBIBYTE = 2 ** 20;
const DIGEST = `example.com/db@sha256:${"ab".repeat(32)}`;
// One size a name: the scheduler keeps whichever size it happens to see first.
const IMAGES = [
  { names: ["example.com/app:1"], sizeBytes: 180 * MEBIBYTE },
  { names: ["example.com/web:latest"], sizeBytes: 731_000_017 },
  { names: [DIGEST, "example.com/db:2"], sizeBytes: 1400 * MEBIBYTE },
  { names: ["example.com:5000/model:latest"], sizeBytes: 9000 * MEBIBYTE },
  { names: ["docker.io/library/nginx:latest"], sizeBytes: 400 * MEBIBYTE },
  { names: ["example.com/tiny:1"], sizeBytes: 5 * MEBIBYTE },
];
const IMAGE_NAMES = [...IMAGES.flatMap(({ names }) => names), "example.com/web", "example.com:5000/model", "nginx"];

export const images: Trait = {
  cluster({ random, nodes }) {
    for (const node of nodes) node.status.images = random.some(IMAGES, 0, 5);
  },
  probe({ spec }, { random }) {
    spec.containers.push(...random.times(0, 2, (index) => ({ name: `extra-${index}` })));
    (spec.initContainers ??= []).push(...random.times(0, 1, () => ({ name: "fetch" })));
    for (const container of [...spec.containers, ...spec.initContainers]) container.image = random.pick(IMAGE_NAMES);
  },
};
