import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf } from "../util/message-of.js";
import { defaultPlugins } from "../engine/scheduler/plugins/index.js";
import { releaseOf } from "../kube/release.js";
import type { BerthPlugin } from "../kube/team-plugin.js";
import { InputError } from "../util/input-error.js";
import { closestWord } from "../input/manifest/spelling.js";
import { importFile } from "./import-file.js";

const STEPS = ["filter", "score", "reserve", "unreserve", "preBind", "postBind"] as const;

async function importPlugins(file: string): Promise<unknown[]> {
  if (!existsSync(file)) throw new InputError("there is no such plugin file", { file });
  const module = await importFile(pathToFileURL(resolve(file)).href).catch((error: unknown) => {
    throw new InputError(`the plugin does not load: ${messageOf(error)}`, { file });
  });
  return [module.default].flat();
}

function faultOf(plugin: Partial<BerthPlugin> | undefined, taken: ReadonlySet<string>): string | undefined {
  if (typeof plugin !== "object" || plugin === null)
    return "expected a plugin, such as `export default { name, filter }`";
  const { name, weight = 1, schedulers = [] } = plugin;
  if (typeof name !== "string" || !/^[A-Za-z][\w-]*$/.test(name)) return "a plugin needs a name like RackPower";
  if (taken.has(name)) return `there is already a plugin named ${name}`;
  if (!Number.isInteger(weight) || weight < 1) return `the weight of ${name} must be a whole number from 1 up`;
  if (!Array.isArray(schedulers)) return `the schedulers of ${name} must be a list of names`;
  for (const [key, value] of Object.entries(plugin)) {
    const step = STEPS.find((it) => it === key) ?? (typeof value === "function" ? closestWord(key, STEPS) : undefined);
    if (step === key && value !== undefined && typeof value !== "function") return `${name}.${key} must be a function`;
    if (step !== undefined && step !== key && !(step in plugin)) return `${name} has ${key}; did you mean ${step}?`;
  }
  return STEPS.some((step) => plugin[step]) ? undefined : `${name} has none of ${STEPS.join(", ")}`;
}

/** Runs each file, whose default export is a plugin or a list of them. */
export async function readPlugins(sources: readonly (string | BerthPlugin)[] = []): Promise<BerthPlugin[]> {
  const plugins: BerthPlugin[] = [];
  const taken = new Set(defaultPlugins(releaseOf()).map(({ name }) => name));
  for (const source of sources) {
    const file = typeof source === "string" ? source : undefined;
    for (const plugin of (file === undefined ? [source] : await importPlugins(file)) as BerthPlugin[]) {
      const fault = faultOf(plugin, taken);
      if (fault) throw new InputError(fault, file === undefined ? undefined : { file });
      taken.add(plugin.name);
      plugins.push(plugin);
    }
  }
  return plugins;
}
