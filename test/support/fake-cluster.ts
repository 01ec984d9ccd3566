import type { ServerResponse } from "node:http";
import { RESOURCES } from "../../src/input/client/resources.js";
import { fileWith } from "./folder-with.js";
import { kubeconfigText, mockApi } from "./mock-api.js";

type Stored = { kind: string; metadata: { name: string; namespace?: string } };

/** An API server on loopback that lists and watches what the test puts into it. */
export async function fakeCluster(objects: object[] = []) {
  const store = new Map<string, Stored>();
  const watches = new Map<ServerResponse, string>();
  const history: { kind: string; line: string }[] = [];
  const state = { down: false, version: "v1.34.3", forbidden: new Set<string>() };
  const keyOf = ({ kind, metadata }: Stored) => `${kind}/${metadata.namespace}/${metadata.name}`;

  function send(type: string, given: object) {
    const { kind, metadata } = given as Stored;
    const object = { ...given, kind, metadata: { ...metadata, resourceVersion: String(history.length + 1) } };
    if (type === "DELETED") store.delete(keyOf(object));
    else store.set(keyOf(object), object);
    const line = `${JSON.stringify({ type, object })}\n`;
    history.push({ kind, line });
    for (const [response, watched] of watches) if (watched === kind) response.write(line);
  }
  for (const object of objects) send("ADDED", object);

  const api = await mockApi(({ path, query, reply, response }) => {
    if (state.down) return response.destroy();
    if (path === "/version") return reply({ gitVersion: state.version });
    const isInstalled = (custom: string) => objects.some((it) => (it as Stored).kind === custom);
    const kind = RESOURCES.find(
      ({ kind, plural, optional }) => (!optional || isInstalled(kind)) && path.endsWith(`/${plural}`),
    )?.kind;
    if (!kind || /calico/.test(path)) return reply({}, 404);
    if (state.forbidden.has(kind)) return reply({}, 403);
    const items = [...store.values()].filter((it) => it.kind === kind);
    if (!query.has("watch")) return reply({ metadata: { resourceVersion: String(history.length) }, items });
    response.flushHeaders();
    for (const it of history.slice(Number(query.get("resourceVersion")))) if (it.kind === kind) response.write(it.line);
    watches.set(response, kind);
    response.on("close", () => watches.delete(response));
  });
  return {
    state,
    connect: api.connect,
    kubeconfig: fileWith("config", kubeconfigText(api.cluster, { token: "secret" })),
    put: (object: object) => send("MODIFIED", object),
    remove: (object: object) => send("DELETED", object),
    setDown(down: boolean) {
      state.down = down;
      if (down) for (const response of watches.keys()) response.destroy();
    },
  };
}
