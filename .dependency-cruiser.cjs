// Imports point down these lists only. docs/architecture.md says what each layer is for.
const layers = ["(cli|server|daemon)", "api", "report", "analysis", "engine", "input"];
const analysis = ["(fix|what-if|snapshot)", "rules", "(network|policy)", "check", "(explain|simulate)"];
const engine = ["scaling", "controllers", "(scheduler|admission)", "cluster", "kube"];

const downOnly = (root, names) =>
  names.slice(1).map((name, index) => ({
    name: `down-only-${root}${name}`,
    severity: "error",
    from: { path: `^src/${root}${name}/` },
    to: { path: `^src/${root}(${names.slice(0, index + 1).join("|")})/` },
  }));

const forbid = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...downOnly("", layers),
    ...downOnly("analysis/", analysis),
    ...downOnly("engine/", engine),
    forbid("pure", { path: "^src/(engine|analysis|input/manifest)/" }, { dependencyTypes: ["core"] }),
    forbid("no-io", { path: "^src/(engine|analysis|report|input/manifest)/" }, { path: "^src/input/sources/" }),
    forbid("engine-reads-no-files", { path: "^src/engine/" }, { path: "^src/input/" }),
    forbid("no-cycles", {}, { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } }),
  ],
  options: {
    exclude: "\\.test\\.ts$",
    doNotFollow: "node_modules",
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
