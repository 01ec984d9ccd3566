import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { packagePath } from "./package-files.js";

/** A file that the build writes beside the program. This code runs from there, from its chunks, or from source. */
export function builtFile(name: string): string {
  const near = [name, `../${name}`].map((path) => fileURLToPath(new URL(path, import.meta.url)));
  return near.find((path) => existsSync(path)) ?? packagePath("dist", name);
}
