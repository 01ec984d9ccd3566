import { devNull } from "node:os";
import { defineConfig } from "vitest/config";

// Drives the page in the Chromium that is on PATH.
export default defineConfig({
  test: {
    include: ["test/browser/**/*.test.ts"],
    env: { KUBECONFIG: devNull },
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
