import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** The releases that berth is checked against, oldest first. */
export const RELEASES = ["1.31.4", "1.32.3", "1.33.4", "1.34.3"];
export const DEFAULT_RELEASE = "1.34.3";

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "kube-control-plane");

/** Accepts `1.33` for the patch of 1.33 that is tested. */
export const fullRelease = (release: string): string =>
  RELEASES.find((known) => known.startsWith(`${release}.`)) ?? release;

function installed(folder: string, program: string, packages: string[]): string {
  const prefix = join(cache, folder);
  const path = join(prefix, "bin", program);
  if (existsSync(path)) return path;
  const isNew = !existsSync(prefix);
  try {
    execFileSync("micromamba", [isNew ? "create" : "install", "-yq", "-p", prefix, "-c", "conda-forge", ...packages], {
      stdio: ["ignore", "ignore", "inherit"],
    });
  } catch (cause) {
    if (isNew) rmSync(prefix, { recursive: true, force: true });
    throw new Error(
      `Could not install ${packages.join(" ")} from conda-forge. ` +
        `Install micromamba, or set KUBE_BINARIES to a folder that holds ${program}.`,
      { cause },
    );
  }
  return path;
}

function fromUsersFolder(program: string): string | undefined {
  const folder = process.env.KUBE_BINARIES || process.env.KUBEBUILDER_ASSETS;
  return folder && existsSync(join(folder, program)) ? join(folder, program) : undefined;
}

/** The path of etcd, kubectl or a kube-* server: from the user's folder if it is there, else from conda-forge. */
export function kubeProgram(program: string, release = DEFAULT_RELEASE): string {
  const version = fullRelease(release);
  const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, "etcd=3.4.16"];
  return fromUsersFolder(program) ?? installed(version, program, packages);
}

/** The path of any other program, as in `condaProgram("kubernetes-helm", "helm")` or `condaProgram("kustomize")`. */
export function condaProgram(packageName: string, program = packageName): string {
  return fromUsersFolder(program) ?? installed(packageName, program, [packageName]);
}
