export { check, type CheckOptions } from "./check.js";
export { rules } from "./rules.js";
export { explain, type ExplainOptions } from "./explain.js";
export type { InputOptions, Source } from "./options.js";
export type * from "../report/documents.js";
export type * from "../report/explanation.js";
export { UsageError } from "../engine/kube/usage-error.js";
export { ClusterError, InputError } from "../input/input-error.js";
export { trace, type TraceOptions, type TraceQuestion } from "./trace.js";
