import type { Json, KubeObject } from "../support/client.js";
import type { Random } from "./random.js";
import { HOSTNAME, make, NAMESPACES, ofKind, POD_LABELS, podSelector, REGION, requirement } from "./world.js";
import { someLabels, ZONE, type Trait, type World } from "./world.js";

export const TOPOLOGY_KEYS = [ZONE, ZONE, ZONE, HOSTNAME, HOSTNAME, REGION, "pool", "disk"];

/** A key may not be both in the selector and among the keys that are merged into it. */
const labelKeys = (random: Random, selector: Json): string[] | undefined =>
  selector && !JSON.stringify(selector).includes('"rev"') ? random.some(["rev", "absent"], 1, 2) : undefined;

export const spread: Trait = {
  probe({ spec, metadata }, { random }) {
    const constraints = random.times(1, 3, () => {
      const isHard = random.chance(0.55);
      const labelSelector = podSelector(random, metadata.labels);
      return {
        topologyKey: random.pick(TOPOLOGY_KEYS),
        whenUnsatisfiable: isHard ? "DoNotSchedule" : "ScheduleAnyway",
        maxSkew: random.pick([1, 1, 1, 2, 3, 5]),
        labelSelector,
        minDomains: isHard ? random.maybe(0.25, random.int(1, 5)) : undefined,
        nodeAffinityPolicy: random.maybe(0.3, random.pick(["Honor", "Ignore"])),
        nodeTaintsPolicy: random.maybe(0.35, random.pick(["Honor", "Honor", "Ignore"])),
        matchLabelKeys: random.maybe(0.2, labelKeys(random, labelSelector)),
      };
    });
    const distinct = new Map(constraints.map((each) => [each.topologyKey + each.whenUnsatisfiable, each]));
    spec.topologySpreadConstraints = [...distinct.values()];
  },
};

function affinityTerm(random: Random, labels: Json): Json {
  const labelSelector = podSelector(random, labels);
  const team = { team: ["red", "blue"] };
  const namespaceSelectors = [{}, { matchLabels: { team: "red" } }, { matchExpressions: [requirement(random, team)] }];
  return {
    topologyKey: random.pick(TOPOLOGY_KEYS),
    labelSelector,
    namespaces: random.maybe(0.25, random.some(NAMESPACES, 1, 2)),
    namespaceSelector: random.maybe(0.25, random.pick(namespaceSelectors)),
    [random.pick(["matchLabelKeys", "mismatchLabelKeys"])]: random.maybe(0.2, labelKeys(random, labelSelector)),
  };
}

function addPodAffinity({ spec, metadata }: KubeObject, { random }: World, required: number[]): void {
  const term = () => affinityTerm(random, metadata.labels);
  const weighted = () => ({ weight: random.int(1, 100), podAffinityTerm: term() });
  ["podAffinity", "podAntiAffinity"].forEach((field, index) => {
    (spec.affinity ??= {})[field] = {
      requiredDuringSchedulingIgnoredDuringExecution: random.maybe(
        required[index],
        random.times(1, random.pick([1, 1, 2]), term),
      ),
      preferredDuringSchedulingIgnoredDuringExecution: random.maybe(0.35, random.times(1, 2, weighted)),
    };
  });
}

export const podAffinity: Trait = {
  resident: (pod, world) => addPodAffinity(pod, world, [0.25, 0.12]),
  probe: (pod, world) => addPodAffinity(pod, world, [0.3, 0.35]),
};

/** Services feed the default spread constraints. */
export const services: Trait = {
  cluster({ random, objects }) {
    const service = (index: number) => {
      const selector = random.maybe(0.9, someLabels(random, POD_LABELS, 0.45));
      return make("Service", `${random.pick(NAMESPACES.slice(0, 2))}/service-${index}`, {
        spec: { clusterIP: "None", selector },
      });
    };
    objects.push(...random.times(1, 4, service));
  },
};

const OWNER_TYPES = ["apps/v1/ReplicaSet", "apps/v1/StatefulSet", "ReplicationController"];

export const ownerReference = ({ apiVersion, kind, metadata }: KubeObject, controller = true): Json => ({
  ...{ apiVersion, kind, name: metadata.name, controller },
  uid: `uid-of-${metadata.name}`,
});

