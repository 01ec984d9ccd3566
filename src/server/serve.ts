import { once } from "node:events";
import { isIPv6 } from "node:net";
import type { InputOptions } from "../session/options.js";
import { startWebhook } from "./admission/start-webhook.js";
import { AnalysisWorker } from "./workers/analysis-worker.js";
import { Evaluator } from "./evaluation/evaluator.js";
import { observeEvaluation } from "./evaluation/observe-evaluation.js";
import { limitGarbage } from "../runtime/limit-garbage.js";
import { listen, type Listener } from "../runtime/listen.js";
import { createLog } from "../runtime/log.js";
import { createRegistry } from "../runtime/metrics.js";
import { observeWatch } from "../runtime/observe-watch.js";
import { probeRoutes } from "../runtime/probes.js";
import { stopSignal } from "../runtime/stop-signal.js";
import { apiRoutes } from "./routes/api.js";
import { createApp } from "./routes/app.js";
import { tokenOf, webhookOf, type ServeFlags } from "./settings.js";
import { openSource } from "./source.js";

const EVALUATION_LIMIT_MS = 600_000;
const WHAT_IF_IDLE_MS = 300_000;

/** Serves until SIGTERM. `announce` gets the page's address once it can be opened. */
export async function serve(options: InputOptions, flags: ServeFlags, announce: (url: string) => void): Promise<void> {
  limitGarbage();
  const { address } = flags;
  const token = await tokenOf(flags, process.env);
  const webhook = await webhookOf(flags);
  const source = await openSource(options);
  const log = createLog(flags.logLevel);
  const registry = createRegistry();
  const judge = new AnalysisWorker(source, { limitMs: EVALUATION_LIMIT_MS, mostWaiting: 32 });
  const whatIf = new AnalysisWorker(source, {
    limitMs: flags.timeLimit * 1000,
    mostWaiting: 8,
    idleMs: WHAT_IF_IDLE_MS,
  });
  const evaluator = new Evaluator(source, judge, log);
  observeEvaluation(evaluator, registry);
  if (source.watched) observeWatch(source.watched, registry, log);

  const ended = new AbortController();
  const signal = AbortSignal.any([stopSignal(log), ended.signal]);
  // A stale server stays ready, since it must be reachable to say so.
  const probes = probeRoutes(registry, () => (evaluator.latest ? undefined : "the cluster is still being read"));
  const app = createApp({ address, token, probes, api: apiRoutes(evaluator, judge, whatIf), log });
  const listeners: Listener[] = [];
  try {
    listeners.push(await listen(app, address, flags.port));
    if (webhook) listeners.push(await startWebhook(source, webhook, registry, log));
    const url = `http://${isIPv6(address) ? `[${address}]` : address}:${listeners[0]!.port}/`;
    announce(url);
    log.info({ url, webhookPort: listeners[1]?.port }, "listening");
    const stopped = signal.aborted ? undefined : once(signal, "abort");
    await Promise.race([stopped, Promise.all([source.watched?.run(signal), evaluator.run(signal), stopped])]);
  } finally {
    ended.abort();
    await Promise.all(listeners.map((listener) => listener.close()));
    await Promise.all([judge.close(), whatIf.close()]);
    source.close();
  }
  log.info("stopped");
}
