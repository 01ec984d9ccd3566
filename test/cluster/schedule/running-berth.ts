import { execFileSync } from "node:child_process";
import { Child } from "../support/child.js";
import type { Json } from "../support/client.js";
import type { ControlPlane } from "../support/control-plane.js";
import { condaProgram } from "../support/programs.js";
import { until } from "../support/wait.js";

/** RBAC takes a user of this name for the chart's service account. */
export const accountOf = (release: string) => `system:serviceaccount:berth:${release}-scheduler`;

/** Applies the chart, and returns the arguments of the scheduler's container without its address. */
export async function installChart(plane: ControlPlane, release: string, ...values: string[]): Promise<string[]> {
  const settings = ["serve.enabled=false", "scheduler.enabled=true", ...values].map((it) => `--set=${it}`);
  const helm = condaProgram("kubernetes-helm", "helm");
  const rendered = execFileSync(helm, ["template", release, "deploy/helm/berth", "--namespace=berth", ...settings]);
  const namespace = JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name: "berth" } });
  const { status, stderr } = await plane.kubectl(["apply", "-f", "-"], `---\n${namespace}\n${rendered}`);
  if (status !== 0) throw new Error(stderr);
  const path = `/apis/apps/v1/namespaces/berth/deployments/${release}-scheduler`;
  // No kubelet would run it.
  const { spec } = await plane.api.request("GET", path);
  await plane.api.request("DELETE", path);
  return spec.template.spec.containers[0].args.filter((it: string) => !/^--(address|port)=/.test(it));
}

/** `berth schedule` as a process of its own, with its probes on loopback. */
export class RunningBerth {
  readonly log: Json[] = [];
  readonly child: Child;

  constructor(program: string, kubeconfig: string, args: string[]) {
    const all = [program, ...args, `--kubeconfig=${kubeconfig}`, "--address=127.0.0.1", "--port=0"];
    this.child = new Child(process.execPath, all, (line) =>
      this.log.push(line.startsWith("{") ? JSON.parse(line) : { msg: line }),
    );
  }

  logged(msg: string): Json[] {
    return this.log.filter((line) => line.msg === msg);
  }

  async untilLogged(msg: string): Promise<this> {
    await until(`berth to log "${msg}"`, () => this.logged(msg)[0] ?? this.child.assertRunning());
    return this;
  }

  get(path: string): Promise<Response> {
    return fetch(`http://127.0.0.1:${this.logged("listening")[0].port}${path}`);
  }

  /** One series, written as /metrics has it. */
  async metric(series: string): Promise<number> {
    const lines = (await (await this.get("/metrics")).text()).split("\n");
    return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length) ?? 0);
  }

  terminate(): Promise<number | null> {
    this.child.signal("SIGTERM");
    return this.child.exitStatus();
  }
}
