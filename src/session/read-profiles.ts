import type { Profile } from "../kube/profile.js";
import type { Release } from "../kube/release.js";
import { InputError } from "../util/input-error.js";
import { locate } from "../input/manifest/locate.js";
import { parseLocatedDocuments } from "../input/manifest/parse.js";
import { readSourceFile } from "../input/sources/text.js";

export async function readProfiles(config: string | object, release: Release): Promise<Profile[]> {
  const { ConfigError, profilesOf } = await import("../engine/scheduler/profiles/scheduler-config.js");
  if (typeof config !== "string") return profilesOf(config, release);
  const file = await readSourceFile(config);
  const [document, second] = parseLocatedDocuments(file);
  if (!document || second) throw new InputError("expected one KubeSchedulerConfiguration", { file: file.name });
  try {
    return profilesOf(document.value, release);
  } catch (error) {
    throw error instanceof ConfigError ? new InputError(error.message, locate(document, error.path)) : error;
  }
}
