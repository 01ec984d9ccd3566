import { expect, test } from "vitest";
import { workerEnvironment } from "./worker-environment.js";

test.each([
  [1, 1],
  [2, 1],
  [4, 3],
  [64, 4],
])("on %i cores a worker gets %i helper threads, and then the user's own options", (cores, helpers) => {
  expect(workerEnvironment({ HOME: "/home", NODE_OPTIONS: "--v8-pool-size=8" }, cores)).toEqual({
    HOME: "/home",
    NODE_OPTIONS: `--v8-pool-size=${helpers} --v8-pool-size=8`,
  });
});
