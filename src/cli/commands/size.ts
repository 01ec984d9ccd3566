import type { Command } from "commander";
import type { FailureKind } from "../../analysis/state/results.js";
import { EXIT, type Output } from "../output.js";
import { statusFor } from "../exit-status.js";
import { emit, outputsOption, type OutputFlags } from "../outputs.js";
import { inputOptions, withSharedFlags, type SharedFlags } from "../shared-flags.js";

interface Flags extends SharedFlags, OutputFlags {
  survive?: string[];
  headroom?: number;
  hpaMax?: boolean;
  machines?: string[];
  arch?: string[];
  spot?: string[];
  onDemand?: string[];
  costDrivers: boolean;
  save?: string;
}

const EXAMPLES = `
Examples:
  berth size --survive zone
  berth size -f release/ --hpa-max --headroom 10%
  berth size --spot batch --survive node,spot
  berth size --machines 'm7*,r7*' --arch amd64,arm64 --save smaller.json.gz`;

const listed = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(",").map((it) => it.trim()),
];

const percentage = (text: string): number => (/^\d+(\.\d+)?%?$/.test(text) ? parseFloat(text) : NaN);

export function addSize(program: Command, output: Output): void {
  withSharedFlags(program.command("size"))
    .summary("the cheapest nodes that run everything")
    .description(
      "Proposes machines and counts for each pool and zone, and proves with the scheduler that every pod gets a node.",
    )
    .argument("[path...]", "manifests to run as well")
    .option("--survive <losses>", "node, zone, spot, or none (default: node, and what berth.yaml expects)", listed)
    .option("--headroom <percent>", "CPU and memory to keep unrequested, also during a loss", percentage)
    .option("--hpa-max", "count each workload at its HorizontalPodAutoscaler's maximum")
    .option("--machines <names>", "buy only these types; * stands for any text", listed)
    .option("--arch <list>", "the architectures that all images run on (default: each pool's own)", listed)
    .option("--spot <pools>", "give these pools spot nodes; * stands for any text", listed)
    .option("--on-demand <pools>", "give these pools on-demand nodes", listed)
    .option("--no-cost-drivers", "do not work out what costs most, which is quicker")
    .option("--save <file>", "write the proposed cluster as a snapshot")
    .addOption(outputsOption())
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], { survive, ...flags }: Flags) => {
      const { size } = await import("../../api/size.js");
      const stop = new AbortController();
      const interrupt = (): void => {
        output.writeError("Stopping: the best nodes so far are being proved. Press Ctrl-C again to quit.\n");
        stop.abort();
      };
      const options = inputOptions(flags, output, paths);
      const sizing = await size({
        ...options,
        survive: survive?.filter((it) => it !== "none") as FailureKind[] | undefined,
        stopSignal: stop.signal,
        // Until the search starts there is nothing to keep, and Ctrl-C quits at once.
        onSearch: () => process.once("SIGINT", interrupt),
      }).finally(() => process.off("SIGINT", interrupt));
      output.notes(sizing.input.notes, flags);
      await emit(output, flags, sizing, {
        text: async (it, term) => (await import("../../render/sizing-text.js")).renderSizing(it, term, Date.now()),
      });
      const fails = !sizing.proposed || sizing.unplaceable.length > 0;
      output.status = fails ? EXIT.findings : statusFor([{ ...sizing, findings: [] }], flags);
    });
}
