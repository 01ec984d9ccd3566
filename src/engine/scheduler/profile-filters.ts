import { containersOf } from "../../kube/pod-spec.js";
import type { Foreign, Profile } from "../../kube/profile.js";
import { resourceIndex } from "../../kube/resources.js";
import { gangDoubts } from "./gangs/gang.js";
import type { CompiledFilter, Constraint, PluginContext } from "./plugin.js";
import { compilePhase, type Phase } from "./stages.js";

export type NamedFilter = CompiledFilter & { name: string };

/** The profile's filters, in its order. Those that read no claim are taken from `ofSibling`. */
export function compileFilters(context: PluginContext, ofSibling?: readonly NamedFilter[]): NamedFilter[] {
  const filters = compilePhase(FILTERING, context, ofSibling);
  if (!filters.some(({ supplies }) => supplies?.length)) return filters;
  const supplied = filters.flatMap(({ supplies }) => supplies ?? []);
  return filters.map((filter) => ({ ...filter, constraints: filter.constraints.map((it) => waived(it, supplied)) }));
}

function waived(constraint: Constraint, supplied: readonly string[]): Constraint {
  const { subject } = constraint;
  if (subject?.type !== "resource" || !supplied.includes(subject.name)) return constraint;
  const index = resourceIndex(subject.name);
  return { ...constraint, key: undefined, check: (node) => !node.allocatable[index] || constraint.check(node) };
}

const FILTERING: Phase<NamedFilter> = {
  pluginsOf: ({ filters, preFilters }) => [...new Set([...filters, ...preFilters])],
  compile(name, plugin, context) {
    const compiled = plugin.filter?.(context);
    return compiled && asProfileRuns(name, compiled, context.profile);
  },
};

/** A profile can disable a plugin's PreFilter and its Filter separately. */
function asProfileRuns(name: string, compiled: CompiledFilter, { filters, preFilters }: Profile): NamedFilter {
  if (!preFilters.includes(name)) return { name, ...compiled, refusal: undefined, onlyNodes: undefined };
  if (filters.includes(name) || compiled.refusal) return Object.assign(compiled, { name });
  const { onlyNodes, reads } = compiled;
  return { name, onlyNodes, reads, constraints: onlyNodes ? [narrowedTo(name, onlyNodes)] : [] };
}

function narrowedTo(plugin: string, names: ReadonlySet<string>): Constraint {
  const wanted = `the node ${[...names].join(" or ")}`;
  return {
    plugin,
    code: "node-not-named",
    scope: "node",
    title: "NAME",
    wanted,
    seesLabels: [],
    check: (node) => names.has(node.name),
    observe: () => ({
      reason: `node(s) didn't satisfy plugin(s) [${plugin}]`,
      unresolvable: true,
      lasting: true,
      found: "another node",
      message: `pod is held to ${wanted}`,
    }),
  };
}

/** Why the real scheduler may decide differently from the plugins that berth models. */
export function profileDoubts(context: PluginContext): string[] {
  const { cluster, pod, profile } = context;
  const gateLooksWrong =
    pod.shape.spec.resourceClaims?.length &&
    !cluster.controlPlane.gates.DynamicResourceAllocation &&
    cluster.objects.list("ResourceSlice").length > 0;
  return [
    ...profile.faults,
    ...gangDoubts(cluster, pod),
    ...foreignDoubts(context, "feasibility"),
    ...(gateLooksWrong
      ? ["the cluster has devices, but the feature gate DynamicResourceAllocation is taken as off"]
      : []),
  ];
}

export function foreignDoubts({ profile, pod }: PluginContext, affects: Foreign["affects"]): string[] {
  if (profile.foreign.length === 0) return [];
  const asksFor = (resource: string): boolean =>
    containersOf(pod.shape.spec).some(({ container: { resources } }) =>
      [resources?.requests, resources?.limits].some((list) => list && Object.hasOwn(list, resource)),
    );
  return profile.foreign
    .filter((foreign) => foreign.affects === affects && (foreign.resources?.some(asksFor) ?? true))
    .map(({ name }) => `the scheduler also runs ${name}, which berth cannot`);
}
