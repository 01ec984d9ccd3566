// berth reads kubeconfigs itself because @kubernetes/client-node differs from kubectl where it matters: it falls back to
// localhost:8080 when there is no context, refuses a name that two files define, ignores HTTPS_PROXY, and gives exec
// plugins no KUBERNETES_EXEC_INFO. It also takes longer to load than a small check takes to run.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { InputError } from "../../util/input-error.js";
import { parseDocuments } from "../manifest/parse.js";
import { closestWord } from "../manifest/spelling.js";
import { childOf, isMapping, type Mapping } from "../manifest/values.js";
import { fileError, someOf } from "../sources/files.js";
import { readSourceFile } from "../sources/text.js";

export type Environment = Record<string, string | undefined>;

/** A cluster, user or context of a kubeconfig. Its paths are relative to its own file. */
export class Settings {
  readonly fields: Mapping;
  readonly file: string;

  constructor(fields: unknown, file: string) {
    this.fields = isMapping(fields) ? fields : {};
    this.file = file;
  }

  text(field: string): string | undefined {
    const value = this.fields[field];
    return value == null || value === "" || typeof value === "object" ? undefined : String(value);
  }

  list(field: string): unknown[] {
    const value = this.fields[field];
    return Array.isArray(value) ? value : [];
  }

  child(field: string): Settings {
    return new Settings(this.fields[field], this.file);
  }

  /** What `FIELD-data` holds, or else the file that `FIELD` names. */
  content(field: string): Buffer | undefined {
    const data = this.text(`${field}-data`);
    if (data) return Buffer.from(data, "base64");
    const name = this.text(field);
    if (!name) return undefined;
    const path = resolve(dirname(this.file), name);
    try {
      return readFileSync(path);
    } catch (error) {
      const cause = fileError(error, path);
      throw cause instanceof InputError ? this.error(`cannot read its ${field} ${cause.message}`) : cause;
    }
  }

  error(reason: string): InputError {
    return new InputError(reason, { file: this.file });
  }
}

export interface Context {
  name: string;
  namespace: string | undefined;
  cluster: Settings;
  user: Settings;
}

export interface ContextOptions {
  kubeconfig?: string | undefined;
  context?: string | undefined;
  /** In place of `process.env`. */
  env?: Environment;
  /** Where a pod's service account is mounted. */
  serviceAccountFolder?: string;
}

/** The context that kubectl would use, or undefined if there is none. Nothing is contacted and no plugin runs. */
export async function findContext(options: ContextOptions): Promise<Context | undefined> {
  const env = options.env ?? process.env;
  const named = options.kubeconfig || env.KUBECONFIG;
  const configs: Settings[] = [];
  for (const path of options.kubeconfig ? [options.kubeconfig] : defaultFiles(env)) {
    const [config = {}] = parseDocuments(await readSourceFile(path));
    if (!isMapping(config) || (config.kind ?? "Config") !== "Config") {
      throw new InputError("this is not a kubeconfig", { file: path });
    }
    configs.push(new Settings(config, path));
  }

  const contexts = byName(configs, "context");
  const name = options.context || configs.map((config) => config.text("current-context")).find(Boolean);
  if (!name) {
    if (options.kubeconfig && contexts.size > 0) throw configs[0]!.error("it has no current context: add --context");
    // Whoever names a kubeconfig, even an empty one, does not mean the cluster that the CI job happens to run in.
    return named ? undefined : inCluster(env, options.serviceAccountFolder);
  }
  const context = contexts.get(name);
  if (!context) throw noSuchContext(name, [...contexts.keys()]);

  const part = (section: "cluster" | "user"): Settings => {
    const wanted = context.text(section);
    const found = wanted === undefined ? context.child("") : byName(configs, section).get(wanted);
    if (!found) throw context.error(`the context "${name}" names the ${section} "${wanted}", which is not defined`);
    return found;
  };
  const cluster = part("cluster");
  if (!cluster.text("server")) throw cluster.error(`the context "${name}" has no server`);
  return { name, namespace: context.text("namespace"), cluster, user: part("user") };
}

/** kubectl skips a missing file in KUBECONFIG. With none left, it warns and then fails to connect. */
function defaultFiles({ KUBECONFIG, HOME }: Environment): string[] {
  const paths = KUBECONFIG ? KUBECONFIG.split(delimiter).filter(Boolean) : [join(HOME || homedir(), ".kube", "config")];
  const present = paths.filter((path) => existsSync(path));
  // Windows has no file of either name.
  const meansNone = paths.every((path) => /^(\/dev\/null|nul)$/i.test(path));
  if (KUBECONFIG && present.length === 0 && !meansNone)
    throw new InputError(`KUBECONFIG names no file that exists: ${someOf(paths)}. Correct it, or unset it`);
  return present;
}

/** The first file that defines a name wins. */
function byName(configs: Settings[], section: string): Map<string, Settings> {
  const entries = new Map<string, Settings>();
  for (const config of configs) {
    for (const entry of config.list(`${section}s`)) {
      const name = String(childOf(entry, "name"));
      if (!entries.has(name)) entries.set(name, new Settings(childOf(entry, section), config.file));
    }
  }
  return entries;
}

function noSuchContext(name: string, known: string[]): InputError {
  const meant = closestWord(name, known);
  const advice = meant ? `Did you mean "${meant}"?` : known.length ? `It has ${someOf(known)}` : "It has none at all";
  return new InputError(`the kubeconfig has no context "${name}". ${advice}`);
}

function inCluster(env: Environment, folder = "/var/run/secrets/kubernetes.io/serviceaccount"): Context | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const file = join(folder, "token");
  if (!host || !port || !existsSync(file)) return undefined;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  const namespace = join(folder, "namespace");
  return {
    name: "in-cluster",
    namespace: env.POD_NAMESPACE || (existsSync(namespace) ? readFileSync(namespace, "utf8").trim() : undefined),
    cluster: new Settings({ server, "certificate-authority": "ca.crt" }, file),
    user: new Settings({ tokenFile: "token" }, file),
  };
}
