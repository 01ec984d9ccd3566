import { expect } from "vitest";
import type { ControlPlane } from "./control-plane.js";

/** The output of a kubectl command that must succeed. */
export async function succeeded(command: ReturnType<ControlPlane["kubectl"]>): Promise<string> {
  const { status, stdout, stderr } = await command;
  expect(status, stderr).toBe(0);
  return stdout;
}
