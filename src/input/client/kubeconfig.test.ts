import { devNull } from "node:os";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { fileWith, folderWith } from "../../../test/support/folder-with.js";
import { findContext } from "./kubeconfig.js";
import { proxyFor } from "./proxy.js";

const config = (name: string, port: number) => `
current-context: ${name}
contexts: [{name: ${name}, context: {cluster: shared, namespace: ${name}-space}}]
clusters: [{name: shared, cluster: {server: "https://127.0.0.1:${port}"}}]`;

test("of the files in KUBECONFIG, missing ones are passed over and the first to define a name wins", async () => {
  const folder = folderWith({ a: config("one", 1), b: config("two", 2) });
  const env = { KUBECONFIG: ["missing", "a", "b"].map((name) => join(folder, name)).join(delimiter) };
  expect(await findContext({ env })).toMatchObject({ name: "one", namespace: "one-space" });
  const second = await findContext({ env, context: "two" });
  expect([second!.namespace, second!.cluster.text("server")]).toEqual(["two-space", "https://127.0.0.1:1"]);
});

test("a KUBECONFIG of missing files is an error, unless it is empty or the flag overrides it", async () => {
  const HOME = folderWith({ a: config("one", 1) });
  const env = { HOME, KUBECONFIG: ["b", "c"].map((name) => join(HOME, name)).join(delimiter) };
  await expect(findContext({ env })).rejects.toThrow(/KUBECONFIG names no file that exists: .*b.*c/);
  expect(await findContext({ env, kubeconfig: join(HOME, "a") })).toMatchObject({ name: "one" });
  for (const KUBECONFIG of ["", delimiter]) expect(await findContext({ env: { HOME, KUBECONFIG } })).toBeUndefined();
});

test("--kubeconfig beats KUBECONFIG, which beats the home folder", async () => {
  const HOME = folderWith({ ".kube/config": config("home", 1) });
  const env = { HOME, KUBECONFIG: fileWith("b", config("variable", 1)) };
  const choices = [{ env: { HOME } }, { env }, { env, kubeconfig: fileWith("c", config("flag", 1)) }];
  const contexts = await Promise.all(choices.map(findContext));
  expect(contexts.map((context) => context?.name)).toEqual(["home", "variable", "flag"]);
});

test("a pod's service account counts only when no kubeconfig is named, and otherwise there is no server", async () => {
  const serviceAccountFolder = folderWith({ token: "t", namespace: "ops\n" });
  const HOME = folderWith();
  const env = { HOME, KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "1" };
  const inPod = await findContext({ env, serviceAccountFolder });
  expect([inPod!.namespace, inPod!.cluster.text("server")]).toEqual(["ops", "https://[::1]:1"]);
  expect(await findContext({ env: { ...env, KUBECONFIG: devNull }, serviceAccountFolder })).toBeUndefined();
  expect(await findContext({ env: { HOME }, serviceAccountFolder })).toBeUndefined();
});

test.each([
  [config("staging", 1), "stagin", /no context "stagin". Did you mean "staging"\?/],
  [config("a", 1).replace("name: shared", "name: other"), "", /names the cluster "shared", which is not defined/],
  [config("a", 1).replace("server", "sever"), "", /has no server/],
  [config("a", 1).replace("current-context: a", ""), "", /no current context: add --context/],
  ["apiVersion: v1\nkind: Pod", "", /not a kubeconfig/],
])("a kubeconfig that cannot work says why (%#)", async (text, context, message) => {
  await expect(findContext({ kubeconfig: fileWith("config", text), context, env: {} })).rejects.toThrow(message);
});

test.each([
  ["api.corp.test", "", true],
  ["api.corp.test", "other.test, corp.test", false],
  ["api.corp.test", ".corp.test", false],
  ["corp.test", "*.corp.test", true],
  ["notcorp.test", "corp.test", true],
  ["api.corp.test:6443", "corp.test:443", true],
  ["api.corp.test:6443", "corp.test:6443", false],
  ["api.corp.test", "*", false],
  ["192.0.2.7", "192.0.2.0/24", false],
  ["192.0.2.7", "192.0.2.8,192.0.2.0/99", true],
  ["[2001:db8::1]", "2001:db8::/32", false],
  ["127.0.0.1", "", false],
  ["localhost", "", false],
])("%s with NO_PROXY=%j goes through the proxy: %s", (host, exempt, proxied) => {
  const proxy = proxyFor(new URL(`https://${host}`), undefined, { https_proxy: "127.0.0.1:3128", NO_PROXY: exempt });
  expect(proxy?.href).toBe(proxied ? "http://127.0.0.1:3128/" : undefined);
});
