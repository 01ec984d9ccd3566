import type { Command } from "commander";
import type { Output } from "../output.js";
import {
  failOnOption,
  formatOption,
  inputOptions,
  statusFor,
  withSharedFlags,
  type FailOn,
  type SharedFlags,
} from "../shared-flags.js";

interface Flags extends SharedFlags {
  output: string;
  failOn: FailOn;
}

export function addCheck(program: Command, output: Output): void {
  withSharedFlags(program.command("check"))
    .summary("what will go wrong if I apply this, or is silently wrong now")
    .description(
      "Plays the manifests against the cluster and reports what breaks. Without manifests, checks the cluster as it is.",
    )
    .argument("[path...]", "manifests, as for -f")
    .addOption(formatOption())
    .addOption(failOnOption())
    .option("--baseline <file>", "fail only on findings that are not in this file")
    .option("--write", "with --baseline: accept today's findings into it")
    .option("--no-default-manifests", "leave out the manifests that berth.yaml names")
    .action(async (paths: string[], flags: Flags) => {
      const { check } = await import("../../api/check.js");
      const report = await check(inputOptions(flags, output, paths));
      output.notes(report.input.notes, flags);
      if (flags.output === "json") output.writeJson(report);
      else {
        const { renderCheck } = await import("../../report/check-text.js");
        output.write(renderCheck(report, output.terminal(flags), Date.now()));
      }
      output.status = statusFor(report.findings, flags.failOn);
    });
}
