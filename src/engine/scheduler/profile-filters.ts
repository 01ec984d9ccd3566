import { containersOf } from "../kube/pod-spec.js";
import type { Foreign } from "../kube/profile.js";
import type { CompiledFilter, Constraint, PluginContext } from "./plugin.js";
import { PLUGINS } from "./plugins/index.js";

export type NamedFilter = CompiledFilter & { name: string };

/** The profile's filters in its order. A profile can switch a plugin's PreFilter and Filter off apart. */
export function compileFilters(context: PluginContext): NamedFilter[] {
  const { filters, preFilters } = context.profile;
  return [...filters, ...preFilters.filter((name) => !filters.includes(name))].flatMap((name): NamedFilter[] => {
    const compiled = PLUGINS.get(name)?.filter?.(context);
    if (!compiled) return [];
    if (!preFilters.includes(name)) return [{ name, ...compiled, refusal: undefined, onlyNodes: undefined }];
    if (filters.includes(name) || compiled.refusal) return [{ name, ...compiled }];
    const { onlyNodes, reads } = compiled;
    return [{ name, onlyNodes, reads, constraints: onlyNodes ? [narrowedTo(name, onlyNodes)] : [] }];
  });
}

function narrowedTo(plugin: string, names: ReadonlySet<string>): Constraint {
  const wanted = `the node ${[...names].join(" or ")}`;
  return {
    plugin,
    code: "node-not-named",
    scope: "node",
    title: "NAME",
    wanted,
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

export function foreignDoubts({ profile, pod }: PluginContext, affects: Foreign["affects"]): string[] {
  const asksFor = (resource: string): boolean =>
    containersOf(pod.shape.spec).some(({ container: { resources } }) =>
      [resources?.requests, resources?.limits].some((list) => list && Object.hasOwn(list, resource)),
    );
  return profile.foreign
    .filter((foreign) => foreign.affects === affects && (foreign.resources?.some(asksFor) ?? true))
    .map(({ name }) => `the scheduler also runs ${name}, which berth cannot`);
}
