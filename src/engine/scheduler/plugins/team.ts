import type { NodeState } from "../../cluster/node-state.js";
import type { BerthPlugin, PluginNode, PluginPod } from "../../../kube/team-plugin.js";
import { messageOf } from "../../../util/message-of.js";
import { UsageError } from "../../../util/usage-error.js";
import type { Constraint, Plugin } from "../plugin.js";

const podView = ({ namespace, labels, spec }: PluginPod): PluginPod => ({ namespace, labels, spec });
function nodeView(node: NodeState, { readsPods }: BerthPlugin): PluginNode {
  return {
    name: node.name,
    labels: node.labels,
    taints: node.taints,
    get pods() {
      if (!readsPods) throw new Error("it reads node.pods without setting readsPods");
      return node.pods.map(({ shape }) => podView(shape));
    },
  };
}

function constraintOf(plugin: BerthPlugin, pod: PluginPod): Constraint {
  const { name, readsPods = false } = plugin;
  // Preemption calls this with victims temporarily removed. An exception would skip restoring them, so reject the node
  // instead.
  const objection = (node: NodeState): string | undefined => {
    try {
      const answer: unknown = plugin.filter!(pod, nodeView(node, plugin));
      if (answer === undefined || (typeof answer === "string" && answer !== "")) return answer;
      throw new Error(`filter must return a reason or undefined, not ${String(answer) || "an empty string"}`);
    } catch (error) {
      return `the plugin ${name} failed: ${messageOf(error)}`;
    }
  };
  return {
    plugin: name,
    code: "plugin-refuses",
    scope: readsPods ? "load" : "node",
    title: name,
    wanted: `what the plugin ${name} requires`,
    // The plugin may require other pods on the node, so a pod's arrival can make this one fit.
    affectedBy: () => readsPods,
    check: (node) => objection(node) === undefined,
    observe(node) {
      const message = objection(node) ?? `the plugin ${name} gives different answers to the same question`;
      const reason = `node(s) didn't satisfy plugin(s) [${name}]`;
      return { reason, unresolvable: !readsPods, lasting: !readsPods, found: message, message };
    },
  };
}

function scoreOf(plugin: BerthPlugin, pod: PluginPod, node: NodeState): number {
  try {
    const score: unknown = plugin.score!(pod, nodeView(node, plugin));
    if (typeof score === "number" && score >= 0 && score <= 100) return Math.trunc(score);
    throw new Error(`score must return a number from 0 to 100, not ${String(score)}`);
  } catch (error) {
    throw new UsageError(`the plugin ${plugin.name} failed on ${node.name}: ${messageOf(error)}`);
  }
}

/** Adapts a `--plugin` module to the engine's Plugin interface. */
export function teamPlugin(plugin: BerthPlugin): Plugin {
  return {
    name: plugin.name,
    filter: ({ pod }) => ({ constraints: [constraintOf(plugin, podView(pod.shape))] }),
    scorer({ pod }) {
      const view = podView(pod.shape);
      const scope = plugin.readsPods ? "load" : "node";
      return { scope, normalization: "none", score: (node) => scoreOf(plugin, view, node) };
    },
  };
}
