import { it } from "vitest";
import {
  expectFindings,
  node,
  pod,
  podTerm,
  POOL,
  prefers,
  requests,
  web,
  ZONE,
} from "../../../test/support/scenes.js";

it("names the plugin that outscored the preference", async () => {
  await expectFindings(
    { cluster: [node("node-a", {}, ["old:PreferNoSchedule"])], manifests: [web(prefers(`${ZONE} In a`))] },
    /^warning preference-not-met .*0 of 2.*outscores it: TaintToleration \+300/,
  );
});

it("corrects a slip that no node meets", async () => {
  await expectFindings(
    { manifests: [web(prefers(`${POOL} In General`))] },
    /^warning preference-not-met .*=> safe fix: change the value to general/,
  );
});

it("is info for a label that this cluster does not use", async () => {
  await expectFindings({ manifests: [web(prefers("node.example.org/fast Exists"))] }, /^info preference-not-met/);
});

it("accepts a lower tier when no node is of the first", async () => {
  await expectFindings({ manifests: [web(prefers(`${ZONE} In d`, `${ZONE} In a,b`))] });
});

it("counts a preferred neighbour too", async () => {
  await expectFindings(
    {
      cluster: [pod("cache", { nodeName: "node-a", ...requests({ cpu: 4 }) })],
      manifests: [web({ ...podTerm("podAffinity", "cache", { weight: 100 }), ...requests({ cpu: 1 }) })],
    },
    /^warning preference-not-met .*0 of 2.*app=cache.*node-a: pod requests 1 cpu/,
  );
});
