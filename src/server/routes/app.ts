import { Hono } from "hono";
import { compress } from "hono/compress";
import { pageHtml } from "../../api/page.js";
import { UsageError } from "../../util/usage-error.js";
import { Overloaded } from "../workers/worker-process.js";
import type { Logger } from "../../runtime/log.js";
import { failure } from "./answers.js";
import { isLoopback, needsToken, sameSite } from "./guard.js";

export interface AppOptions {
  address: string;
  token: string | undefined;
  /** The kubelet sends no token, so all but /metrics are open. */
  probes: Hono;
  api: Hono;
  log: Logger;
}

const HEADERS = {
  "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Cache-Control": "no-store",
};

export function createApp({ address, token, probes, api, log }: AppOptions): Hono {
  const { html, policy } = pageHtml();
  const app = new Hono();
  app.use(async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const started = Date.now();
    await next();
    log.debug({ method: c.req.method, path: c.req.path, status: c.res.status, ms: Date.now() - started }, "request");
  });
  app.use(sameSite(isLoopback(address)));
  // The metrics name workloads.
  if (token !== undefined) app.use("/metrics", needsToken(token));
  app.route("/", probes);
  if (token !== undefined) app.use(needsToken(token));
  if (!isLoopback(address)) app.use(compress());
  app.get("/", (c) => c.html(html, 200, { "Content-Security-Policy": `${policy}; frame-ancestors 'none'` }));
  app.route("/api/v1", api);
  app.notFound((c) => failure(c, 404, "there is no such route; docs/api.md lists them"));
  app.onError((error, c) => {
    if (error instanceof UsageError) return failure(c, 400, error.message);
    if (error instanceof Overloaded) return failure(c, 503, error.message);
    log.error({ err: error, path: c.req.path }, "a request failed");
    return failure(c, 500, `berth failed: ${error.message}`);
  });
  return app;
}
