// Bundles the program and the library. Usage: node scripts/build.js [OUTDIR]
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "dist";

rmSync(join(outdir, "chunks"), { recursive: true, force: true });
await build({
  entryPoints: { berth: "src/cli/main.ts", index: "src/api/index.ts" },
  outdir,
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  packages: "external",
  logLevel: "warning",
});
chmodSync(join(outdir, "berth.js"), 0o755);
