import type { Json } from "../support/client.js";
import { GPU } from "./resource-traits.js";
import { ZONE, type Trait } from "./world.js";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
const selector = { matchLabels: { app: "web" } };
const constraint = { topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", labelSelector: selector };
const image = "example.com/app:1";

const nodeTerm = (term: Json) => ({ affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [term] } } } });
const expression = (key: string, operator: string, values?: string[]) =>
  nodeTerm({ matchExpressions: [{ key, operator, values }] });
const field = (key: string, operator: string, values?: string[]) =>
  nodeTerm({ matchFields: [{ key, operator, values }] });
const podTerm = (term: Json) => ({
  affinity: { podAntiAffinity: { [REQUIRED]: [{ topologyKey: ZONE, labelSelector: selector, ...term }] } },
});
const spread = (change: Json) => ({ topologySpreadConstraints: [{ ...constraint, ...change }] });
const toleration = (fields: Json) => ({ tolerations: [fields] });
const container = (fields: Json) => ({ containers: [{ name: "main", image, ...fields }] });
const amounts = (requests?: Json, limits?: Json) => container({ resources: { requests, limits } });

/** Fields of a pod's spec that the API server refuses, among look-alikes that it accepts. */
const MISTAKES: Json[] = [
  ...[expression("pool", "In", []), expression("pool", "Exists", ["x"]), expression("pool", "Equals", ["x"])],
  ...[
    expression("generation", "Gt", ["1", "2"]),
    expression("bad key", "Exists"),
    expression("pool", "NotIn", ["not a value"]),
  ],
  ...[
    field("metadata.uid", "In", ["x"]),
    field("metadata.name", "In", ["node-0", "node-1"]),
    field("metadata.name", "Exists"),
  ],
  field("metadata.name", "NotIn", ["Not_A_Name"]),
  { affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [] } } } },
  ...[0, 100, 101].map((weight) => ({ affinity: { nodeAffinity: { [PREFERRED]: [{ weight, preference: {} }] } } })),
  { affinity: { podAffinity: { [PREFERRED]: [{ weight: 0, podAffinityTerm: { topologyKey: ZONE } }] } } },
  ...[podTerm({ topologyKey: "" }), podTerm({ topologyKey: "a/b/c" }), podTerm({ namespaces: ["Alpha"] })],
  ...[podTerm({ matchLabelKeys: ["app"] }), podTerm({ mismatchLabelKeys: ["app"] })],
  podTerm({ labelSelector: undefined, matchLabelKeys: ["rev"] }),
  podTerm({ matchLabelKeys: ["rev"], mismatchLabelKeys: ["rev"] }),
  podTerm({ labelSelector: { matchExpressions: [{ key: "rev", operator: "Gt", values: ["1"] }] } }),
  podTerm({ labelSelector: { matchLabels: { app: "not a value" } } }),
  ...[
    spread({ maxSkew: 0 }),
    spread({ topologyKey: "" }),
    spread({ whenUnsatisfiable: "Never" }),
    spread({ minDomains: 0 }),
  ],
  ...[spread({ minDomains: 2, whenUnsatisfiable: "ScheduleAnyway" }), spread({ nodeTaintsPolicy: "honor" })],
  ...[spread({ matchLabelKeys: ["app"] }), spread({ labelSelector: undefined, matchLabelKeys: ["rev"] })],
  ...[spread({ whenUnsatisfiable: undefined }), spread({ topologyKey: "not a key" })],
  { topologySpreadConstraints: [constraint, { ...constraint, maxSkew: 2 }] },
  ...[toleration({ value: "x" }), toleration({ key: "env", operator: "Exists", value: "x" }), toleration({})],
  ...[toleration({ key: "env", effect: "NoSchedul" }), toleration({ key: "env", operator: "Gt", value: "1" })],
  ...[toleration({ key: "env", effect: "NoSchedule", tolerationSeconds: 5 }), toleration({ key: "env", value: "a b" })],
  ...[{ nodeSelector: { pool: "a b" } }, { nodeSelector: { "-pool": "a" } }, { nodeSelector: { pool: true } }],
  ...[
    amounts({ cpu: "2" }, { cpu: "1" }),
    amounts({ cpu: "-1" }),
    amounts({ memory: "1GB" }),
    amounts({ memory: "1gi" }),
  ],
  ...[
    amounts({ [GPU]: "1" }),
    amounts({ [GPU]: "1" }, { [GPU]: "2" }),
    amounts({}, { [GPU]: "500m" }),
    amounts({}, { gpu: "1" }),
  ],
  ...[
    amounts({}, { "hugepages-2Mi": "2Mi" }),
    amounts({ cpu: "1" }, { "hugepages-2Mi": "3Mi" }),
    amounts({ storage: "1Gi" }),
  ],
  ...[amounts({ cpu: "1000m" }, { cpu: "1" }), amounts({ "kubernetes.io/widget": "1" }), amounts({ cpu: "+.5" })],
  ...[0, 65535, 65536].map((containerPort) => container({ ports: [{ containerPort }] })),
  container({ ports: [{ containerPort: 80, protocol: "tcp" }] }),
  container({ ports: [{ containerPort: 80, name: "a-very-long-port-name" }] }),
  container({ ports: [80, 81].map((containerPort) => ({ containerPort, hostPort: 80 })) }),
  { hostNetwork: true, ...container({ ports: [{ containerPort: 80, hostPort: 81 }] }) },
  ...[container({ name: "Main" }), container({ image: undefined }), container({ imagePullPolicy: "always" })],
  container({ volumeMounts: [{ name: "undeclared", mountPath: "/data" }] }),
  ...[{ containers: [] }, { initContainers: [{ name: "main", image }] }],
  { initContainers: [{ name: "setup", image, restartPolicy: "Sometimes" }] },
  { volumes: [0, 1].map(() => ({ name: "twice", emptyDir: {} })) },
  { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "" } }] },
  { volumes: [{ name: "data", emptyDir: {}, hostPath: { path: "/data" } }] },
  ...[{ volumes: [{ name: "data" }] }, { volumes: [{ name: "my_data" }] }, container({ restartPolicy: "Always" })],
  {
    volumes: [{ name: "data" }],
    ...container({ volumeMounts: [0, 1].map(() => ({ name: "data", mountPath: "/data" })) }),
  },
  ...["80", "http-2", "a--b"].map((name) => container({ ports: [{ containerPort: 80, name }] })),
  container({ ports: [80, 81].map((containerPort) => ({ containerPort, name: "http" })) }),
  ...[{ priorityClassName: "gone" }, { priority: 100 }, { priority: 0 }, { preemptionPolicy: "Never" }],
  ...[{ restartPolicy: "Sometimes" }, { activeDeadlineSeconds: 0 }, { nodeselector: { pool: "edge" } }],
  ...[["example.com/wait"], ["a", "b"], ["a", "a"], ["not a name"]].map((names) => ({
    schedulingGates: names.map((name) => ({ name })),
  })),
];

export const mistakes: Trait = {
  probe({ spec }, { random }) {
    Object.assign(spec, structuredClone(random.pick(MISTAKES)));
  },
};
