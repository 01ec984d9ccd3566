// Mirrors pkg/scheduler/framework/plugins/nodeports/node_ports.go.
import { ANY_IP, type HostPort } from "../../cluster/pod-shape.js";
import type { Pod } from "../../cluster/pod.js";
import type { Constraint, Plugin } from "../plugin.js";
import { podsPhrase } from "../wording.js";

function portConstraint(port: HostPort): Constraint {
  const name = `${port.ip === ANY_IP ? "" : `${port.ip}:`}${port.port}/${port.protocol}`;
  const clashes = (held: HostPort): boolean =>
    held.port === port.port &&
    held.protocol === port.protocol &&
    (held.ip === port.ip || held.ip === ANY_IP || port.ip === ANY_IP);
  const holds = (pod: Pod): boolean => pod.shape.hostPorts.some(clashes);
  return {
    plugin: "NodePorts",
    code: "host-port-taken",
    scope: "load",
    key: name,
    title: `PORT ${port.port}`,
    wanted: `host port ${name}`,
    path: port.path,
    subject: { type: "port", port },
    check(node) {
      for (const pod of node.podsWithHostPorts) if (holds(pod)) return false;
      return true;
    },
    observe(node) {
      const pods = [...node.podsWithHostPorts].filter(holds);
      return {
        reason: "node(s) didn't have free ports for the requested pod ports",
        unresolvable: false,
        lasting: false,
        found: "taken",
        message: `pod wants host port ${name}; ${podsPhrase(pods)} holds it`,
        pods,
      };
    },
  };
}

export const nodePorts: Plugin = {
  name: "NodePorts",
  readsOnlyNeeds: true,
  filter: ({ pod }) => ({ constraints: pod.shape.hostPorts.map(portConstraint) }),
};
