import { readFileSync } from "node:fs";
import { Agent, request as forward } from "node:https";
import { text } from "node:stream/consumers";
import { fileWith } from "../../support/folder-with.js";
import { kubeconfigText, mockApi, type Call } from "../../support/mock-api.js";
import type { ControlPlane } from "../support/control-plane.js";

export interface Intercepted extends Call {
  /** Hands the request to the API server, and its answer back. */
  pass(): void;
  /** Hands the request to the API server, and resolves to the status of an answer that the caller never gets. */
  deliver(): Promise<number | undefined>;
}

/** Stands between one user and the API server until the test ends. Returns that user's kubeconfig. */
export async function faultyProxy(plane: ControlPlane, user: string, handle: (call: Intercepted) => unknown) {
  const agent = new Agent({ keepAlive: true, ca: readFileSync(`${plane.folder}/apiserver.crt`) });
  const proxy = await mockApi(async (call) => {
    const { request, response } = call;
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const send = (onAnswer) =>
      forward(plane.api.url + request.url, { agent, method: request.method, headers: request.headers }, onAnswer).end(
        body,
      );
    await handle({
      ...call,
      pass() {
        const sent = send((answer) => {
          response.writeHead(answer.statusCode, answer.headers).flushHeaders();
          answer.on("error", () => response.destroy()).pipe(response);
        }).on("error", () => response.destroy());
        response.on("close", () => response.writableFinished || sent.destroy());
      },
      deliver: () =>
        new Promise((resolve) =>
          send((answer) => resolve(answer.resume().statusCode)).on("error", () => resolve(undefined)),
        ),
    });
  });
  const { users } = JSON.parse(readFileSync(plane.kubeconfigOf(user), "utf8"));
  return fileWith("config", kubeconfigText(proxy.cluster, users[0].user));
}
