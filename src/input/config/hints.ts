import { z } from "zod";
import { workloadKind } from "./workload-kind.js";

const text = z.string().min(1);
const labels = z.record(z.string(), z.string('quote the value, as in "true"'));
const QUANTITY = /^\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;
const amounts = z.record(
  z.string(),
  z
    .union([z.string(), z.number()])
    .refine((it) => QUANTITY.test(String(it)), "must be a quantity, such as 500m, 2, 512Mi or 1G"),
);
const name = z.string().regex(/^[a-z0-9]([-a-z0-9.]{0,48}[a-z0-9])?$/i, "must be up to 50 letters, digits, - and .");

const hasUniqueNames = (items: { name: string }[]): boolean =>
  new Set(items.map((it) => it.name)).size === items.length;

const nodeTemplate = z.strictObject({
  name: name.describe("The pool's name. Nodes whose provider's pool label has this value belong to it."),
  labels: labels.optional(),
  taints: z
    .array(
      z.strictObject({
        key: text,
        value: z.string().optional(),
        effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
      }),
    )
    .optional(),
  allocatable: amounts.optional().describe("Of one node. What is left out is taken from a node of the pool."),
  zones: z
    .array(text)
    .min(1)
    .max(20)
    .optional()
    .describe("Default: those of the pool's nodes, or else of the cluster."),
  maxNodes: z.int().min(0).optional().describe("The pool's maximum size, over all zones."),
});

const machine = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z0-9]([-\w.]{0,61}[a-z0-9])?$/i, "must be a label value, such as m5.large")
    .describe("The value of the nodes' label node.kubernetes.io/instance-type."),
  allocatable: amounts.optional().describe("What is left out is taken from a node of the type, or from the catalogue."),
  hourlyPrice: z.number().min(0).optional().describe("Default: the catalogue's on-demand price in US dollars."),
  spotHourlyPrice: z.number().min(0).optional().describe("What `berth size` counts for a spot node. No default."),
  labels: labels.optional(),
});

const podMatches = z.array(
  z.strictObject({
    namespaces: z.array(text).optional(),
    namespaceLabels: labels.optional(),
    labels: labels.optional(),
    annotations: labels.optional(),
  }),
);

const sidecar = z.strictObject({
  name: z.string().regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, "must be a container's name"),
  requests: amounts.optional(),
  limits: amounts.optional(),
  native: z.boolean().optional().describe("It is injected as an init container that keeps running."),
  when: podMatches.min(1).describe("A pod gets it if it meets all parts of any entry. * stands for any value."),
  unless: podMatches.optional(),
});

/** The sections of berth.yaml that tell berth what no object of the cluster does. */
export const hintFields = {
  nodeTemplates: z
    .array(nodeTemplate)
    .refine(hasUniqueNames, "two templates have the same name")
    .optional()
    .describe("The pools that can grow. An empty list says that there are none."),
  machines: z
    .array(machine)
    .refine(hasUniqueNames, "two machines have the same name")
    .optional()
    .describe("Machine types and prices, beside or in place of the catalogue's."),
  workloadKinds: z.array(workloadKind).optional().describe("Custom resources that make pods."),
  sidecars: z.array(sidecar).optional().describe("Containers that a webhook injects."),
};
