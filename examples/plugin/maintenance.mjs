// @ts-check
// Keeps pods off nodes that are about to be serviced, which a label says:
//   kubectl label node n1 example.com/maintenance-in-days=3
// A pod states how long it must run undisturbed with the label example.com/runs-for-days.

const DUE = "example.com/maintenance-in-days";
const RUNS = "example.com/runs-for-days";
const FAR_OFF_DAYS = 20;

/** @type {import("kube-berth").BerthPlugin} */
export default {
  name: "Maintenance",
  weight: 2,

  filter(pod, node) {
    const needs = Number(pod.labels[RUNS] ?? 0);
    const has = Number(node.labels[DUE] ?? Infinity);
    return needs > has ? `pod runs for ${needs} days; node is serviced in ${has}` : undefined;
  },

  score(_pod, node) {
    const days = Number(node.labels[DUE]);
    return days >= 0 && days < FAR_OFF_DAYS ? (100 * days) / FAR_OFF_DAYS : 100;
  },
};
