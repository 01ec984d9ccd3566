// The fields by which an author keeps old pods at their template.
import { valueAt, type KubeObject, type Path } from "../../../kube/meta.js";
import type { Severity } from "../../finding.js";

const SWITCHES: [path: Path, holds: (value: unknown) => unknown, words: string, severity: Severity][] = [
  [["spec", "paused"], Boolean, "it is paused", "warning"],
  [["status", "abort"], Boolean, "this revision was aborted", "warning"],
  [["spec", "updateStrategy", "paused"], Boolean, "its update is paused", "warning"],
  [["spec", "updateStrategy", "type"], (type) => type === "OnDelete", "the updateStrategy is OnDelete", "info"],
  [["spec", "updateStrategy", "rollingUpdate", "partition"], Boolean, "the partition holds them back", "info"],
  [["spec", "updateStrategy", "partition"], Boolean, "the partition holds them back", "info"],
];

export function switchOf(object: KubeObject | undefined): (typeof SWITCHES)[number] | undefined {
  return SWITCHES.find(([path, holds]) => holds(valueAt(object, path)));
}
