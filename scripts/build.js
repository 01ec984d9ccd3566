// Bundles the program, the library and the page. Usage: node scripts/build.js [OUTDIR]
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "dist";
const forNode = {
  outdir,
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  packages: "external",
  logLevel: "warning",
};

rmSync(join(outdir, "chunks"), { recursive: true, force: true });
const program = build({
  entryPoints: { berth: "src/cli/main.ts", index: "src/api/index.ts" },
  ...forNode,
});
// Apart, so that the other commands' chunks are not split further for its sake.
const worker = build({
  entryPoints: { "serve-worker": "src/server/analysts/worker.ts" },
  ...forNode,
});
const page = build({
  entryPoints: [
    { in: "web/main.tsx", out: "page" },
    { in: "web/styles/page.css", out: "page" },
  ],
  outdir,
  bundle: true,
  minify: true,
  target: "es2023",
  logLevel: "warning",
});
await Promise.all([program, worker, page]);
chmodSync(join(outdir, "berth.js"), 0o755);
