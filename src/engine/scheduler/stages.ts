// The plugins of a profile, made ready once for all pods with the same needs.
import { needsOf } from "./node-needs.js";
import type { Plugin, PluginContext } from "./plugin.js";
import { pluginNamed } from "./plugins/index.js";
import type { Profile } from "../../kube/profile.js";

/** Filtering or scoring. */
export interface Phase<Part extends { name: string }> {
  /** In the order in which they run. */
  pluginsOf(profile: Profile): readonly string[];
  /** Undefined if the plugin has nothing to do for this pod. */
  compile(name: string, plugin: Plugin, context: PluginContext): Part | undefined;
}

interface Stage<Part> {
  name: string;
  plugin: Plugin;
  /** What it compiles for any such pod. */
  shared: Part | undefined;
}

function stagesOf<Part extends { name: string }>(phase: Phase<Part>, context: PluginContext): Stage<Part>[] {
  return phase.pluginsOf(context.profile).flatMap((name): Stage<Part>[] => {
    const plugin = pluginNamed(context.cluster.controlPlane, name);
    if (!plugin?.readsOnlyNeeds) return plugin ? [{ name, plugin, shared: undefined }] : [];
    const shared = phase.compile(name, plugin, context);
    return shared ? [{ name, plugin, shared }] : [];
  });
}

/** What each plugin compiles for the pod. Those that read no claim are taken from `ofSibling`. */
export function compilePhase<Part extends { name: string }>(
  phase: Phase<Part>,
  context: PluginContext,
  ofSibling: readonly Part[] | undefined,
): Part[] {
  const { cluster, profile } = context;
  const parts: Part[] = [];
  const needs = needsOf(cluster, context.pod.shape);
  for (const { name, plugin, shared } of needs.once(phase, (pod) => stagesOf(phase, { cluster, profile, pod }))) {
    const isTaken = ofSibling && !plugin.readsClaims;
    const part = isTaken ? ofSibling.find((it) => it.name === name) : (shared ?? phase.compile(name, plugin, context));
    if (part) parts.push(part);
  }
  return parts;
}
