import fc from "fast-check";
import { containers, node, object, pod } from "./objects.js";

const ZONE = "topology.kubernetes.io/zone";
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

const sometimes = (arbitrary) => fc.oneof(fc.constant(undefined), fc.constant(undefined), arbitrary);
const one = (arbitrary) => arbitrary.map((item) => [item]);
const app = fc.constantFrom("a", "b", "c");
const pool = fc.constantFrom("x", "y");
const topologyKey = fc.constantFrom(ZONE, "kubernetes.io/hostname");
const labelSelector = app.map((name) => ({ matchLabels: { app: name } }));
const term = fc.record({ topologyKey, labelSelector });
const weight = fc.integer({ min: 1, max: 100 });
const podAffinity = fc.record({
  [REQUIRED]: sometimes(one(term)),
  [PREFERRED]: sometimes(one(fc.record({ weight, podAffinityTerm: term }))),
});
const preference = pool.map((value) => ({ matchExpressions: [{ key: "pool", operator: "In", values: [value] }] }));

export const NODE_NAMES = ["n0", "n1", "n2", "n3", "n4", "n5"];

export const arbitraryNode = (name) =>
  fc
    .record({
      zone: fc.constantFrom("a", "b", "c", undefined),
      pool: fc.constantFrom("x", "x", "y", "y", "z"),
      cpu: fc.constantFrom("1", "2", "4"),
      taints: sometimes(
        one(fc.record({ key: fc.constant("t"), effect: fc.constantFrom("NoSchedule", "PreferNoSchedule") })),
      ),
    })
    .map(({ zone, pool, ...rest }) => node(name, { pool, ...(zone && { [ZONE]: zone }) }, rest));

/** Pods that use every plugin which keeps counts, over so few labels that they meet. */
export const arbitraryPod = fc
  .tuple(
    app,
    fc.constantFrom("100m", "400m", "900m"),
    sometimes(fc.constant([{ containerPort: 80, hostPort: 80 }])),
    fc.record({
      priority: fc.constantFrom(0, 0, 10),
      nodeSelector: sometimes(fc.record({ pool })),
      tolerations: sometimes(fc.constant([{ key: "t", operator: "Exists" }])),
      affinity: fc.record({
        nodeAffinity: sometimes(fc.record({ [PREFERRED]: one(fc.record({ weight, preference })) })),
        podAffinity: sometimes(podAffinity),
        podAntiAffinity: sometimes(podAffinity),
      }),
      topologySpreadConstraints: sometimes(
        one(
          fc.record({
            maxSkew: fc.constantFrom(1, 2),
            topologyKey,
            labelSelector,
            whenUnsatisfiable: fc.constantFrom("DoNotSchedule", "ScheduleAnyway"),
            nodeTaintsPolicy: sometimes(fc.constant("Honor")),
          }),
        ),
      ),
    }),
  )
  .map(([name, cpu, ports, spec]) =>
    pod("p", { ...spec, containers: containers({ cpu }, { ports }) }, { labels: { app: name } }),
  );

export const arbitraryCluster = fc
  .tuple(
    fc.tuple(...NODE_NAMES.map(arbitraryNode)),
    fc.array(fc.tuple(arbitraryPod, fc.constantFrom(...NODE_NAMES)), { maxLength: 8 }),
  )
  .map(([nodes, pods]) => [
    ...nodes,
    object("v1", "Service", "a", { spec: { selector: { app: "a" } } }),
    ...pods.map(([it, nodeName], index) =>
      pod(`old-${index}`, { ...it.spec, nodeName }, { labels: it.metadata.labels }),
    ),
  ]);
