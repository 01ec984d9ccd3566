// Makes a bare checkout runnable: installs the tools if they are missing, then builds.
// --quick leaves out the type declarations, which only a published package needs.
import { execFileSync, execSync } from "node:child_process";
import { existsSync } from "node:fs";

const toStderr = ["ignore", 2, 2];

if (!existsSync("node_modules/esbuild") || !existsSync("node_modules/typescript")) {
  // A global install hands its own settings down, and they would send these tools elsewhere.
  const local = "--include=dev --global=false --location=project --prefix . --dry-run=false";
  execSync(`npm ci --ignore-scripts --no-audit --no-fund --loglevel=error ${local}`, { stdio: toStderr });
}

const node = (...args) => execFileSync(process.execPath, args, { stdio: toStderr });
node("scripts/build.js");
if (!process.argv.includes("--quick")) node("node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json");
