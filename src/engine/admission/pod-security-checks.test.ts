import { expect, test } from "vitest";
import { breachesOf } from "./pod-security-checks.js";

const hardened = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
const confined = { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };

function faults(level, version, spec = {}, container = {}) {
  const containers = [{ name: "main", securityContext: hardened, ...container }];
  const subject = { spec: { securityContext: confined, containers, ...spec }, annotations: {}, version };
  return breachesOf(level, subject).map(({ path, rule }) => `${path.join(".")}: ${rule}`);
}

test("a hardened pod meets the restricted level", () => {
  expect(faults("restricted", 34)).toEqual([]);
});

test("a pod with no security settings meets baseline, and is told each thing that restricted needs", () => {
  const bare = [{ securityContext: undefined }, { securityContext: undefined }];
  expect(faults("baseline", 34, ...bare)).toEqual([]);
  expect(faults("restricted", 34, ...bare)).toEqual([
    "spec.containers.0.securityContext.allowPrivilegeEscalation: needs allowPrivilegeEscalation false on each container",
    "spec.containers.0.securityContext.runAsNonRoot: needs runAsNonRoot true on the pod or on each container",
    "spec.containers.0.securityContext.seccompProfile.type: needs seccompProfile.type RuntimeDefault or Localhost on the pod or on each container",
    "spec.containers.0.securityContext.capabilities.drop: needs each container to drop ALL capabilities",
  ]);
});

test("a field that both levels forbid is reported once", () => {
  const volumes = [{ name: "logs", hostPath: { path: "/var/log" } }];
  expect(faults("restricted", 34, { volumes })).toEqual(["spec.volumes.0.hostPath: forbids hostPath volumes"]);
});

test("from 1.25 a Windows pod needs none of the Linux settings", () => {
  const windows = [{ os: { name: "windows" }, securityContext: { runAsNonRoot: true } }, { securityContext: {} }];
  expect(faults("restricted", 24, ...windows)).toHaveLength(3);
  expect(faults("restricted", 25, ...windows)).toEqual([]);
});

test("from 1.35 a pod with its own user namespace may run as root", () => {
  const root = { hostUsers: false, securityContext: { seccompProfile: confined.seccompProfile, runAsUser: 0 } };
  expect(faults("restricted", 34, root)).toContain("spec.securityContext.runAsUser: forbids runAsUser 0");
  expect(faults("restricted", 35, root)).toEqual([]);
});