/** So does the selector of a pod's controller. */
export const owners: Trait = {
  cluster({ random, objects }) {
    for (const namespace of NAMESPACES.slice(0, 2))
      for (const [index, type] of OWNER_TYPES.entries()) {
        const labels = { ...someLabels(random, POD_LABELS, 0.3), app: random.pick(POD_LABELS.app) };
        const byExpression = { matchExpressions: [{ key: "app", operator: "In", values: [labels.app, "cache"] }] };
        const selector = type.includes("/") ? random.pick([{ matchLabels: labels }, byExpression]) : labels;
        const template = { metadata: { labels }, spec: { containers: [{ name: "main", image: "example.com/app:1" }] } };
        const serviceName = type.endsWith("StatefulSet") ? "peers" : undefined;
        objects.push(
          make(type, `${namespace}/owner-${index}`, { spec: { replicas: 0, selector, template, serviceName } }),
        );
      }
  },
  probe({ metadata }, world) {
    const { random } = world;
    const kind = random.pick(OWNER_TYPES).split("/").at(-1)!;
    const [owner] = ofKind(world, kind, metadata.namespace);
    if (!owner) return;
    Object.assign(metadata.labels, owner.spec.template.metadata.labels);
    metadata.ownerReferences = [
      { ...ownerReference(owner, random.chance(0.9)), ...random.maybe(0.05, { name: "gone" }) },
    ];
  },
};

const PRIORITIES = { low: -10, normal: 100, raised: 101, high: 1000, top: 1_000_000_000 };
const CLASSES = Object.keys(PRIORITIES);

export const priorities: Trait = {
  cluster({ random, objects }) {
    const globalDefault = random.maybe(0.3, random.pick(["low", "normal"]));
    for (const [name, value] of Object.entries(PRIORITIES)) {
      const type = "scheduling.k8s.io/v1/PriorityClass";
      objects.push(make(type, name, { value, globalDefault: name === globalDefault }));
      objects.push(make(type, `${name}-polite`, { value, preemptionPolicy: "Never" }));
    }
  },
  resident({ spec }, { random }) {
    spec.priorityClassName = random.pick([undefined, "low", "low", "normal", "normal", "raised", "high"]);
  },
  probe({ spec }, { random }) {
    spec.priorityClassName = random.pick([undefined, ...CLASSES, "high", "top", "high-polite", "system-node-critical"]);
  },
};

/** Pods large enough that many probes fit only by evicting some, and budgets that protect them. */
export const crowding: Trait = {
  cluster({ random, objects, nodes }) {
    for (const { status } of nodes) status.allocatable.cpu = random.pick(["2", "3", "4", "4"]);
    const budget = (index: number) => {
      const disruptedPods = random.maybe(0.2, { [`running-${random.int(0, 9)}`]: "2025-01-01T00:00:00Z" });
      return make("policy/v1/PodDisruptionBudget", `${random.pick(NAMESPACES.slice(0, 2))}/budget-${index}`, {
        spec: { minAvailable: 1, selector: podSelector(random) },
        status: { observedGeneration: 1, disruptionsAllowed: random.pick([0, 0, 1, 2]), disruptedPods },
      });
    };
    objects.push(...random.times(0, 5, budget));
  },
  resident({ spec }, { random }) {
    (spec.containers[0].resources.requests ??= {}).cpu = random.pick(["250m", "500m", "750m", "1", "1500m"]);
    delete spec.containers[0].resources.limits?.cpu;
  },
  probe({ spec }, { random }) {
    (spec.containers[0].resources.requests ??= {}).cpu = random.pick(["1", "1500m", "2", "2500m", "3", "4", "5"]);
    delete spec.containers[0].resources.limits?.cpu;
  },
};

/** A pending pod that holds room on a node. It can neither bind nor preempt, so the nomination lasts. */
export const nominated: Trait = {
  resident(pod, { random }) {
    const { nodeName, ...spec } = pod.spec;
    const priorityClassName = `${random.pick(CLASSES)}-polite`;
    pod.spec = { ...spec, priorityClassName, nodeSelector: { awaited: "label" } };
    pod.status = { nominatedNodeName: nodeName };
    delete pod.metadata.deletionTimestamp;
  },
};
