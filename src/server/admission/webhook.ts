import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Hono, type MiddlewareHandler } from "hono";
import { controllerOf, valueAt, type KubeObject } from "../../kube/meta.js";
import type { Finding } from "../../documents/reports.js";
import { printable } from "../../render/terminal.js";
import { Overloaded } from "../workers/worker-process.js";
import type { Logger } from "../../runtime/log.js";
import { failure, limitBody } from "../routes/answers.js";
import { same } from "../routes/guard.js";

export type ReviewResult = "clean" | "warned" | "denied" | "skipped" | "stale" | "slow" | "failed";

export interface WebhookOptions {
  review(object: KubeObject, signal: AbortSignal): Promise<Finding[]>;
  isCurrent(): boolean;
  /** With one, only /validate/SECRET answers. */
  secret?: string;
  /** The ids of the rules whose errors and warnings refuse a request. */
  deny: readonly string[];
  deadlineMs: number;
  count(outcome: ReviewResult): void;
  log: Logger;
}

interface Request {
  uid: string;
  operation?: string;
  subResource?: string;
  namespace?: string;
  object?: KubeObject | null;
  oldObject?: KubeObject | null;
}

interface Verdict {
  outcome: ReviewResult;
  warnings?: string[];
  refusal?: string;
}

/** A review holds the object twice, and the API server takes none above 3 MiB. */
const MOST_BYTES = 7 * 2 ** 20;
// Past 4,096 characters in all, the API server cuts warnings and then drops them.
const MOST_WARNINGS = 8;
const LONGEST_WARNING = 480;

export function webhookRoutes(options: WebhookOptions): Hono {
  const { secret } = options;
  const guard: MiddlewareHandler = async (c, next) =>
    secret === undefined || same(c.req.param("secret"), secret) ? next() : c.notFound();
  return new Hono().post("/validate/:secret?", guard, limitBody(MOST_BYTES), async (c) => {
    const request = valueAt(await c.req.json().catch(() => undefined), ["request"]) as Request | undefined;
    if (typeof request?.uid !== "string") return failure(c, 400, "the body is no AdmissionReview");
    const { outcome, warnings, refusal } = await judge(request, options);
    options.count(outcome);
    const { kind, metadata } = request.object ?? {};
    const about = { outcome, kind, namespace: request.namespace, name: metadata?.name };
    options.log[outcome === "clean" || outcome === "skipped" ? "debug" : "info"](about, "admission");
    const status = refusal === undefined ? undefined : { code: 403, reason: "Forbidden", message: refusal };
    const response = { uid: request.uid, allowed: !status, status, warnings };
    return c.json({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response });
  });
}

/** What a controller makes was judged as its owner, and a finalizer or a label must always be free to change. */
function isOfNoConcern({ operation, subResource, object, oldObject }: Request): boolean {
  if (!object?.metadata || subResource || object.metadata.deletionTimestamp) return true;
  if (controllerOf(object.metadata) && ["Pod", "ReplicaSet", "Job"].includes(object.kind)) return true;
  if (operation !== "UPDATE") return operation !== "CREATE";
  return object.kind === "Pod" || isDeepStrictEqual(valueAt(object, ["spec"]), valueAt(oldObject, ["spec"]));
}

async function judge(request: Request, options: WebhookOptions): Promise<Verdict> {
  const unchecked = (outcome: ReviewResult, why: string): Verdict => ({
    outcome,
    warnings: [`berth did not check this: ${why}`],
  });
  const done = new AbortController();
  try {
    if (isOfNoConcern(request)) return { outcome: "skipped" };
    if (!options.isCurrent()) return unchecked("stale", "its view of the cluster is out of date");
    const { metadata } = request.object!;
    const object = {
      ...request.object!,
      metadata: { ...metadata, namespace: metadata.namespace ?? request.namespace },
    };
    const findings = await Promise.race([
      options.review(object, done.signal),
      sleep(options.deadlineMs, undefined, { signal: done.signal }),
    ]);
    return findings ? verdictOn(findings, options.deny) : unchecked("slow", "it would have taken too long");
  } catch (error) {
    if (error instanceof Overloaded) return unchecked("slow", "it is busy");
    options.log.error({ err: error }, "a review failed");
    return unchecked("failed", "the check failed");
  } finally {
    done.abort();
  }
}

function verdictOn(findings: readonly Finding[], deny: readonly string[]): Verdict {
  const denied = findings.filter(({ rule }) => deny.includes(rule));
  const others = findings.filter(({ rule }) => !deny.includes(rule));
  const warnings = others.slice(0, MOST_WARNINGS).map((finding) => `berth ${lineOf(finding)}`);
  if (others.length > MOST_WARNINGS)
    warnings.push(`berth has ${others.length - MOST_WARNINGS} more; run \`berth check\``);
  if (denied.length > 0) return { outcome: "denied", warnings, refusal: denied.map(lineOf).join("\n") };
  return { outcome: warnings.length > 0 ? "warned" : "clean", warnings };
}

/** The object is named, since kubectl does not say which one a warning is about. */
function lineOf({ severity, rule, object, message, details }: Finding): string {
  const [kind, ...names] = object.split("/");
  const [more] = details;
  const line = `${severity}[${rule}] ${kind!.toLowerCase()}/${names.at(-1)}: ${message}${more ? `; ${more}` : ""}`;
  const text = [...printable(line)];
  return text.length > LONGEST_WARNING ? `${text.slice(0, LONGEST_WARNING - 1).join("")}…` : text.join("");
}
