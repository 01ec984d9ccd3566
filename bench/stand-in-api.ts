import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { deflateSync, inflateSync } from "node:zlib";
import { RESOURCES } from "../src/input/client/resources.js";
import { folder } from "./measure.js";

const PAGE = 500;

/**
 * By kind, the items of each page. They wait compressed, since the peak memory of a child process counts what its
 * parent held when it started.
 */
function pagesOf(objects) {
  const [pages, open] = [new Map(), new Map()];
  const close = (kind) => pages.set(kind, [...(pages.get(kind) ?? []), deflateSync(open.get(kind).splice(0).join())]);
  for (const object of objects) {
    if (!open.has(object.kind)) open.set(object.kind, []);
    if (open.get(object.kind).push(JSON.stringify(object)) === PAGE) close(object.kind);
  }
  for (const [kind, items] of open) if (items.length > 0) close(kind);
  return pages;
}

/** An API server on loopback that lists these objects, streams the pods that it is given, and takes bindings. */
export async function standInApi(objects) {
  const listed = pagesOf(objects);
  const watches = new Set<NodeJS.WritableStream>();
  const pods = new Map();
  let version = 1;
  const send = (type, pod) => {
    const object = { ...pod, metadata: { ...pod.metadata, resourceVersion: String(++version) } };
    if (type === "DELETED") pods.delete(pod.metadata.name);
    else pods.set(pod.metadata.name, object);
    for (const watch of watches) watch.write(`${JSON.stringify({ type, object })}\n`);
  };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    const reply = (body, status = 200) => void response.writeHead(status).end(JSON.stringify(body));
    if (request.method !== "GET") {
      const body = JSON.parse(await text(request));
      const pod = pathname.endsWith("/binding") && pods.get(body.metadata.name);
      const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
      if (pod) send("MODIFIED", { ...pod, spec: { ...pod.spec, nodeName: body.target.name }, status });
      return reply({ status: { allowed: true }, ...body }, 201);
    }
    if (pathname === "/version") return reply({ gitVersion: "v1.34.3" });
    const kind = RESOURCES.find(({ plural, optional }) => !optional && pathname.endsWith(`/${plural}`))?.kind;
    if (!kind || pathname.includes("calico")) return reply({}, 404);
    if (!searchParams.has("watch")) {
      if (!listed.has(kind))
        return reply({
          metadata: { resourceVersion: String(version) },
          items: kind === "Pod" ? [...pods.values()] : [],
        });
      const [pages, at] = [listed.get(kind), Number(searchParams.get("continue"))];
      const metadata = {
        resourceVersion: String(version),
        continue: at + 1 < pages.length ? String(at + 1) : undefined,
      };
      return void response.end(`{"metadata":${JSON.stringify(metadata)},"items":[${inflateSync(pages[at])}]}`);
    }
    response.flushHeaders();
    if (kind === "Pod") watches.add(response.on("close", () => watches.delete(response)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const kubeconfig = join(folder, "stand-in-kubeconfig.json");
  const config = {
    clusters: [{ name: "bench", cluster: { server: `http://127.0.0.1:${server.address().port}` } }],
    users: [{ name: "bench", user: {} }],
    contexts: [{ name: "bench", context: { cluster: "bench", user: "bench" } }],
    "current-context": "bench",
  };
  writeFileSync(kubeconfig, JSON.stringify(config));
  return { pods, watches, send, kubeconfig, close: () => server.close().closeAllConnections() };
}
