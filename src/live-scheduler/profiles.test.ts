import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { runBerth } from "../../test/support/run-berth.js";
import { controlPlaneOf } from "../engine/scheduler/profiles/default-profile.js";
import { releaseOf } from "../kube/release.js";
import { profilesOf } from "../engine/scheduler/profiles/scheduler-config.js";
import { refuseUnusable, SCHEDULER_RESOURCES, withServedProfiles } from "./profiles.js";

const head = { apiVersion: "kubescheduler.config.k8s.io/v1", kind: "KubeSchedulerConfiguration" };
const configured = (profiles) =>
  controlPlaneOf(releaseOf(), profiles && profilesOf({ ...head, profiles }, releaseOf()));
const named = (...names) => names.map((schedulerName) => ({ schedulerName }));

test.each([
  { profiles: undefined, served: ["berth"] },
  { profiles: undefined, name: "default-scheduler", served: ["default-scheduler"] },
  { profiles: undefined, shadow: true, served: ["default-scheduler"] },
  { profiles: [{}], served: ["berth"] },
  { profiles: named("packer"), served: ["packer"] },
  { profiles: named("packer"), name: "other", served: ["other"] },
  { profiles: named("default-scheduler", "a", "b"), served: ["a", "b"] },
  { profiles: named("default-scheduler", "a", "b"), name: "b", served: ["b"] },
  { profiles: named("default-scheduler", "a"), shadow: true, served: ["default-scheduler", "a"] },
])("it serves $served, given the name $name and the profiles $profiles", ({ profiles, name, shadow, served }) => {
  const controlPlane = withServedProfiles(configured(profiles), name, shadow ?? false);
  expect(controlPlane.profiles.map(({ schedulerName }) => schedulerName)).toEqual(served);
});

test("a name that none of several profiles has, and a plugin that berth lacks, are refused", () => {
  expect(() => withServedProfiles(configured(named("a", "b")), "c", false)).toThrow("has no profile c; it has a, b");
  const gang = configured([{ plugins: { permit: { enabled: [{ name: "CapacityScheduling" }] } } }]);
  expect(() => refuseUnusable(gang)).toThrow("needs the plugin CapacityScheduling, which berth cannot run");
});

test("the chart lets the scheduler read exactly what it watches", () => {
  const template = readFileSync("deploy/helm/berth/templates/scheduler/account.yaml", "utf8");
  const rules = load(/^rules:\n([^{]*)/m.exec(template)[1]);
  const granted = rules.flatMap(({ apiGroups, resources }) => resources.map((plural) => `${apiGroups}/${plural}`));
  expect(granted.sort()).toEqual(SCHEDULER_RESOURCES.map(({ group, plural }) => `${group}/${plural}`).sort());
});

test.each([
  [["--shadow", "--leader-elect"], "cannot be used with"],
  [["--concurrency=0"], "from 1 to 1000"],
  [["--scheduler-name=My Scheduler"], "lower-case letters"],
])("schedule %s is bad usage", async (args, message) => {
  expect(await runBerth(["schedule", ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
